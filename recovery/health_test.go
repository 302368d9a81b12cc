package recovery

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cairn/cairn/aof/disk/sim"
)

func (n *testNode) ping() string { return string(n.Engine.Local().Do("PING").Text) }

func (n *testNode) expectInfo(phrases ...string) {
	n.t.Helper()
	mentions(n.t, string(n.Engine.Local().Do("INFO").Text), phrases...)
}

func isWrite(op sim.Op) bool { return op.Kind == sim.Write }

func TestOnlyALongStallIsAFault(t *testing.T) {
	n := newMachine(t).start()
	reached, release := n.stall(isWrite)
	written := make(chan string)
	go func() { written <- n.Engine.Local().Do("SET", "k", "v").String() }()
	<-reached

	n.wait(4 * time.Second)
	equal(t, n.ping(), "PONG")
	equal(t, n.do("PUBLISH", "__sentinel__:hello", "hi").Int, 0)
	n.expectInfo("can_write:1", "ready:1", "log_stall_milliseconds:4000")

	n.wait(time.Second)
	equal(t, n.ping(), "MISCONF Errors writing to the AOF file: the disk has been stalled for 5s")
	n.expectInfo("can_write:0", "ready:0", "log_stall_milliseconds:5000", "write_error:the disk has been stalled")

	release()
	equal(t, <-written, "OK")
	equal(t, n.ping(), "PONG")
	n.expectInfo("can_write:1", "log_stall_milliseconds:0")
}

func TestAThresholdOfZeroMakesNoStallAFault(t *testing.T) {
	n := newMachine(t, "--disk-stall-threshold", "0").start()
	reached, _ := n.stall(isWrite)
	go n.Engine.Local().Do("SET", "k", "v")
	<-reached
	n.wait(time.Hour)
	equal(t, n.ping(), "PONG")
}

func TestASyncThatHoldsUpNoWriteMayTakeLonger(t *testing.T) {
	n := newMachine(t, "--appendfsync", "everysec").start()
	n.do("SET", "k", "v")
	reached, release := n.stall(func(op sim.Op) bool { return op.Kind == sim.Sync })
	synced := make(chan error)
	go func() { synced <- n.Log.Sync(1) }()
	<-reached

	n.wait(59 * time.Second)
	equal(t, n.ping(), "PONG")
	n.expectInfo("log_stall_milliseconds:0", "log_sync_pending_milliseconds:59000")
	n.wait(time.Second)
	mentions(t, n.ping(), "MISCONF")

	release()
	must(t, <-synced)
	equal(t, n.ping(), "PONG")
}

// awaitSilence reads until the replica sends a sign of life, which no primary takes for an acknowledgement.
func (p *scriptedPrimary) awaitSilence() {
	for request := p.request(); request != ""; request = p.request() {
		if strings.HasPrefix(request, fmt.Sprint("REPLCONF ACK ", p.offset, " ")) {
			p.t.Fatal("all is acknowledged, though the disk has not taken it")
		}
	}
}

func TestAStalledReplicaAcknowledgesNothingUntilItMoves(t *testing.T) {
	t.Parallel()
	n, p := newMachine(t).replica()
	reached, release := n.stall(isWrite)
	p.send("SET k v")
	<-reached
	n.wait(time.Second)
	p.awaitSilence()
	equal(t, n.ping(), "PONG")
	n.expectInfo("slave_priority:0")

	release()
	p.awaitAck()
	n.expectInfo("slave_priority:100")
}

func TestAReplicaThatCannotLogDoesNotConnect(t *testing.T) {
	t.Parallel()
	n, p := newMachine(t).replica()
	reached, release := n.stall(isWrite)
	p.send("SET k v")
	<-reached
	n.wait(time.Second)
	must(t, p.conn.Close())
	n.awaitFailure("waits until it can write")

	release()
	equal(t, p.accept(), next(p.offset))
}

func TestAReplicaThatCannotStoreAFullSyncDoesNotPassForGood(t *testing.T) {
	t.Parallel()
	n, _ := newMachine(t).withOldData()
	p := newPrimary(t)
	p.lead(n)
	n.fs.Intercept(func(op sim.Op) error {
		if op.Kind == sim.Write && strings.Contains(op.Path, "layer-") {
			return syscall.ENOSPC
		}
		return nil
	})
	sent, want := fullSync(10)
	p.write(sent)
	p.awaitSilence()
	mentions(t, n.ping(), "MISCONF", "the full sync cannot be stored")
	n.expectInfo("slave_priority:0")

	n.fs.Intercept(nil)
	p.offset = startOffset
	p.awaitAck()
	equal(t, n.ping(), "PONG")
	want.expect(t, n.contents())
}
