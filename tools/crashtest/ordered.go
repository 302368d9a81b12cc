package crashtest

import (
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/recovery/node"
)

const (
	orderedRounds = 8
	maxSteps      = 60 // in a round
)

// ordered is a story in which one goroutine decides everything, the clock
// included. After each operation it reads the whole of the live data, so it
// needs no model, and can use writes whose effect depends on time and chance.
// Whatever is recovered must be one of those states, and no older than was promised.
type ordered struct {
	*tale
	workload workload
	nowMs    atomic.Int64
	// Crash points are recovered under these, which differ from the live node's.
	configs []*config.Config

	fsys           *sim.FS
	node           *node.Assembly // nil while it recovers
	writer, reader client
	policy         aof.Policy
	timeline       *timeline
	points         []crashPoint // taken but not checked yet
	weather
}

func runOrdered(t *tale) error {
	o := &ordered{tale: t, fsys: sim.New(t.Story.Seed)}
	o.nowMs.Store(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli())
	o.workload = workload{random: t.random, clock: o.clock, templates: slices.Concat(determined, undetermined)}
	o.fsys.SetDirect(!t.oneIn(3))
	for _, extra := range [][]string{nil, nil, restrictions} {
		o.configs = append(o.configs, simulatedConfig(append(directives(t.random, aof.No), extra...)...))
	}
	defer o.abandonNode()
	next := crashPoint{image: o.fsys, timeline: newTimeline(state{})}
	for round := 0; round < orderedRounds && t.ctx.Err() == nil; round++ {
		var err error
		if next, err = o.round(next); err != nil {
			return t.withEvidence(err, next.image)
		}
	}
	return o.harmFiles(next)
}

func (o *ordered) clock() time.Time { return time.UnixMilli(o.nowMs.Load()) }

func (o *ordered) options(fsys *sim.FS, c *config.Config) recovery.Options {
	options := nodeOptions(fsys, c, o.random)
	options.Clock = o.clock
	return options
}

// round recovers from a crash, writes, and returns the next crash.
func (o *ordered) round(from crashPoint) (crashPoint, error) {
	err := o.recover(from)
	for steps := o.random.IntN(maxSteps); steps > 0 && err == nil; steps-- {
		err = errors.Join(o.step(), o.checkPoints())
	}
	if isFailure(err) {
		return from, err
	}
	// Any other error is the end of a server that met a fault.
	if err != nil && !o.faulted {
		return from, failf("The server failed on a healthy disk: %v", err)
	}
	if err == nil && o.oneIn(4) {
		o.stopCleanly()
	}
	// The story goes on from any crash point of its last step.
	o.takePoint("between operations")
	if err == nil && o.node != nil {
		if err := o.step(); isFailure(err) {
			return from, err
		}
	}
	next := pick(o.random, o.points)
	err = o.checkPoints()
	o.abandonNode()
	return next, err
}

// recover starts a node on what a crash left. Its own changes to the disk are crash points too.
func (o *ordered) recover(from crashPoint) error {
	o.fsys, o.policy = from.image.AfterKill(o.random.Uint64()), o.pickPolicy()
	o.weather = weather{faultRarity: pick(o.random, faultRarities)}
	o.timeline = from.remaining()
	o.fsys.SetCapacity(0)
	if len(o.timeline.states[0].data) > 0 && o.oneIn(8) {
		o.fillDisk()
	}
	o.fsys.Intercept(o.intercept)
	node, err := openNode(o.options(o.fsys, simulatedConfig(directives(o.random, o.policy)...)))
	if err != nil && o.faulted {
		return err
	} else if err != nil {
		return failf("After %s, the server refuses to start: %v", from, err)
	}
	o.node, o.writer, o.reader = node, connect(node), connect(node)
	recovered, err := readAll(o.reader)
	if err != nil {
		return err
	}
	if err := errors.Join(from.judge(recovered, o.nowMs.Load()), o.checkPoints()); err != nil {
		return err
	}
	// What a server has served is durable from then on.
	o.timeline = newTimeline(recovered)
	return nil
}

func (o *ordered) stopCleanly() {
	node := o.node
	o.node = nil
	if node.Halt() == nil {
		o.timeline.syncAll()
	}
}

// abandonNode ends the goroutines of a node whose disk is no longer the story's.
func (o *ordered) abandonNode() {
	o.fsys.Intercept(nil)
	if o.node != nil {
		_ = o.node.Halt() // it may have met a fault
		o.node = nil
	}
}

// readAll reads the two databases that an ordered story uses, and its function library.
func readAll(c client) (state, error) {
	s, err := readState(c, 0, 1)
	if err != nil {
		return nil, err
	}
	replies, err := c.exchange([]string{"FUNCTION", "LIST", "WITHCODE"})
	if err == nil && len(replies[0].Items) > 0 {
		s[key{name: "(functions)"}] = entry{"library", replies[0].String(), -1}
	}
	return s, err
}
