package crashtest

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/aof/disk"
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
	defer node.Halt()
	return readAll(connect(node))
}

// harms is how many files are harmed at the end of a story, each in a copy of its own.
const harms = 20

// harmFiles stops the server cleanly, and then flips a bit in one of its files,
// shortens it or deletes it. All data must come back, or the refusal must name the file.
func (o *ordered) harmFiles(from crashPoint) error {
	sound := from.image.AfterKill(0)
	sound.SetCapacity(0)
	want, err := o.readBack(sound)
	if err != nil {
		return err
	}
	paths, err := filesUnder(sound, simulatedDir)
	for i := 0; i < harms && err == nil; i++ {
		harmed := sound.AfterKill(0)
		path := pick(o.random, paths)
		var what string
		if what, err = o.harm(harmed, path); err == nil {
			o.counts.HarmedFiles++
			err = o.withEvidence(o.judgeHarm(harmed.AfterKill(0), path, what, want), harmed)
		}
	}
	return err
}

func (o *ordered) harm(fsys *sim.FS, path string) (string, error) {
	data, err := disk.ReadFile(fsys, path)
	if err != nil {
		return "", err
	}
	if len(data) == 0 || o.oneIn(5) {
		return "deleted", fsys.Remove(path)
	}
	f, err := fsys.Edit(path) // in place, so that all its hard links suffer
	if err != nil {
		return "", err
	}
	defer f.Close()
	at := o.random.IntN(len(data))
	if o.oneIn(4) {
		return fmt.Sprintf("cut to %d bytes", at), f.Truncate(int64(at))
	}
	_, err = f.WriteAt([]byte{data[at] ^ 1<<o.random.IntN(8)}, int64(at))
	return fmt.Sprintf("flipped at byte %d", at), err
}

func (o *ordered) judgeHarm(harmed *sim.FS, path, what string, want state) error {
	got, err := o.readBack(harmed)
	switch now := o.nowMs.Load(); {
	case err != nil && !names(err, path):
		return failf("With %s %s, the refusal does not name it: %v", path, what, err)
	case err == nil && len(got.differing(want, now)) > 0:
		return failf("With %s %s, the server serves wrong data: %s", path, what, got.explain(want, now))
	}
	return nil
}

// names reports whether err names a file. A snapshot's file may go by the name of any of its hard links.
func names(err error, path string) bool {
	stem := strings.TrimSuffix(path, filepath.Ext(path))
	return strings.Contains(err.Error(), stem) || filepath.Ext(path) == ".sst" && strings.Contains(err.Error(), ".sst")
}
