package recovery

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/persist"
)

// withTooMuchData starts a node whose snapshot alone is larger than its history may be.
func withTooMuchData(t *testing.T) *testNode {
	n := newMachine(t, "--history-max-size", "10kb").start()
	n.fill("saved", 50)
	n.save()
	n.fill("logged", 20)
	n.wait(time.Second)
	return n
}

func (n *testNode) fill(prefix string, kilobytes int) {
	s := scribbler{n.client, rand.New(rand.NewPCG(n.Log.Stats().Seq, 0))}
	for i := range kilobytes {
		n.do("SET", fmt.Sprint(prefix, i), s.text(1000))
		n.Log.Tick()
	}
}

// moveOn writes and saves until the history proper has lost all that came before.
func (n *testNode) moveOn() {
	for range 3 {
		n.wait(time.Minute)
		n.fill("later", 30)
		n.save()
	}
}

func (n *testNode) nextRecord() Until { return Until{Before: n.Log.Stats().Seq + 1} }

func TestTheStateBeforeAFlushStaysForTheRetention(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		n := withTooMuchData(t)
		want := n.contents()
		byRecord := n.nextRecord()
		byTime := Until{Time: n.now()}
		n.wait(time.Second)
		n.do("FLUSHALL")
		if restarts {
			n = n.killed().start()
		}
		n.moveOn()
		n.logged("because of `history-max-size`")
		n = n.killed().start()
		n.pass(23*time.Hour, time.Hour)
		want.expect(t, n.asOf(byRecord))
		want.expect(t, n.asOf(byTime))
		equal(t, n.info("history_undos"), "1")

		_, err := Read(n.setup(), Until{Before: 1})
		mentions(t, fmt.Sprint(err), ErrOutOfRange.Error(), "it is also kept from")

		n.pass(time.Hour, time.Hour)
		_, err = Read(n.setup(), byRecord)
		equal(t, errors.Is(err, ErrOutOfRange), true)
		equal(t, len(n.list(persist.UndoName)), 0)
	}
}

func TestTheStateBeforeAFullSyncStays(t *testing.T) {
	n := withTooMuchData(t)
	want := n.contents()
	before := n.nextRecord()
	p := newPrimary(t)
	p.lead(n)
	p.sync(50)
	n.do("REPLICAOF", "NO", "ONE")
	n.moveOn()
	want.expect(t, n.asOf(before))
}

func TestACrashAfterAFlushKeepsTheStateBeforeIt(t *testing.T) {
	n := withTooMuchData(t)
	want := n.contents()
	before := n.nextRecord()
	n.do("FLUSHALL")
	for _, image := range n.crashEverywhereAtOnce(n.save) {
		recovered := image.start()
		recovered.save()
		want.expect(t, recovered.asOf(before))
		equal(t, len(recovered.list(persist.UndoName)), 1)
		must(t, recovered.Close())
	}
}

func TestFrequentFlushesOfASmallDatabaseShareOneSnapshot(t *testing.T) {
	for _, hasLinks := range []bool{true, false} {
		n := withTooMuchData(t)
		n.fs.Intercept(func(op sim.Op) error {
			if op.Kind == sim.Link && !hasLinks {
				return syscall.EPERM
			}
			return nil
		})
		states := map[Until]contents{}
		for i := range 5 {
			n.do("SELECT", "1")
			n.do("SET", "k", fmt.Sprint(i))
			states[n.nextRecord()] = n.contents()
			n.do("SELECT", "1")
			n.do("FLUSHDB")
			for range 2 {
				n.do("SET", "between", "v")
				n.wait(time.Minute)
				n.Log.Tick()
				n.save()
			}
		}
		n.moveOn()
		equal(t, n.info("history_undos"), "1")
		for before, want := range states {
			want.expect(t, n.asOf(before))
		}
	}
}

func TestNothingIsKeptForAFlushOfNothing(t *testing.T) {
	n := newMachine(t).start()
	n.do("FLUSHALL")
	n.do("SET", "k", "v")
	n.save()
	equal(t, n.info("history_undos"), "0")
}

func TestTheStateBeforeAFlushGoesLastWhenTheDiskIsShort(t *testing.T) {
	n := withTooMuchData(t)
	n.do("CONFIG", "SET", "history-max-size", "1gb")
	n.do("FLUSHALL")
	for range 3 {
		n.moveOn()
	}
	used := n.fs.Used()
	n.fs.SetCapacity(used + used/10)
	n.Snapshots.Maintain()
	n.logged("history was given up")
	equal(t, n.info("history_undos"), "1")

	n.put(dataDir+"/filler", []byte(strings.Repeat("x", int(used+used/10-n.fs.Used())-8192)))
	n.Snapshots.Maintain()
	n.logged("the state before a flush or a full sync was given up")
	equal(t, len(n.list(persist.UndoName)), 0)
}

func TestASnapshotWaitsUntilTheStateBeforeAFlushCanBeKept(t *testing.T) {
	n := withTooMuchData(t)
	want := n.contents()
	before := n.nextRecord()
	n.do("FLUSHALL")
	mend := n.failCreating("/undo/")
	mentions(t, fmt.Sprint(n.Snapshots.Take()), syscall.EIO.Error())
	mend()
	n.moveOn()
	want.expect(t, n.asOf(before))
}
