package cluster_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine/cluster/status"
)

func TestAGroupLosesAMachineWithItsDiskAndNoWrite(t *testing.T) {
	g, old, replicas := startGroup(t)
	old.await("SET k acknowledged", "OK")
	listener := replicas[0].dial()
	listener.send("SUBSCRIBE +switch-master")
	listener.receive()
	old.cutPower()
	primary, _ := g.hold()
	primary.await("GET k", "acknowledged")
	if got := listener.receive(); !strings.Contains(got, fmt.Sprint("cairn 127.0.0.1 ", old.port, " 127.0.0.1")) {
		t.Errorf("the subscriber got %s", got)
	}

	primary.await("SET later v", "OK")
	old.fs = sim.New(2)
	old.start()
	g.expectSameData()
	old.await("GET later", "v")
}

func TestAfterPowerFailsEverywhereMembersCatchUpFromTheLog(t *testing.T) {
	g, primary, replicas := startGroup(t)
	primary.await("SET k acknowledged", "OK")
	primary.await("SET k acknowledged", "OK")
	thaw := replicas[0].stall()
	// A stalled member holds up the commit, so the next write goes out without one.
	for i := range 3 {
		replicas[1].awaitChange(func() { primary.sendWrite(fmt.Sprint("SET unacknowledged ", i)) })
	}
	eventually(t, "it has synced it", func() bool { return replicas[1].Parts.Log.Synced() == replicas[1].Parts.Log.Stats().Seq })
	replicas[0].cutPower(thaw)
	replicas[1].cutPower()
	primary.cutPower()

	// The only copy that can feed the one that is behind has never been the primary.
	replicas[0].start()
	replicas[1].start()
	successor, _ := g.hold()
	successor.await("MGET k unacknowledged", "[acknowledged 2]")
	g.expectSameData()
	for _, m := range replicas {
		if syncs := m.info("sync_full"); syncs != "0" {
			t.Errorf("%s has served %s full syncs", m.address(), syncs)
		}
	}
}

func TestAReplyThatADeposedPrimaryHoldsIsNeverSent(t *testing.T) {
	g, old, replicas := startGroup(t)
	old.await("SET k committed", "OK")
	thaws := []func(){replicas[0].stall(), replicas[1].stall()}
	idle := old.dial()
	idle.send("ROLE")
	idle.receive()
	held := []client{old.sendWrite("SET k lost"), old.sendWrite("SET other lost", "QUIT"), old.dial()}
	held[2].send("GET k")
	download := old.dial()
	download.send("PSYNC ? -1")
	eventually(t, "a full sync waits for the commit", func() bool { return old.info("connected_slaves") == "3" || old.status().State != status.OK })
	confused := old.dial()
	confused.send("SUBSCRIBE news", "NO-SUCH-COMMAND")
	confused.receive()
	confused.receive()
	// With its disk stalled it yields, and with its engine locked it feeds nobody.
	thaw := old.stall()
	old.Parts.Engine.Lock()
	unlock := sync.OnceFunc(old.Parts.Engine.Unlock)
	defer unlock()
	go old.Parts.Log.Rotate() //nolint:errcheck // it is only to meet the stall
	for i, m := range replicas {
		m.cutPower(thaws[i])
		m.start()
	}
	g.release()
	eventually(t, "a replica leads", func() bool { return replicas[0].status().Leads() || replicas[1].status().Leads() })
	thaw()
	unlock()
	primary, _ := g.hold()
	for i := range 10 {
		primary.await(fmt.Sprint("SET filler ", i), "OK")
	}
	g.expectSameData()
	old.await("MGET k other", "[committed (nil)]")
	for i, c := range held {
		if got := c.receive(); got != closed && (i < 2 || got != "committed" && !strings.HasPrefix(got, "CLUSTERDOWN")) {
			t.Errorf("client %d got %s", i, got)
		}
	}
	if got := download.receiveFirst(); strings.HasPrefix(got, "FULLRESYNC") {
		t.Error("a plain replica is sent data with a write that was taken back")
	}
	if got := text(idle.Do("GET", "k")); got != closed {
		t.Errorf("a client that took the node for the primary got %s", got)
	}
}

func TestAPrimaryWhoseDiskStallsOrFillsIsReplaced(t *testing.T) {
	g, stalled, _ := startGroup(t)
	stalled.await("SET k v", "OK")
	thaw := stalled.stall()
	stalled.sendWrite("SET k v")
	g.release()
	eventually(t, "another is the primary", func() bool { return stalled.status().Primary != stalled.status().Self })
	thaw()

	full, _ := g.hold()
	full.fs.SetCapacity(full.fs.Used())
	g.release()
	eventually(t, "another is the primary", func() bool {
		full.flood()
		return full.status().Primary != full.status().Self
	})
	full.fs.SetCapacity(0)
	g.expectSameData()
}

func TestALongScriptDoesNotStopTheHeartbeats(t *testing.T) {
	_, primary, replicas := startGroup(t)
	script := primary.dial()
	must(t, script.Send("EVAL", "while true do end", "0"))
	time.Sleep(3 * timeout)
	eventually(t, "the replicas hear of a primary that serves", func() bool { return replicas[0].status().Follows() })
	primary.await("CONFIG GET port", "BUSY")
	primary.await("SCRIPT KILL", "OK")
}

func TestASwitchoverLosesNothing(t *testing.T) {
	g, old, replicas := startGroup(t)
	old.await("SET n 0", "OK")
	acknowledged := make(chan int)
	writer := old.dial()
	go func() {
		count := 0
		for reply, err := writer.Do("INCR", "n"); err == nil && !reply.IsError(); reply, err = writer.Do("INCR", "n") {
			count++
		}
		acknowledged <- count
	}()
	g.release()
	eventually(t, "the primary has handed over", func() bool {
		return old.Parts.Member.Switchover(context.Background(), replicas[1].address()) == nil || old.status().Primary != old.status().Self
	})
	count := <-acknowledged
	primary, _ := g.hold()
	var got int
	eventually(t, "the counter is read", func() bool {
		_, err := fmt.Sscan(primary.ask("GET n"), &got)
		return err == nil
	})
	if got < count || got > count+1 {
		t.Errorf("the counter is %d after %d acknowledged increments", got, count)
	}
	g.expectSameData()
}

func TestAPrimaryThatIsStuckInAScriptIsReplaced(t *testing.T) {
	g, stuck, _ := startGroup(t)
	stuck.await("CONFIG SET busy-reply-threshold 1", "OK")
	stuck.await("SET k old", "OK")
	must(t, stuck.dial().Send("EVAL", "redis.call('SET', 'k', 'unfinished') while true do end", "0"))
	g.release()
	eventually(t, "another is the primary", func() bool { return stuck.status().Primary != stuck.status().Self })
	stuck.cutPower()
	primary, _ := g.hold()
	primary.await("GET k", "old")
}

func TestAPrimaryThatIsStuckInACommandIsReplaced(t *testing.T) {
	g, stuck, _ := startGroup(t)
	stuck.await("CONFIG SET busy-reply-threshold 1", "OK")
	stuck.await("SET k v", "OK")
	stuck.Parts.Engine.Lock()
	unlock := sync.OnceFunc(stuck.Parts.Engine.Unlock)
	defer unlock()
	g.release()
	eventually(t, "another is the primary", func() bool { return stuck.status().Primary != stuck.status().Self })
	unlock()
	g.expectSameData()
	stuck.await("GET k", "v")
}
