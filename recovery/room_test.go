package recovery

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine"
)

func TestAWriteThatCannotBeLoggedIsRefusedBeforeItIsApplied(t *testing.T) {
	large := strings.Repeat("x", 1<<20)
	n := newMachine(t).start()
	for i := range 3000 {
		n.do("SADD", "set", fmt.Sprint(secret(uint64(i)), secret(uint64(i+3000))))
		n.Log.Tick()
	}
	for i := range 1000 {
		n.do("GEOADD", "places", "1", "1", strings.Repeat(secret(uint64(i)), 8))
		n.Log.Tick()
	}
	n.do("RPUSH", "list", "1", "2", "3")
	n.do("MSET", "part:1", large[:50_000], "part:2", large[:50_000], "part:3", large[:50_000])
	n.Log.Tick()
	want := n.contents()
	n.fs.SetCapacity(n.fs.Used() + 40<<10)
	for _, commands := range [][][]string{
		{{"SET", "k", large}},
		{{"MULTI"}, {"SET", "a", "v"}, {"SET", "k", large}, {"EXEC"}},
		{{"SPOP", "set", "2900"}},
		{{"GEOSEARCHSTORE", "near", "places", "FROMLONLAT", "1", "1", "BYRADIUS", "1", "km"}},
		{{"SORT", "list", "GET", "part:*", "STORE", "sorted"}},
	} {
		var reply string
		for _, command := range commands {
			reply = string(n.client.Do(command...).Text)
		}
		mentions(t, reply, "MISCONF", syscall.ENOSPC.Error())
		want.expect(t, n.contents())
	}
	equal(t, n.do("PUBLISH", "channel", large).Int, 0)
	n.do("SET", "small", "v")

	n.fs.SetCapacity(0)
	n.do("SET", "k", large)
	n.contents().expect(t, n.killed().start().contents())
}

func TestHistoryYieldsToALargeWrite(t *testing.T) {
	n := newMachine(t).start()
	for range 10 {
		n.moveOn()
	}
	used := n.fs.Used()
	n.fs.SetCapacity(used + used/4)
	n.do("SET", "k", strings.Repeat("x", int(used/3)))
	n.logged("history was given up")
}

func TestASnapshotForRoomFreesTheLogThoughTheSpareIsLate(t *testing.T) {
	n := newMachine(t).start()
	// Without a tick there is no spare, so the first segment grows to hold all of this.
	for range 30 {
		n.do("SET", "k", strings.Repeat("x", 100<<10))
	}
	used := n.fs.Used()
	n.fs.SetCapacity(used + used/2)
	n.save()
	n.do("CONFIG", "SET", "history-max-size", "1")
	n.settle()
	if left := n.fs.Used(); left > used/4 {
		t.Errorf("%d of %d bytes are still in use", left, used)
	}
}

func TestAStopDoesNotWaitForALogThatHasNoRoom(t *testing.T) {
	n := keepingDump(t)
	n.fs.Intercept(func(op sim.Op) error {
		if op.Kind == sim.Write && strings.Contains(op.Path, "/log/") {
			return syscall.ENOSPC
		}
		return nil
	})
	n.Engine.Local().Send("SET", "k", "v")
	go n.Engine.Journal.Commit(1)
	eventually(t, "the frame is held", func() bool { return n.Log.Admit() != nil })
	equal(t, n.PrepareToStop(engine.Shutdown{}), true)
}

func TestAnRDBFileThatCannotFitCostsNoUndo(t *testing.T) {
	n := keepingDump(t)
	n.do("SET", "precious", "v")
	n.do("FLUSHDB")
	n.save()
	for i := range 16 {
		n.do("SET", fmt.Sprint(i), strings.Repeat("x", 1<<20))
	}
	n.do("BGREWRITEAOF")
	n.settle()
	n.do("CONFIG", "SET", "history-max-size", "1")
	n.settle()
	n.fs.SetCapacity(n.fs.Used() + 12<<20)
	mentions(t, fmt.Sprint(n.Snapshots.Take()), syscall.ENOSPC.Error())
	equal(t, n.info("history_undos"), "1")
}

func TestAReplicaThatHasNoRoomForAWriteWaitsAndDoesNotPassForGood(t *testing.T) {
	n, p := newMachine(t).replica()
	n.Log.Tick()
	n.fs.SetCapacity(n.fs.Used() + 200<<10)
	p.send("SET large " + strings.Repeat("x", 400<<10))
	eventually(t, "the replica is at fault", func() bool { return n.Engine.Health().Fault != nil })
	equal(t, n.do("EXISTS", "large").Int, 0)
	n.fs.SetCapacity(0)
	eventually(t, "the replica goes on", func() bool { return n.do("EXISTS", "large").Int == 1 && n.Engine.Health().Fault == nil })
}
