//go:build linux

package durability

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

// writeNew sets keys that are new and do not compress, and returns the first refusal, or "".
func writeNew(c *harness.Client, prefix string, megabytes int) string {
	const size = 20_000
	pool := noise(megabytes, 1<<20+size)
	for i := range megabytes << 20 / size {
		if reply := c.Do("SET", fmt.Sprint(prefix, i), pool[i*size%(1<<20):][:size]); reply.Type == '-' {
			return string(reply.Text)
		}
	}
	return ""
}

func evictingOn(t *testing.T, disk *harness.Disk, directives ...string) *harness.Node {
	directives = append(directives, "--maxmemory-policy", "allkeys-lru", "--appendfsync", "everysec")
	node := nodeOn(t, filepath.Join(disk.Dir, "data"), directives...)
	harness.Check(t, node.Start())
	return node
}

func TestNoWriteIsRefusedOnADiskOfTheStatedSize(t *testing.T) {
	harness.Slow(t)
	for size, directives := range map[string][]string{
		"50m": {"--maxmemory", "20mb"},
		"70m": {"--maxmemory", "20mb", "--dbfilename", "dump.rdb", "--save", "1 1", "--stop-writes-on-bgsave-error", "yes"},
	} {
		t.Run(size, func(t *testing.T) {
			t.Parallel()
			node := evictingOn(t, harness.SmallDisk(t, size), directives...)
			c := node.Client()
			if refusal := writeNew(c, "k", 100); refusal != "" || strings.Contains(node.Output(), "ERROR") {
				t.Fatalf("%s\n%s", refusal, node.Output())
			}
			c.Must("CONFIG", "SET", "maxmemory", "0")
			want := c.Contents()
			node.Kill()
			sameContents(t, want, serveOn(t, node.Dir, directives[2:]...))
		})
	}
}

func TestADiskThatIsTooSmallIsNamedAndLeavesAWayOut(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	node := evictingOn(t, harness.SmallDisk(t, "40m"), "--maxmemory", "30mb")
	c := node.Client()
	node.AwaitOutput("Ready to accept")
	before, _, _ := strings.Cut(node.Output(), "Ready to accept")
	mentions(t, before, "the disk is too small")
	if info(t, c, "disk_too_small") != 1 || info(t, c, "disk_required_bytes") != 75<<20 {
		t.Fatalf("INFO says %s", c.Must("INFO", "persistence").Text)
	}
	mentions(t, writeNew(c, "k", 100), "MISCONF", "outgrown the disk")
	want := c.Contents()
	node.Crash()
	c = node.Client()
	sameContents(t, want, c)

	c.Must("CONFIG", "SET", "maxmemory", "14mb")
	harness.Eventually(t, "writes resume", func() bool { return c.Do("SET", "after", "v").Type == '+' })
	if refusal := writeNew(c, "later", 50); refusal != "" || info(t, c, "disk_too_small") != 0 {
		t.Fatalf("%s\n%s", refusal, node.Output())
	}
}

func TestAWriteThatDoesNotFitIsRefusedAndAllElseGoesOn(t *testing.T) {
	for name, mount := range map[string]func(testing.TB) *harness.Disk{
		"tmpfs": func(t testing.TB) *harness.Disk { return harness.SmallDisk(t, "64m") },
		"ext4":  harness.FreezableDisk,
		"btrfs": harness.CopyOnWriteDisk,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			disk := mount(t)
			node := nodeOn(t, filepath.Join(disk.Dir, "data"))
			harness.Check(t, node.Start())
			c := node.Client()
			populate(c, "before")
			disk.Fill()
			mentions(t, string(c.Do("SET", "large", noise(1, 20<<20)).Text), "MISCONF", "no space left on device")
			mentions(t, string(c.Do("EVAL", "redis.call('SET', 'large', ('x'):rep(2e7))", "0").Text), "MISCONF")
			pushUntilFull(t, disk, c)
			mentions(t, string(c.Do("PING").Text), "MISCONF")
			c.Must("DEL", "calls")
			for _, command := range []string{"INFO", "DBSIZE", "SCAN 0", "PUBLISH channel message"} {
				c.Must(strings.Fields(command)...)
			}
			c.Expect(":0", "EXISTS", "large")
			want := c.Contents()
			node.Crash()
			c = node.Client()
			sameContents(t, want, c)
			disk.Free()
			harness.Eventually(t, "writes resume", func() bool { return c.Do("SET", "after", noise(1, 1<<20)).Type == '+' })
		})
	}
}

func TestAMemoryOnlyServerRunsOnAReadOnlyDiskAndReplicatesBothWays(t *testing.T) {
	t.Parallel()
	disk := harness.SmallDisk(t, "1m")
	disk.MakeReadOnly()
	source := harness.StartRedis(t, "--repl-diskless-sync-delay", "0")
	target := harness.StartRedis(t)
	node := nodeOn(t, disk.Dir, "--save", "", "--appendonly", "no")
	harness.Check(t, node.Start())
	first := source.Client()
	c := node.Client()
	last := target.Client()
	populate(first, "synced")
	first.Must("SET", "large", noise(1, 8<<20))
	c.Must("REPLICAOF", "127.0.0.1", fmt.Sprint(source.Port))
	harness.Check(t, harness.AwaitReplica(first.Conn, c.Conn))
	last.Must("REPLICAOF", "127.0.0.1", fmt.Sprint(node.Port))
	populate(first, "streamed")
	harness.Check(t, harness.AwaitReplica(first.Conn, last.Conn))
	sameContents(t, first.Contents(), last)

	mentions(t, string(c.Do("CONFIG", "SET", "appendonly", "yes").Text), "read-only file system")
	if said := strings.Count(node.Output(), "is kept in memory only"); said != 1 {
		t.Errorf("it is said %d times:\n%s", said, node.Output())
	}
}

func TestTurningDurableBesideWritersLosesNothing(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	node := harness.StartCairn(t, "--save", "", "--appendonly", "no")
	admin := node.Client()
	writer := node.Client()
	admin.Must("DEBUG", "POPULATE", "200000")
	admin.Must("SAVE")
	admin.Must("DEBUG", "RELOAD")
	turned := make(chan error)
	go func() {
		_, err := admin.Conn.Must("CONFIG", "SET", "appendonly", "yes")
		turned <- err
	}()
	for waiting := true; waiting; {
		writer.Must("INCR", "count")
		select {
		case err := <-turned:
			harness.Check(t, err)
			waiting = false
		default:
		}
	}
	digest := string(writer.Must("DEBUG", "DIGEST").Text)
	node.Crash()
	node.Client().Expect("+"+digest, "DEBUG", "DIGEST")
}

func TestAReplicaKeepsUpOnADiskOfTheStatedSize(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	primary := harness.StartCairn(t, "--maxmemory", "20mb", "--maxmemory-policy", "allkeys-lru", "--save", "", "--appendonly", "no")
	node := evictingOn(t, harness.SmallDisk(t, "50m"), "--maxmemory", "20mb", "--replicaof", "127.0.0.1", fmt.Sprint(primary.Port))
	c := primary.Client()
	replica := node.Client()
	harness.Check(t, harness.AwaitReplica(c.Conn, replica.Conn))
	for round := range 10 {
		if refusal := writeNew(c, fmt.Sprint(round, ":"), 10); refusal != "" {
			t.Fatal(refusal)
		}
		harness.Check(t, harness.AwaitReplica(c.Conn, replica.Conn))
	}
	if strings.Contains(node.Output(), "ERROR") {
		t.Fatal(node.Output())
	}
}
