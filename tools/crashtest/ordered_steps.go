package crashtest

import (
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/persist"
)

const (
	tickMs = 100
	// Under everysec a write is synced within a second, which is this many ticks whatever their phase.
	ticksUntilSynced = 11
)

// faultRarities says, for one round or another, that one disk operation in so many fails.
var faultRarities = []int{30, 100, 1000, 1000}

// weather is the state of the faults in one round.
type weather struct {
	faultRarity int
	faulted     bool // an operation has failed
	full        bool
	logWrites   int   // in the present operation
	snapshot    bool  // one is being taken, and no client's operation runs inside it
	interluded  error // from operations that ran inside it
}

func (o *ordered) step() error {
	o.logWrites = 0
	switch n := o.random.IntN(100); {
	case n < 68:
		return o.write(o.workload.next())
	case n < 70:
		return o.write(operation{o.workload.fill(pick(o.random, sweeping))})
	case n < 82:
		return o.tick(1)
	case n < 85:
		return o.tick(ticksUntilSynced)
	case n < 91:
		return o.takeSnapshot()
	case n < 95:
		o.node.Parts.Snapshots.Maintain()
	case n < 97:
		o.policy = o.pickPolicy()
		o.node.Parts.Log.SetPolicy(o.policy)
	case o.full:
		return o.freeDisk()
	case n == 99:
		o.fillDisk()
	}
	return nil
}

// write runs one operation, and adds the state that it leaves to the timeline.
func (o *ordered) write(op operation) error {
	o.nowMs.Add(o.random.Int64N(10))
	before := o.timeline.last()
	seq := o.node.Parts.Engine.Progress().Seq
	o.logWrites = 0
	o.timeline.running = true
	replies, _ := o.writer.exchange(op...)
	o.timeline.running = false
	reply := replies[len(replies)-1]
	logged := o.node.Parts.Engine.Progress().Seq
	o.timeline.add(op, logged)
	if err := o.node.Parts.Log.Commit(logged); err != nil {
		if logged > seq && !reply.IsError() {
			return failf("%s was acknowledged, though the log failed: %v", op, err)
		}
		return err
	}
	// Reading may log expiries, and so take crash points, by which time op has been acknowledged.
	o.timeline.acknowledge(o.policy == aof.Always && logged > seq)
	data, err := readAll(o.reader)
	if err != nil {
		return err
	}
	now := o.timeline.last()
	now.data = data
	now.unread = nil
	o.counts.Writes++
	if refused(reply) && op[0][0] != "EVAL" && len(now.data.differing(before.data, o.nowMs.Load())) > 0 {
		return failf("%s was refused with %q, but applied: %s", op, reply.Text, now.data.explain(before.data, o.nowMs.Load()))
	}
	return nil
}

func refused(reply resp.Reply) bool {
	text := string(reply.Text)
	return reply.IsError() && (strings.HasPrefix(text, "MISCONF") || strings.HasPrefix(text, "EXECABORT"))
}

func (o *ordered) tick(times int) error {
	for range times {
		o.nowMs.Add(tickMs)
		// A busy machine can cut a tick short. A story that went on with its work undone would not repeat.
		for o.node.Parts.Engine.Tick() {
		}
		o.logWrites = 0
		o.node.Parts.Log.Tick()
	}
	if err := o.node.Parts.Log.Commit(o.node.Parts.Engine.Progress().Seq); err != nil {
		return err
	}
	if times >= ticksUntilSynced && o.policy != aof.No && !o.faulted {
		o.timeline.syncAll()
	}
	return nil
}

// takeSnapshot lets intercept run operations between the snapshot's cut and its end.
func (o *ordered) takeSnapshot() error {
	atCut := len(o.timeline.states) - 1
	o.snapshot = true
	err := o.node.Parts.Snapshots.Take()
	o.snapshot = false
	if err == nil {
		o.timeline.synced = max(o.timeline.synced, atCut)
	} else if o.faulted || o.full {
		err = nil // writes must go on, as long as the log is healthy
	}
	return errors.Join(err, o.interluded)
}

func (o *ordered) fillDisk() {
	o.full = true
	o.counts.Faults++
	o.fsys.SetCapacity(max(o.fsys.Used()+o.random.Int64N(3*simulatedSegment)-simulatedSegment, 1))
}

func (o *ordered) freeDisk() error {
	o.full = false
	o.fsys.SetCapacity(0)
	if err := o.tick(1); err != nil || o.faulted {
		return err
	}
	if err := o.node.Parts.Log.Admit(); err != nil {
		return failf("Writes are still refused when the disk has room again: %v", err)
	}
	return nil
}

// intercept runs before each operation on the disk.
func (o *ordered) intercept(op sim.Op) error {
	if !op.Mutates() {
		return nil // reads may come from several goroutines, in no fixed order
	}
	inLog := strings.Contains(op.Path, "/"+persist.LogName)
	// A write that needs room waits for the history, which here would be a wait for its own goroutine.
	if o.snapshot && !inLog && o.interluded == nil && o.oneIn(4) && !o.node.Parts.Snapshots.IsTendingHistory() {
		o.snapshot = false
		o.interluded = errors.Join(o.write(o.workload.next()), o.write(o.workload.next()))
		o.snapshot = true
	}
	o.takePoint(fmt.Sprintf("before the %s of %s", op.Kind, op.Path))
	if o.full && op.Kind == sim.Write && strings.HasSuffix(op.Path, ".log") {
		// A frame that overran the reserve is waiting for room, and this goroutine with it.
		o.logWrites++
		if o.logWrites > 2 {
			o.fsys.SetCapacity(0)
		}
	}
	if !o.oneIn(o.faultRarity) {
		return nil
	}
	o.faulted = true
	o.counts.Faults++
	return pick(o.random, []error{syscall.EIO, syscall.ENOSPC})
}
