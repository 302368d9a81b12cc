package recovery

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/persist"
)

func (m machine) fileAt(path string) []byte {
	m.t.Helper()
	data, err := disk.ReadFile(m.fs, path)
	must(m.t, err)
	return data
}

// dumped serves, on another machine, what a backup job would copy now.
func (m machine) dumped() *testNode {
	m.t.Helper()
	return newMachine(m.t).put(dumpPath, m.fileAt(dumpPath)).start()
}

func (m machine) hasDump() bool { return slices.Contains(m.list(""), "dump.rdb") }

// pass lets time go by in steps, with the work that a server does in the background.
func (n *testNode) pass(total, step time.Duration) {
	for ; total > 0; total -= step {
		n.wait(step)
		n.Log.Tick()
		n.Snapshots.Steer()
		n.settle()
	}
}

func (n *testNode) settle() {
	eventually(n.t, "no snapshot runs", func() bool { return !n.Snapshots.InProgress() })
	n.Log.Tick()
	n.Snapshots.Maintain()
}

func keepingDump(t *testing.T, directives ...string) *testNode {
	return newMachine(t, directives...).given("--dbfilename", "dump.rdb").start()
}

func TestAnRDBFileIsKeptOnlyWhereSomebodyMayCopyIt(t *testing.T) {
	for _, c := range []struct {
		m    machine
		kept bool
	}{
		{newMachine(t), false},
		{newMachine(t, "--dbfilename", "dump.rdb"), true},
		{newMachine(t).put(dumpPath, dumpOf("dump")), true},
		{newMachine(t, "--dbfilename", "").put(dumpPath, dumpOf("dump")), false},
	} {
		n := c.m.start().killed().start()
		equal(t, n.hasDump(), false)
		n.do("SET", "big", strings.Repeat("0123456789", 300_000))
		n.do("HSET", "hash", "field", "v")
		n.do("HPEXPIRE", "hash", "1000000", "FIELDS", "1", "field")
		n.do("SELECT", "2")
		n.do("SET", "k", "v", "EX", "1000")
		n.save()
		equal(t, n.hasDump(), c.kept)
		if c.kept {
			n.contents().expect(t, n.dumped().contents())
			equal(t, string(n.fileAt(dumpPath)[:9]), "REDIS0012")
			n.do("DEL", "hash")
			n.save()
			n.contents().expect(t, n.dumped().contents())
			equal(t, string(n.fileAt(dumpPath)[:9]), "REDIS0009")
		}
	}
}

func TestOnlySavesWriteTheRDBFileAndMoveLastsave(t *testing.T) {
	n := keepingDump(t, "--save", "600 2", "--auto-aof-rewrite-min-size", "1000")
	n.do("SET", "from", "saved")
	n.save()
	saved := n.Snapshots.LastSave()
	n.do("SET", "from", strings.Repeat("x", 2000))
	n.pass(time.Minute, time.Minute)
	equal(t, n.info("aof_rewrites"), "2")
	n.do("BGREWRITEAOF")
	n.settle()
	equal(t, n.Snapshots.LastSave(), saved)
	n.dumped().servesFrom("saved")

	// The write that only snapshots have still counts for the save point, also after a restart.
	n = n.killed().start()
	n.do("SET", "from", "save point")
	n.pass(10*time.Minute, 5*time.Minute)
	equal(t, n.Snapshots.LastSave(), n.now().Unix())
	n.dumped().servesFrom("save point")

	n.do("FLUSHALL")
	n.pass(time.Second, time.Second)
	equal(t, len(n.dumped().contents()), 0)
}

func TestLastsaveDoesNotMoveForASaveThatWasCutBeforeBGSAVE(t *testing.T) {
	n := keepingDump(t)
	n.do("SET", "from", "early")
	before := n.Snapshots.LastSave()
	n.wait(time.Minute)
	reached, release := n.stall(func(op sim.Op) bool { return op.Kind == sim.Rename && strings.Contains(op.Path, persist.DumpsName) })
	n.do("BGSAVE")
	<-reached
	n.do("SET", "from", "late")
	n.do("BGSAVE")
	reached, releaseNext := n.stall(func(op sim.Op) bool { return strings.Contains(op.Path, "layer-") })
	release()
	<-reached
	equal(t, n.Snapshots.LastSave(), before)
	releaseNext()
	eventually(t, "LASTSAVE moves", func() bool { return n.Snapshots.LastSave() != before })
	n.dumped().servesFrom("late")
}

func TestACrashAroundASaveLeavesAWholeRDBFileThatIsKnownAsOurs(t *testing.T) {
	n := keepingDump(t)
	n.do("SET", "from", "old")
	n.save()
	n.do("SET", "from", "new")
	seen := map[string]bool{}
	for _, image := range n.crashEverywhereAtOnce(n.save) {
		recovered := image.start()
		copied := image.dumped()
		recovered.servesFrom("new")
		seen[string(copied.do("GET", "from").Text)] = true
		equal(t, slices.Contains(recovered.list(""), "RDB.tmp"), false)
		recovered.save()
		must(t, recovered.Close())
		must(t, copied.Close())
	}
	equal(t, fmt.Sprint(seen), "map[new:true old:true]")
}

func TestADumpThatSomebodyPutThereIsNeitherPassedOverNorOverwritten(t *testing.T) {
	n := keepingDump(t)
	n.do("SET", "from", "yesterday")
	n.save()
	backup := n.fileAt(dumpPath)
	n.do("SET", "from", "today")
	n.save()
	for _, restored := range [][]byte{backup, dumpOf("Redis"), nil} {
		n.put(dumpPath, restored)
		n.killed().refuses(dumpPath)
		n.killed().given("--dbfilename", "").start().servesFrom("today")
		saved := n.Snapshots.LastSave()
		n.wait(time.Minute)
		mentions(t, fmt.Sprint(n.Snapshots.Take()), "never overwritten")
		equal(t, n.info("rdb_last_bgsave_status"), "err")
		equal(t, n.Snapshots.LastSave(), saved)
		equal(t, string(n.fileAt(dumpPath)), string(restored))
	}
}

func TestAnRDBFileThatIsNoLongerKeptIsRemoved(t *testing.T) {
	n := keepingDump(t)
	n.do("SET", "k", "v")
	n.save()
	for _, directives := range [][]string{nil, {"--dbfilename", ""}, {"--dbfilename", "other.rdb"}} {
		m := n.killed()
		m.directives = directives
		equal(t, m.start().hasDump(), false)
	}
	equal(t, n.killed().start().hasDump(), true)
}

func TestAStopSavesWhereRedisWould(t *testing.T) {
	for _, c := range []struct {
		save    string
		request engine.Shutdown
		want    string
	}{
		{"3600 1", engine.Shutdown{}, "last"},
		{"3600 1", engine.Shutdown{NoSave: true}, "first"},
		{"", engine.Shutdown{}, "first"},
		{"", engine.Shutdown{Save: true}, "last"},
	} {
		n := keepingDump(t, "--save", c.save)
		n.do("SET", "from", "first")
		n.save()
		n.do("SET", "from", "last")
		equal(t, n.PrepareToStop(c.request), true)
		n.dumped().servesFrom(c.want)
	}
}

// failCreating fails every new file with part in its name, until the returned function is called.
func (m machine) failCreating(part string) (mend func()) {
	m.fs.Intercept(func(op sim.Op) error {
		if op.Kind == sim.Create && strings.Contains(op.Path, part) {
			return syscall.EIO
		}
		return nil
	})
	return func() { m.fs.Intercept(nil) }
}

func TestWritesStopAfterAFailedSaveOnlyIfAskedTo(t *testing.T) {
	n := newMachine(t).start()
	n.do("SET", "k", "v")
	mend := n.failCreating("layer-")
	mentions(t, fmt.Sprint(n.Snapshots.Take()), syscall.EIO.Error())
	n.do("SET", "k", "the log has it")
	n.do("CONFIG", "SET", "stop-writes-on-bgsave-error", "yes")
	mentions(t, string(n.client.Do("SET", "k", "refused").Text), "MISCONF Redis is configured to save RDB snapshots")
	mend()
	n.pass(5*time.Second, 5*time.Second)
	n.do("SET", "k", "resumed")
}

func TestAnExplicitSaveLeavesASnapshotThatLoads(t *testing.T) {
	for name, save := range map[string]func(*testNode){
		"SAVE":          func(n *testNode) { n.do("SAVE") },
		"BGSAVE":        func(n *testNode) { n.do("BGSAVE") },
		"BGREWRITEAOF":  func(n *testNode) { n.do("BGREWRITEAOF") },
		"SHUTDOWN SAVE": func(n *testNode) { equal(t, n.PrepareToStop(engine.Shutdown{Save: true}), true) },
	} {
		t.Log(name)
		n := newMachine(t, "--history-retention", "0").start()
		n.do("SET", "rotten", "v")
		n.Log.Tick()
		n.save()
		n.edit(n.newestLayer(), flipping("rotten"))
		n.edit(dataDir+"/"+persist.IdentityName, flipping("hash_seed"))
		n.do("SET", "later", "v")
		save(n)
		n.settle()
		n.contents().expect(t, n.killed().start().contents())
		equal(t, n.info("snapshot_rot_found"), "2")
	}
}

func TestAServerWhoseMemoryIsTheOnlySoundCopyDoesNotStop(t *testing.T) {
	n := newMachine(t, "--history-retention", "0").start()
	n.do("SET", "rotten", "v")
	n.save()
	n.edit(n.newestLayer(), flipping("rotten"))
	mend := n.failCreating("layer-")
	equal(t, n.PrepareToStop(engine.Shutdown{Save: true}), false)
	n.do("SET", "later", "v")
	equal(t, n.PrepareToStop(engine.Shutdown{}), false)
	mend()
	want := n.contents()
	equal(t, n.PrepareToStop(engine.Shutdown{}), true)
	want.expect(t, n.killed().start().contents())
}

func TestAPlainStopReplacesASnapshotThatHasRotted(t *testing.T) {
	n := newMachine(t, "--history-retention", "0").start()
	n.do("SET", "rotten", "v")
	n.Log.Tick()
	n.save()
	n.edit(n.newestLayer(), flipping("rotten"))
	want := n.contents()
	equal(t, n.PrepareToStop(engine.Shutdown{}), true)
	want.expect(t, n.killed().start().contents())
}
