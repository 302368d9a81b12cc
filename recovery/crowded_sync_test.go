package recovery

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine/memory"
	"github.com/cairn/cairn/persist"
)

// crowded returns a node with old data that leaves no room for any more, and the primary that it has asked for a full sync.
func crowded(t *testing.T, directives ...string) (*testNode, *scriptedPrimary, contents) {
	n, old := newMachine(t, directives...).withOldData()
	n.do("CONFIG", "SET", "maxmemory", "1")
	p := newPrimary(t)
	p.lead(n)
	return n, p, old
}

func (n *testNode) stallSnapshot() (reached <-chan struct{}, release func()) {
	return n.stall(func(op sim.Op) bool { return op.Kind == sim.Rename && strings.Contains(op.Path, persist.SnapshotsName) })
}

func TestWhileTheOldDataIsOutOfMemoryNobodySeesAnEmptyServer(t *testing.T) {
	n, p, old := crowded(t, "--enable-debug-command", "yes")
	before := n.nextRecord()
	reached, release := n.stallSnapshot()
	sent, want := fullSync(100)
	p.write(sent)
	<-reached
	equal(t, n.Engine.Progress().Keys, 0)
	equal(t, n.Engine.Memory.Charged(memory.ForFullSync) > 0, true)
	for _, command := range []string{"GET old", "DBSIZE", "REPLICAOF NO ONE", "SAVE", "DEBUG DIGEST"} {
		mentions(t, n.client.Do(strings.Fields(command)...).String(), "LOADING")
	}
	mentions(t, fmt.Sprint(n.Engine.Health().Unready), "loading")
	n.expectInfo("\nloading:1")
	saved := make(chan error)
	go func() { saved <- n.Snapshots.Take() }()
	old.expect(t, n.killed().start().contents())

	release()
	p.offset = startOffset
	p.awaitAck()
	must(t, <-saved)
	want.expect(t, n.contents())
	want.expect(t, n.killed().start().contents())
	equal(t, n.Engine.Memory.Charged(memory.ForFullSync), 0)
	equal(t, n.info("history_undos"), "1")
	old.expect(t, n.asOf(before))
}

func TestACrashAroundACrowdedSyncLeavesTheOldDataOrTheNew(t *testing.T) {
	n, p, old := crowded(t)
	var synced contents
	images := n.crashEverywhereAtOnce(func() { synced = p.sync(50) })
	n.logged("do not both fit")
	for _, image := range images {
		recovered := image.start()
		if got := recovered.contents(); len(got) == len(old) {
			old.expect(t, got)
		} else {
			synced.expect(t, got)
		}
		must(t, recovered.Close())
	}
}

func TestTheOldDataIsServedUntilACrowdedSyncHasAllCome(t *testing.T) {
	for _, promote := range []bool{false, true} {
		n, p, old := crowded(t)
		sent, _ := fullSync(150_000)
		p.write(sent[:len(sent)-1])
		eventually(t, "the keys have come", func() bool { return n.link().SyncRead > 0 && n.link().SyncRead == n.link().SyncTotal-1 })
		old.expect(t, n.contents())
		if promote {
			n.do("REPLICAOF", "NO", "ONE")
		} else {
			must(t, p.conn.Close())
			equal(t, p.accept(), "? -1")
		}
		old.expect(t, n.contents())
		n.save()
		old.expect(t, n.killed().start().contents())
	}
}

func TestTheOldDataComesBackAfterACrowdedSyncThatFails(t *testing.T) {
	sent, _ := fullSync(150_000)
	for phrase, fail := range map[string]func(*testNode, *scriptedPrimary){
		"checksum": func(_ *testNode, p *scriptedPrimary) { p.write(strings.Replace(sent, "synced:5", "synced:x", 1)) },
		"cannot be stored": func(n *testNode, p *scriptedPrimary) {
			n.fs.SetCapacity(n.fs.Used())
			p.write(sent)
		},
		"closed": func(n *testNode, p *scriptedPrimary) {
			n.fs.SetCapacity(n.fs.Used())
			p.write(sent[:len(sent)-1])
			eventually(t, "the old data has left", n.Engine.Loading)
			must(t, p.conn.Close())
		},
	} {
		n, p, old := crowded(t)
		fail(n, p)
		n.awaitFailure(phrase)
		old.expect(t, n.contents())
		equal(t, n.Engine.Memory.Charged(memory.ForFullSync), 0)
		n.fs.SetCapacity(0)
		n.save()
		old.expect(t, n.killed().start().contents())
	}
}

func TestUndoingATransactionIsNoFlush(t *testing.T) {
	for _, limit := range []string{"0", "1"} {
		n, p := newMachine(t, "--dbfilename", "dump.rdb", "--maxmemory", limit).replica()
		p.commit("SET count 1")
		want := n.contents()
		p.send("MULTI", "INCR count", "LPUSH count x", "EXEC")
		n.awaitFailure("WRONGTYPE")
		want.expect(t, n.contents())
		n.pass(5*time.Second, 100*time.Millisecond)
		rewrites := n.info("aof_rewrites")
		n.pass(5*time.Second, 100*time.Millisecond)
		equal(t, n.info("aof_rewrites"), rewrites)
		equal(t, n.info("history_undos"), "0")
	}
}
