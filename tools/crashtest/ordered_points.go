package crashtest

import (
	"fmt"
	"slices"

	"github.com/cairn/cairn/aof/disk/sim"
)

// moment is the live data after one operation.
type moment struct {
	data state
	seq  uint64
	// unread is the operation, if the server failed before its effect could be read. data is then from before it.
	unread operation
}

func (m *moment) matches(recovered state, nowMs int64) bool {
	return !slices.ContainsFunc(recovered.differing(m.data, nowMs), func(k key) bool { return !m.unread.mayChange(k) })
}

// timeline is the states that the data has gone through since it was last recovered.
type timeline struct {
	states     []*moment
	recovering bool // the states are those of the run before
	running    bool // an operation is on its way to the next state
	// The oldest states that a crash of the process, and a power cut, may go back to.
	acknowledged, synced int
}

func newTimeline(s state) *timeline { return &timeline{states: []*moment{{data: s}}} }

func (t *timeline) last() *moment { return t.states[len(t.states)-1] }

func (t *timeline) add(op operation, seq uint64) {
	t.states = append(t.states, &moment{data: t.last().data, seq: seq, unread: op})
}

func (t *timeline) acknowledge(synced bool) {
	t.acknowledged = len(t.states) - 1
	if synced {
		t.syncAll()
	}
}

func (t *timeline) syncAll() { t.synced = t.acknowledged }

// believe holds the log to its word that it has synced up to a record.
func (t *timeline) believe(seq uint64) {
	for t.synced < t.acknowledged && t.states[t.synced+1].seq <= seq {
		t.synced++
	}
}

// crashPoint is what a crash left, and the range of states that may come back from it.
type crashPoint struct {
	image    *sim.FS
	where    string
	powerCut bool
	timeline *timeline
	// A later power cut could still go back to synced, until the server has recovered.
	synced, oldest, newest int
}

func (p crashPoint) String() string {
	if p.powerCut {
		return "a power cut " + p.where
	}
	return "a kill " + p.where
}

// remaining is the timeline on which recovery from this point starts.
func (p crashPoint) remaining() *timeline {
	return &timeline{states: slices.Clone(p.timeline.states[p.synced : p.newest+1]), acknowledged: p.oldest - p.synced, recovering: true}
}

func (p crashPoint) judge(recovered state, nowMs int64) error {
	matches := func(m *moment) bool { return m.matches(recovered, nowMs) }
	states := p.timeline.states
	if slices.ContainsFunc(states[p.oldest:p.newest+1], matches) {
		return nil
	}
	problem := "the data is in no state that it was ever in"
	for i, m := range slices.Backward(states[:p.oldest]) {
		if matches(m) {
			problem = fmt.Sprintf("the last %d writes that should have survived are lost", p.oldest-i)
			break
		}
	}
	return failf("After %s, %s: %s", p, problem, recovered.explain(states[p.oldest].data, nowMs))
}

func (o *ordered) takePoint(where string) {
	t := o.timeline
	if o.node != nil && !t.recovering {
		t.believe(o.node.Parts.Log.Synced())
	}
	p := crashPoint{where: where, powerCut: !o.oneIn(4), timeline: t, synced: t.synced, oldest: t.acknowledged, newest: len(t.states) - 1}
	p.image = crashImage(o.fsys, p.powerCut, o.random.Uint64())
	if p.powerCut {
		p.oldest = t.synced
	}
	if t.running {
		p.newest++
	}
	o.points = append(o.points, p)
}

// checkPoints recovers from each crash point so far. The states that they may come back in are all known by now.
func (o *ordered) checkPoints() error {
	points := o.points
	o.points = nil
	for _, p := range points {
		o.countPoint(p.powerCut)
		image := p.image.AfterKill(0)
		image.SetCapacity(0)
		recovered, err := o.readBack(image)
		if err != nil {
			err = failf("After %s, the server refuses to start: %v", p, err)
		} else {
			err = p.judge(recovered, o.nowMs.Load())
		}
		if err != nil {
			return o.withEvidence(err, p.image)
		}
	}
	return nil
}

// readBack recovers a disk under other settings, and reads its data.
func (o *ordered) readBack(fsys *sim.FS) (state, error) {
	node, err := openNode(o.options(fsys, pick(o.random, o.configs)))
	if err != nil {
		return nil, err
	}
	defer func() { _ = node.Halt() }() // its disk may be harmed
	return readAll(connect(node))
}
