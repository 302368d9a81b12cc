package recovery

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine"
)

func memoryOnly(t *testing.T) machine { return newMachine(t, "--save", "", "--appendonly", "no") }

// readOnly fails the test at any change to the disk, until the returned function is called.
func (m machine) readOnly() (allow func()) {
	m.fs.Intercept(func(op sim.Op) error {
		if op.Mutates() {
			m.t.Errorf("the disk is changed: %v", op)
		}
		return nil
	})
	return func() { m.fs.Intercept(nil) }
}

func TestAMemoryOnlyServerWritesNoFile(t *testing.T) {
	m := memoryOnly(t).put(dumpPath, dumpOf("dump"))
	m.readOnly()
	n := m.start()
	n.logged("memory only")
	n.servesFrom("dump")
	n.do("SET", "from", strings.Repeat("x", 10<<20))
	n.do("FLUSHALL")
	n.wait(100 * time.Hour)
	mentions(t, string(n.do("INFO", "persistence").Text), "memory_only:1", "rdb_last_bgsave_status:ok")

	p := newPrimary(t)
	p.lead(n)
	p.sync(50).expect(t, n.contents())
	p.commit("SET from primary")
	n.servesFrom("primary")
	equal(t, n.PrepareToStop(engine.Shutdown{}), true)
	must(t, n.Close())
}

func TestADirectoryWithDataIsLoggedToWhateverTheSettings(t *testing.T) {
	n := newMachine(t).start()
	n.do("SET", "from", "durable")
	n = n.killed().given("--save", "", "--appendonly", "no").start()
	n.servesFrom("durable")
	n.do("SET", "from", "still logged")
	n.killed().start().servesFrom("still logged")
}

func TestAMemoryOnlyServerSavesAsRedisDoes(t *testing.T) {
	n := memoryOnly(t).start()
	for _, value := range []string{"first", "second"} {
		n.do("SET", "from", value)
		n.wait(time.Minute)
		n.do("SAVE")
		equal(t, n.do("LASTSAVE").Int, n.now().Unix())
		equal(t, fmt.Sprint(n.list("")), "[LOCK dump.rdb]")
		n.do("SET", "from", "not saved")
		n = n.killed().start()
		n.servesFrom(value)
	}
	n.put(dumpPath, dumpOf("somebody's"))
	mentions(t, string(n.client.Do("SAVE").Text), "never overwritten")
}

func TestTurningDurableLosesNoWriteThatComesMeanwhile(t *testing.T) {
	n := memoryOnly(t).start()
	n.do("SET", "before", "v")
	turned := make(chan string)
	admin := n.Engine.Local()
	atLog, releaseLog := n.stall(func(op sim.Op) bool { return op.Kind == sim.Allocate })
	go func() { turned <- string(admin.Do("CONFIG", "SET", "appendonly", "yes").Text) }()
	<-atLog
	n.do("RPUSH", "list", "before there is a log")
	atLayer, releaseLayer := n.stall(func(op sim.Op) bool { return strings.Contains(op.Path, "layer-") })
	releaseLog()
	<-atLayer
	n.do("RPUSH", "list", "during the snapshot")
	releaseLayer()
	equal(t, <-turned, "OK")
	n.do("RPUSH", "list", "after")
	mentions(t, string(n.do("INFO", "persistence").Text), "memory_only:0")
	n.contents().expect(t, n.with(n.fs.AfterPowerCut(1)).start().contents())

	n.do("SET", "later", "v")
	n.do("SAVE")
	n.contents().expect(t, n.with(n.fs.AfterPowerCut(1)).start().contents())
}

func TestACrashWhileTurningDurableLeavesAllOrNoFile(t *testing.T) {
	n := memoryOnly(t).start()
	n.do("SET", "k", secret(1))
	seen := map[int]bool{}
	for _, image := range n.crashEverywhereAtOnce(func() { n.do("CONFIG", "SET", "save", "3600 1") }) {
		recovered := image.start()
		keys := len(recovered.contents())
		seen[keys] = true
		if keys == 0 {
			equal(t, fmt.Sprint(image.holders("", secret(1))), "[]")
		}
		must(t, recovered.Close())
	}
	equal(t, len(seen), 2)
}

func TestAServerThatCannotTurnDurableSaysSoAndGoesOn(t *testing.T) {
	for _, part := range []string{"IDENTITY", "/log/", "layer-"} {
		n := memoryOnly(t).start()
		n.do("SET", "k", "v")
		mend := n.failCreating(part)
		mentions(t, string(n.client.Do("CONFIG", "SET", "appendonly", "yes").Text), "CONFIG SET failed", "input/output error")
		equal(t, string(n.do("CONFIG", "GET", "appendonly").Items[1].Text), "no")
		equal(t, len(n.list("")), 0)
		n.do("SET", "later", "v")
		mend()
		n.do("CONFIG", "SET", "appendonly", "yes")
		n.contents().expect(t, n.killed().start().contents())
	}
}

func TestTheDumpOfAMemoryOnlyServerIsErasedLikeAnyOnceItIsDurable(t *testing.T) {
	n := memoryOnly(t).start()
	n.do("SET", "k", secret(1))
	n.do("SAVE")
	n.do("CONFIG", "SET", "appendonly", "yes")
	n.do("DEL", "k")
	n.do("ERASEHISTORY")
	n.expectHeld(secret(1), false)
}

func TestAMemoryOnlyServerNeverTakesAMissingDumpForItsData(t *testing.T) {
	n := memoryOnly(t).given("--enable-debug-command", "yes").start()
	n.do("SET", "from", "memory")
	n.do("SAVE")
	must(t, n.fs.Remove(dumpPath))
	mentions(t, string(n.client.Do("DEBUG", "RELOAD", "NOSAVE").Text), "memory only")
	n.servesFrom("memory")
}
