package recovery

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/rdb"
)

const (
	dumpPath = dataDir + "/dump.rdb"
	aofPath  = dataDir + "/appendonly.aof"
)

// put makes a file durably, as Redis or an operator would have.
func (m machine) put(path string, data []byte) machine {
	must(m.t, disk.MkdirAll(m.fs, path[:strings.LastIndex(path, "/")+1]))
	must(m.t, disk.WriteFile(m.fs, path, data))
	return m
}

func (m machine) given(directives ...string) machine {
	m.directives = slices.Concat(m.directives, directives)
	return m
}

// dumpOf is an RDB file in which the key "from" has that value.
func dumpOf(value string) []byte {
	e := rdb.AppendTo(nil)
	e.BeginFile(rdb.Version9)
	e.BeginKey(&rdb.Key{Name: []byte("from")}, &rdb.Shape{Type: rdb.String, Len: uint64(len(value))})
	e.Piece([]byte(value))
	_ = e.EndFile() // There is no writer that could fail.
	return e.Bytes()
}

func aofOf(value string) []byte { return resp.AppendRequest(nil, "SET", "from", value) }

func (n *testNode) servesFrom(value string) {
	n.t.Helper()
	equal(n.t, string(n.do("GET", "from").Text), value)
}

func TestATakeoverNeverGuessesWhichFileIsMeant(t *testing.T) {
	both := func() machine { return newMachine(t).put(dumpPath, dumpOf("dump")).put(aofPath, aofOf("aof")) }
	both().refuses(dumpPath, aofPath, "appendonly no")
	both().given("--appendonly", "no").start().servesFrom("dump")
	both().given("--appendonly", "yes").start().servesFrom("aof")

	newMachine(t).put(aofPath, aofOf("aof")).start().servesFrom("aof")
	newMachine(t, "--appendonly", "no").put(aofPath, aofOf("aof")).refuses(aofPath, "appendonly yes")
	newMachine(t, "--dbfilename", "").put(dumpPath, dumpOf("dump")).start().servesFrom("dump")
	newMachine(t).put(dumpPath, dumpOf("dump")).put(dataDir+"/appendonlydir/appendonly.aof.1.incr.aof", aofOf("aof")).refuses("manifest")
}

func TestWithoutADirTheWorkingDirectoryIsTakenOver(t *testing.T) {
	start := func(m machine) *testNode {
		o := m.setup()
		o.Config = config.Default()
		return m.startWith(o)
	}
	n := start(newMachine(t).put("/dump.rdb", dumpOf("dump")))
	n.servesFrom("dump")
	n.do("SET", "from", "cairn")
	start(n.killed()).servesFrom("cairn")

	n = start(newMachine(t))
	equal(t, n.Directory.Path, config.DefaultDir)
	n.do("SET", "from", "cairn-data")
	start(n.killed().put("/dump.rdb", dumpOf("dump"))).servesFrom("cairn-data")
}

func TestOnlyATruePrefixOfACommandIsATornTail(t *testing.T) {
	whole := string(aofOf("whole"))
	next := string(aofOf("next"))
	with := func(tail string, directives ...string) machine {
		return newMachine(t, directives...).put(aofPath, []byte(whole+tail))
	}
	for cut := 1; cut < len(next); cut++ {
		with(next[:cut]).start().servesFrom("whole")
		with(next[:cut], "--aof-load-truncated", "no", "--aof-load-corrupt-tail-max-size", "1000").refuses("aof-load-truncated")
	}
	for _, tail := range []string{
		strings.ReplaceAll(next, "\r", ""),
		strings.ReplaceAll(strings.Repeat(next, 5000), "\r", ""),
		strings.ReplaceAll(next, "\n", "\r\n"),
		strings.Repeat("\x00", 4096),
		next[:len(next)-4] + strings.Repeat("\x00", 100),
		"#" + strings.Repeat("\x00", 100), "#TS:1700000000\r" + strings.ReplaceAll(next, "\n", ""),
		"*x", "*3\r\n$3\r\nSETxx", "*0\r\n",
	} {
		size := fmt.Sprint(len(tail))
		with(tail).refuses(aofPath, fmt.Sprint("at byte ", len(whole)), "aof-load-corrupt-tail-max-size "+size)
		with(tail, "--aof-load-corrupt-tail-max-size", fmt.Sprint(len(tail)-1)).refuses(aofPath)
		with(tail, "--aof-load-corrupt-tail-max-size", size, "--aof-load-truncated", "no").start().servesFrom("whole")
	}
}

func TestACrashAroundATakeoverLosesNeitherTheDataNorTheOriginals(t *testing.T) {
	m := newMachine(t, "--appendonly", "yes").put(dumpPath, dumpOf("dump")).put(aofPath, aofOf("aof"))
	for _, image := range m.crashEverywhereAtOnce(func() { m.start() }) {
		n := image.start()
		n.servesFrom("aof")
		equal(t, fmt.Sprint(n.list(persist.OriginalsName)), "[appendonly.aof dump.rdb]")
		equal(t, slices.Contains(n.list(""), "dump.rdb"), false)
		equal(t, n.info("rdb_file_kept"), "1")
		must(t, n.Close())
	}
}

// People try the server out, stop it, copy dump.rdb into its directory as they would for Redis, and start it again.
func TestRedisFilesThatComeAfterTheFirstStartAreNotPassedOver(t *testing.T) {
	for _, path := range []string{dumpPath, aofPath} {
		n := newMachine(t).start()
		n.killed().put(path, []byte("Redis's")).refuses(path, "cairn restore "+path)
		n.do("SET", "k", "v")
		n.killed().put(path, []byte("Redis's")).refuses(path, "cairn restore "+path)
	}
}

// The first release left the originals where they were, and kept no record of them.
func TestADirectoryThatAnEarlierReleaseTookOverStillStarts(t *testing.T) {
	n := newMachine(t).start()
	n.do("SET", "from", "cairn")
	m := n.killed().put(dumpPath, dumpOf("the day of the move"))
	m.edit(dataDir+"/"+persist.DumpsName, flipping("taken"))
	m.refuses(dumpPath)
	must(t, m.fs.Remove(dataDir+"/"+persist.DumpsName))

	// A file that is mounted into a container cannot be moved.
	m.fs.Intercept(func(op sim.Op) error {
		if op.Kind == sim.Rename && strings.Contains(op.Path, "dump.rdb") {
			return syscall.EBUSY
		}
		return nil
	})
	n = m.start()
	n.servesFrom("cairn")
	mentions(t, fmt.Sprint(n.Snapshots.Take()), dumpPath, "never overwritten")

	n = n.killed().start()
	n.logged("have been moved aside")
	equal(t, fmt.Sprint(n.list(persist.OriginalsName)), "[dump.rdb]")
	n.save()
	n.dumped().servesFrom("cairn")
}
