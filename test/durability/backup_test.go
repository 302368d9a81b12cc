package durability

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

func TestToolsWorkBesideAServerThatWritesAndPrunes(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	node := harness.StartCairn(t, "--history-retention", "0")
	var acknowledged atomic.Int64
	var busy sync.WaitGroup
	writer := node.Client().Conn
	saver := node.Client().Conn
	busy.Go(func() {
		for reply, err := writer.Must("INCR", "n"); err == nil; reply, err = writer.Must("INCR", "n") {
			acknowledged.Store(reply.Int)
		}
	})
	busy.Go(func() {
		for err := error(nil); err == nil; _, err = saver.Must("SAVE") {
		}
	})
	defer busy.Wait()
	defer node.Kill()

	for range 8 {
		file := newPath(t)
		dir := newPath(t)
		before := acknowledged.Load()
		cairn(t, "backup", node.Dir, "--out", file).exits(0)
		cairn(t, "verify", node.Dir, "--replay").exits(0, "is sound")
		cairn(t, "log", node.Dir).exits(0)
		cairn(t, "restore", file, "--to", dir).exits(0)
		if got, _ := strconv.ParseInt(string(serveOn(t, dir).Must("GET", "n").Text), 10, 64); got < before {
			t.Fatalf("the backup has %d of the %d writes that were acknowledged before it", got, before)
		}
	}
}

func TestABackupGoesThroughAPipe(t *testing.T) {
	t.Parallel()
	source, want := stoppedDirectory(t)
	defer unchanged(t, source)()
	dir := newPath(t)
	restore := exec.Command(harness.Cairn(t), "restore", "-", "--to", dir)
	restore.Stdin = strings.NewReader(cairn(t, "backup", source, "--out", "-").exits(0, "Wrote").stdout)
	run(t, restore).exits(0)
	sameContents(t, want, serveOn(t, dir))
}

func TestABackupKnowsNoLaterMomentAndOverwritesNothing(t *testing.T) {
	t.Parallel()
	source, _ := stoppedDirectory(t)
	file := newPath(t)
	before := pause()
	cairn(t, "backup", source, "--out", file).exits(0)
	cairn(t, "backup", source, "--out", file).exits(1, "exists")
	cairn(t, "restore", file, "--to", newPath(t), "--at", before).exits(0)
	cairn(t, "restore", file, "--to", newPath(t), "--at", pause()).exits(1, "outside the history")
}

func TestDamageNeitherEntersNorLeavesABackup(t *testing.T) {
	t.Parallel()
	source, _ := stoppedDirectory(t)
	file := newPath(t)
	cairn(t, "backup", source, "--out", file).exits(0)
	cairn(t, "verify", file, "--replay").exits(0, "is sound")
	sound, err := os.ReadFile(file)
	harness.Check(t, err)
	for _, at := range []int{len(sound) / 3, len(sound) / 2, len(sound) - 2} {
		flipped := append([]byte(nil), sound...)
		flipped[at] ^= 1
		for _, damaged := range [][]byte{flipped, sound[:at]} {
			harness.Check(t, os.WriteFile(file, damaged, 0o600))
			dir := newPath(t)
			cairn(t, "verify", file).exits(1)
			cairn(t, "restore", file, "--to", dir).exits(1, file)
			if len(glob(t, dir)) > 0 {
				t.Errorf("a failed restore left %s", dir)
			}
		}
	}

	segment := last(glob(t, source, "log", "*.log"))
	out := newPath(t)
	flipText(t, segment, "string:fourth")
	cairn(t, "backup", source, "--out", out).exits(1, segment, "cairn repair")
	if left := glob(t, fmt.Sprint(out, "*")); len(left) > 0 {
		t.Errorf("a failed backup left %v", left)
	}
}

func TestRestoreTakesRedisFilesAndManyDatabases(t *testing.T) {
	t.Parallel()
	redis := harness.StartRedis(t, "--databases", "40")
	c := redis.Client()
	populate(c, "a")
	c.Must("MOVE", "calls", "39")
	c.Must("SAVE")
	file := last(glob(t, redis.Dir, "*.rdb"))
	dir := newPath(t)
	cairn(t, "verify", file).exits(0, "7 keys")
	cairn(t, "restore", file, "--to", dir).exits(0, "--databases 40")
	refusesToServe(t, dir, "database 39", "--databases")
	sameContents(t, c.Contents(), serveOn(t, dir, "--databases", "40"))
}
