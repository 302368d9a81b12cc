package replication

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

// A mishap takes a node's disk away, and gives it back.
type mishap struct {
	mount func(testing.TB) *harness.Disk
	// strike has the primary write until the victim cannot.
	strike func(t *testing.T, disk *harness.Disk, write func(value string), victim *harness.Client) (mend func())
}

var mishaps = map[string]mishap{
	"full": {
		func(t testing.TB) *harness.Disk { return harness.SmallDisk(t, "4m") },
		func(t *testing.T, disk *harness.Disk, write func(string), victim *harness.Client) func() {
			harness.Eventually(t, "the log's reserve is used up", func() bool {
				disk.Fill()
				write(strings.Repeat("x", 4000))
				return victim.Field("persistence", "can_write") == "0"
			})
			return disk.Free
		},
	},
	"frozen": {
		harness.FreezableDisk,
		func(t *testing.T, disk *harness.Disk, write func(string), victim *harness.Client) func() {
			thaw := disk.Freeze()
			write("x")
			harness.Eventually(t, "the stall is a fault", func() bool { return victim.Field("persistence", "can_write") == "0" })
			return thaw
		},
	},
}

func forEachMishap(t *testing.T, test func(*testing.T, mishap)) {
	t.Parallel()
	for name, m := range mishaps {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, m)
		})
	}
}

func cairnOn(t *testing.T, disk *harness.Disk, directives ...string) *harness.Node {
	node := harness.NewCairn(t, append(directives, "--disk-stall-threshold", "1000")...)
	node.Dir = filepath.Join(disk.Dir, "data")
	return node
}

// writer sends writes without waiting for their replies, which a frozen disk would hold back.
func writer(t *testing.T, c *harness.Client) func(value string) {
	return func(value string) { harness.Check(t, c.Send("SET", "k", value)) }
}

func TestAReplicaThatCannotLogIsNoGoodReplica(t *testing.T) {
	harness.Slow(t)
	forEachMishap(t, func(t *testing.T, m mishap) {
		rule := []string{"--min-replicas-to-write", "1", "--min-replicas-max-lag", "1"}
		for name, start := range map[string]func(*testing.T) *harness.Node{
			"cairn":  func(t *testing.T) *harness.Node { return harness.StartCairn(t, rule...) },
			"redis":  func(t *testing.T) *harness.Node { return startPeer(t, harness.Redis88, rule...) },
			"valkey": func(t *testing.T) *harness.Node { return startPeer(t, harness.Valkey, rule...) },
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				disk := m.mount(t)
				node := start(t)
				victim := cairnOn(t, disk, following(node.Addr())...)
				harness.Check(t, victim.Start())
				primary := node.Client()
				replica := victim.Client()
				awaitSync(t, primary, replica)
				awaitField(t, replica, "slave_priority", "100")
				awaitField(t, primary, "min_slaves_good_slaves", "1")

				mend := m.strike(t, disk, writer(t, node.Client()), replica)
				awaitField(t, primary, "min_slaves_good_slaves", "0")
				primary.Expect("-NOREPLICAS Not enough good replicas to write.", "SET", "refused", "v")
				awaitField(t, replica, "slave_priority", "0")
				expectMisconf(t, replica)

				mend()
				harness.Eventually(t, "writes resume", func() bool { return !primary.Do("SET", "after", "v").IsError() })
				sameData(t, primary, replica)
				awaitField(t, replica, "slave_priority", "100")
				expectSyncs(t, primary, 1, 0)
			})
		}
	})
}

func expectMisconf(t *testing.T, c *harness.Client) {
	t.Helper()
	if reply := c.Do("PING"); !strings.HasPrefix(string(reply.Text), "MISCONF ") {
		t.Fatalf("PING replies %q", reply.Text)
	}
}

func TestFailoverMovesFromAFullDiskAndNotToOne(t *testing.T) {
	t.Parallel()
	full := mishaps["full"]
	disk := full.mount(t)
	victim := cairnOn(t, disk)
	harness.Check(t, victim.Start())
	other := harness.StartCairn(t, following(victim.Addr())...)
	old := victim.Client()
	successor := other.Client()
	awaitSync(t, old, successor)
	full.strike(t, disk, writer(t, victim.Client()), old)

	old.Must("FAILOVER")
	awaitField(t, successor, "role", "master")
	awaitField(t, successor, "connected_slaves", "1")

	successor.Must("FAILOVER", "TIMEOUT", "200")
	awaitField(t, successor, "master_failover_state", "no-failover")
	successor.Expect("+OK", "SET", "k", "v")
}

// startGroupWith puts one node of a group on a disk. Sentinel likes that node best.
func startGroupWith(t *testing.T, index int, disk *harness.Disk) *group {
	if *onRedis {
		t.Skip("Redis exits when its replica's disk is full")
	}
	return startGroupOf(t, func(i int) *harness.Node {
		if i == index {
			return cairnOn(t, disk, "--replica-priority", "1")
		}
		return harness.NewCairn(t)
	})
}

func TestSentinelReplacesAPrimaryThatCannotWrite(t *testing.T) {
	harness.Slow(t)
	forEachMishap(t, func(t *testing.T, m mishap) {
		disk := m.mount(t)
		g := startGroupWith(t, 0, disk)
		app := g.newApplication(2)
		old := g.nodes[0]
		stop := keepDoing(t, app.write)
		app.awaitProgress(t)
		stop()

		mend := m.strike(t, disk, writer(t, admin(old)), admin(old))
		expectMisconf(t, admin(old))
		primary := g.failOver(old, g.losePatience)
		stop = keepDoing(t, app.write)
		mend()
		g.awaitSettled(primary)
		app.awaitProgress(t)
		stop()
		g.expectEverywhere(primary, app.keys())
	})
}

func TestSentinelPassesOverAReplicaThatCannotWrite(t *testing.T) {
	harness.Slow(t)
	forEachMishap(t, func(t *testing.T, m mishap) {
		disk := m.mount(t)
		g := startGroupWith(t, 1, disk)
		old := g.nodes[0]
		sound := g.nodes[2]
		m.strike(t, disk, writer(t, admin(old)), admin(g.nodes[1]))
		c := admin(old)
		c.Must("INCRBY", "counter", "30")
		awaitSync(t, c, admin(sound))
		g.awaitReplicas(1, "slave-priority", "0")

		old.Kill()
		if g.failOver(old, g.losePatience) != sound {
			t.Fatal("Sentinel has promoted the replica that cannot write")
		}
		admin(sound).Expect(`"30"`, "GET", "counter")
	})
}
