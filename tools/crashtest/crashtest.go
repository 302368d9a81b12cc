// Package crashtest crashes a server again and again, and checks that it comes
// back with all that it acknowledged.
//
// A run is made of stories. A story starts with an empty data directory, and
// goes through rounds of recover, write and crash. All its choices come from its seed.
package crashtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/cairn/cairn/aof"
)

// Options says what to test, and for how long.
type Options struct {
	Simulated, Real bool
	Seed            uint64
	// A mode goes on until it has made so many crashes or, where that is 0, for its share of Duration.
	Points, Kills int64
	Duration      time.Duration
	// Failures is how many stories may fail before the run ends; 0 counts as 1.
	Failures int
	// Replay, unless zero, is the one story to run.
	Replay Story

	// Cairn is the program that real mode starts, unless Server gives a shell command in its place.
	Cairn, Server string
	Policies      []aof.Policy
	// Dir is where the scratch directory is made; empty for the system's place for such.
	Dir string
	// Progress, unless nil, hears after each story how much of the run is done, from 0 to 1.
	Progress func(done float64)
}

// run is the state that the stories of one run share.
type run struct {
	Options
	scratch string

	mu     sync.Mutex
	report Report
}

// phase is the part of a run that one mode takes.
type phase struct {
	kinds    []Kind // taken in turn
	workers  int
	crashes  func(Counts) int64
	goal     int64
	duration time.Duration
}

// Run runs the test. It ends early, with a report of what was done, when ctx
// ends. An error means that the test could not be run, not that data was lost.
func Run(ctx context.Context, o Options) (*Report, error) {
	if len(o.Policies) == 0 {
		o.Policies = aof.Policies
	}
	scratch, err := os.MkdirTemp(o.Dir, "cairn-crashtest-")
	if err != nil {
		return nil, err
	}
	r := &run{Options: o, scratch: scratch, report: Report{Seed: o.Seed, Server: o.Server, Failures: []Failure{}}}
	began := time.Now()
	if o.Replay != (Story{}) {
		r.report.Seed = o.Replay.Seed
		err = r.tell(ctx, o.Replay)
	} else {
		err = r.runPhases(ctx)
	}
	if len(r.report.Failures) == 0 {
		err = errors.Join(err, os.RemoveAll(scratch))
	}
	r.report.conclude(time.Since(began), ctx.Err() != nil)
	return &r.report, err
}

func (r *run) runPhases(ctx context.Context) error {
	var phases []phase
	if r.Simulated {
		points := func(c Counts) int64 { return c.Points }
		phases = append(phases, phase{kinds: []Kind{Ordered, Concurrent}, workers: runtime.GOMAXPROCS(0), crashes: points, goal: r.Points})
	}
	if r.Real {
		kills := func(c Counts) int64 { return c.Kills }
		phases = append(phases, phase{kinds: []Kind{Killed}, workers: 1, crashes: kills, goal: r.Kills})
	}
	for i, p := range phases {
		p.duration = r.Duration / time.Duration(len(phases))
		err := r.runPhase(ctx, p, func(done float64) float64 { return (float64(i) + min(done, 1)) / float64(len(phases)) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) runPhase(ctx context.Context, p phase, overall func(float64) float64) error {
	began := time.Now()
	seeds := rand.New(rand.NewPCG(r.Seed, 0))
	told := 0
	errs := make([]error, p.workers)
	next := func(worker int, err error) (Story, bool) {
		r.mu.Lock()
		defer r.mu.Unlock()
		errs[worker] = err
		done := time.Since(began).Seconds() / p.duration.Seconds()
		if p.goal > 0 {
			done = float64(p.crashes(r.report.Counts)) / float64(p.goal)
		}
		if r.Progress != nil {
			r.Progress(overall(done))
		}
		story := Story{p.kinds[told%len(p.kinds)], seeds.Uint64()}
		told++
		return story, (done < 1 || told == 1) && len(r.report.Failures) < max(r.Failures, 1) && ctx.Err() == nil && errors.Join(errs...) == nil
	}
	var workers sync.WaitGroup
	for worker := range p.workers {
		workers.Go(func() {
			for story, more := next(worker, nil); more; {
				story, more = next(worker, r.tell(ctx, story))
			}
		})
	}
	workers.Wait()
	return errors.Join(errs...)
}

// tell runs one story, and adds its outcome to the report.
func (r *run) tell(ctx context.Context, story Story) error {
	t := newTale(ctx, r, story)
	err := t.run()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.add(t.counts)
	r.report.Skipped = slices.Compact(slices.Sorted(slices.Values(append(r.report.Skipped, t.skipped...))))
	failure, failed := errors.AsType[*Failure](err)
	switch {
	case ctx.Err() != nil:
		return nil // whatever went wrong may be the interruption's doing
	case failed:
		failure.Story = story
		r.report.Failures = append(r.report.Failures, *failure)
		return nil
	case err != nil:
		return fmt.Errorf("story %s: %w", story, err)
	}
	return nil
}
