// Package cluster harms a replicated group again and again, and checks that it
// keeps all that it acknowledged and never shows what it later takes back.
//
// A run is made of stories, several at a time. A story founds a group of three
// real processes, and goes through rounds. In a round, clients work while faults
// strike; then all is healed, the group must become whole again, and what the
// clients saw is checked. The choice of faults comes from the story's seed.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/cairn/cairn/tools/crashtest"
)

// MostGroups bounds Options.Groups, since each group takes a part of 127.0.0.0/8.
const MostGroups = 100

// Options says what to test, and for how long.
type Options struct {
	Seed uint64
	// The run goes on until it has seen so many Failovers or, where that is 0, for Duration.
	Failovers int64
	Duration  time.Duration
	// Failures is how many stories may fail before the run ends.
	Failures int
	// Replay, unless zero, is the one story to run.
	Replay crashtest.Story
	// Groups is how many stories are told side by side.
	Groups int
	// NodeTimeout is after how long the nodes do without one that is silent.
	NodeTimeout time.Duration
	// Patience is how long a group may take to do what it must, such as to become whole.
	Patience time.Duration

	// Cairn is the program to start, unless Server gives a redis-server and its directives, to be run with Sentinel.
	Cairn, Server string
	// Dir is where the scratch directory is made; empty for the system's place for such.
	Dir string
	// Progress hears after each round how much of the run is done, from 0 to 1.
	Progress func(done float64)
}

// run is the state that the stories of one run share.
type run struct {
	Options
	scratch string
	began   time.Time
	canFill bool

	mu     sync.Mutex
	seeds  *rand.Rand
	report Report
	err    error
}

// Run runs the test. It ends early, with a report of what was done, when ctx
// ends. An error means that the test could not be run, not that data was lost.
func Run(ctx context.Context, o Options) (*Report, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("cluster mode needs Linux, where every address of 127.0.0.0/8 is loopback; run it in a container or a virtual machine")
	}
	scratch, err := os.MkdirTemp(o.Dir, "cairn-crashtest-")
	if err == nil {
		scratch, err = filepath.Abs(scratch)
	}
	if err != nil {
		return nil, err
	}
	r := &run{Options: o, scratch: scratch, began: time.Now(), seeds: rand.New(rand.NewPCG(o.Seed, 0)), report: newReport(o)}
	if err := tryMount(filepath.Join(scratch, "trial")); err != nil {
		r.report.FillsLeftOut = err.Error()
	}
	r.canFill = r.report.FillsLeftOut == ""
	r.tellAll(ctx)
	_ = os.Remove(scratch) // which fails if a story has left evidence in it
	r.report.conclude(time.Since(r.began), ctx.Err() != nil)
	return &r.report, r.err
}

func (r *run) isReplay() bool { return r.Replay != crashtest.Story{} }

func (r *run) tellAll(ctx context.Context) {
	if r.isReplay() {
		r.report.Seed = r.Replay.Seed
		r.tell(ctx, r.Replay, 1)
		return
	}
	var workers sync.WaitGroup
	for worker := range r.Groups {
		workers.Go(func() {
			for r.goesOn(ctx) {
				r.tell(ctx, r.nextStory(), 1+worker)
			}
		})
	}
	workers.Wait()
}

func (r *run) nextStory() crashtest.Story {
	r.mu.Lock()
	defer r.mu.Unlock()
	return crashtest.Story{Kind: crashtest.Cluster, Seed: r.seeds.Uint64()}
}

// goesOn reports whether another round should begin.
func (r *run) goesOn(ctx context.Context) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	done := time.Since(r.began).Seconds() / r.Duration.Seconds()
	if r.Failovers > 0 {
		done = float64(r.report.Failovers) / float64(r.Failovers)
	}
	if r.isReplay() {
		done = float64(r.report.Rounds) / roundsPerStory
	}
	r.Progress(min(done, 1))
	return (done < 1 || r.report.Failovers == 0) && len(r.report.Failures) < r.Failures && r.err == nil && ctx.Err() == nil
}

func (r *run) count(round tally) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.add(round)
}

// tell runs one story, and adds its outcome to the report.
func (r *run) tell(ctx context.Context, name crashtest.Story, subnet int) {
	err := newStory(r, name).tell(ctx, subnet)
	r.mu.Lock()
	defer r.mu.Unlock()
	switch failure, failed := errors.AsType[*crashtest.Failure](err); {
	case failed && r.report.Rounds > 0:
		r.report.Failures = append(r.report.Failures, *failure)
	case failed:
		// No group has worked yet, so the fault is more likely in the command or the machine than in a promise.
		r.err = cmp.Or(r.err, fmt.Errorf("story %s, whose logs are in %s: %w", name, failure.Evidence, err))
	case err != nil:
		r.err = cmp.Or(r.err, fmt.Errorf("story %s: %w", name, err))
	}
}
