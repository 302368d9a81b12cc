package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/tools/crashtest"
)

type crashtestCommand struct {
	Mode     string          `enum:"both,simulated,real,cluster" default:"both" help:"What to crash: a simulated disk, a real process, both in turn, or a replicated group (${enum})."`
	Server   string          `placeholder:"COMMAND" help:"Kill this Redis-compatible server instead of Cairn. The shell command gets --bind, --port and --dir appended, unless it has {port} and {dir} in it. In cluster mode it is a redis-server and its directives, and is run with Sentinel."`
	Duration time.Duration   `default:"30s" help:"How long to test."`
	Points   int64           `placeholder:"N" help:"Simulate this many crashes, however long it takes."`
	Kills    int64           `placeholder:"N" help:"Kill the server this many times, however long it takes."`
	Failures int             `default:"1" help:"Stop after this many failures."`
	Fsync    []aof.Policy    `placeholder:"POLICY" help:"Test Cairn under only these of always, everysec and no."`
	Seed     *uint64         `placeholder:"N" help:"Make the same random choices as the run that printed this seed."`
	Replay   crashtest.Story `placeholder:"STORY" help:"Run only the story that a failure names."`
	Dir      string          `placeholder:"DIR" help:"Where to make the scratch directory, and so which disk to use. The default is the one for temporary files."`
	clusterTestFlags
	jsonFlag
}

func (c *crashtestCommand) Validate() error {
	switch {
	case c.Duration <= 0 || c.Points < 0 || c.Kills < 0 || c.Failures < 1:
		return errors.New("--duration, --points, --kills and --failures must be positive")
	case c.inCluster():
		return c.validateCluster()
	case c.clusterTestFlags != clusterTestFlags{}:
		return errors.New("--failovers, --groups, --node-timeout and --patience are for --mode cluster")
	case c.Server != "" && (c.Mode == "simulated" || c.Points > 0 || len(c.Fsync) > 0 || cmp.Or(c.Replay.Kind, crashtest.Killed) != crashtest.Killed):
		return errors.New("another server can only be killed, and takes its fsync policy from its own command")
	case c.Mode == "real" && c.Points > 0 || c.Mode == "simulated" && c.Kills > 0:
		return errors.New("--points is for simulated mode, and --kills for real mode")
	}
	return nil
}

// verdict is what a run of any mode comes to.
type verdict struct {
	report         result
	passed, failed bool
}

func (c *crashtestCommand) Run() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	run := c.runAlone
	if c.inCluster() {
		run = c.runCluster
	}
	const steps = 1000
	bar := newProgressBar("Crashing")
	progress := func(done float64) { bar.set(min(int64(done*steps), steps-1), steps) }
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	v, err := run(ctx, self, progress)
	bar.close()
	if err != nil && !v.failed {
		return fmt.Errorf("%w%w", err, exitStatus(usageStatus)) // the test could not be run, which is not a loss
	}
	if err = errors.Join(err, c.print(v.report)); err != nil || v.passed {
		return err
	}
	return exitStatus(1)
}

func (c *crashtestCommand) seed() uint64 { return *cmp.Or(c.Seed, new(uint64(rand.Uint32()))) }

func (c *crashtestCommand) runAlone(ctx context.Context, self string, progress func(float64)) (verdict, error) {
	debug.SetGCPercent(800) // thousands of short-lived nodes pass through a small heap
	report, err := crashtest.Run(ctx, crashtest.Options{
		Simulated: c.Mode != "real" && c.Server == "", Real: c.Mode != "simulated",
		Seed: c.seed(), Points: c.Points, Kills: c.Kills, Duration: c.Duration, Failures: c.Failures, Replay: c.Replay,
		Cairn: self, Server: c.Server, Policies: c.Fsync, Dir: c.Dir, Progress: progress,
	})
	if report == nil {
		return verdict{}, err
	}
	return verdict{report: report, passed: report.Passed, failed: len(report.Failures) > 0}, err
}
