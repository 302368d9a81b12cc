package engine

import (
	"time"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/stats"
)

// Two readings of the clock cost half as much as a GET, so a command that cannot be slow is not timed for
// SLOWLOG. That is a Fast or Quick one with a short request, for as long as it meets only small values and
// tells nobody. Its clock starts the moment that it meets more: see mayTakeLong.
//
// The statistics need the times of such commands too, and take a sample: once one has run exactlyTimed
// times, one run in sampleEvery.
const (
	exactlyTimed = 1 << 12
	sampleEvery  = 61
	// A request above briefArgs words is not brief, and nor is one with a word or a value above briefBytes.
	briefArgs  = 16
	briefBytes = 8 << 10
	// Below this slowlog threshold even a brief command can be slow.
	briefTime = time.Millisecond
)

// reading is when the last timed command of this hold of the lock ended, or zero. The
// command right after it starts its clock from there, and so saves a reading.
type reading struct {
	at time.Duration
	// processed is the count of commands at that time.
	processed int64
}

// startTiming starts the clock of a call that needs it from the outset. It returns for how many calls
// the duration stands in the statistics, which may be none.
func (e *Engine) startTiming(c *Call) (weight int64) {
	calls := e.stats.Commands[c.Command.id].Calls
	switch {
	case c.Recovering():
		return 0
	case !c.Command.Is(spec.Fast|spec.Quick) || calls < exactlyTimed || timesEverything(e.settings):
		weight = 1
	case calls%sampleEvery == 0:
		weight = sampleEvery
	default:
		if len(c.Command.Keys) == 0 || !isBrief(c.Args) {
			c.mayTakeLong()
		}
		return 0
	}
	e.forgetReading()
	c.started = e.uptime()
	return weight
}

func timesEverything(settings *config.Config) bool {
	// A negative threshold, which switches the log off, wraps round to a very high one.
	return uint64(settings.SlowlogSlowerThan) < uint64(briefTime/time.Microsecond)
}

func isBrief(args [][]byte) bool {
	if len(args) > briefArgs {
		return false
	}
	for _, arg := range args[1:] {
		if len(arg) > briefBytes {
			return false
		}
	}
	return true
}

// mayTakeLong starts the call's clock, unless it runs. It must come before any work whose size the request does not bound.
func (c *Call) mayTakeLong() {
	if c.started != 0 || c.Recovering() {
		return
	}
	e := c.engine
	// A script's own work lies between its commands.
	if last := e.lastReading; last.at != 0 && last.processed == e.stats.Processed && e.script == nil {
		c.started = last.at
	} else {
		c.started = e.uptime()
	}
}

// mayTakeLong is for the innermost call, if there is one.
func (e *Engine) mayTakeLong() {
	if e.callsInUse > 0 {
		e.calls[e.callsInUse-1].mayTakeLong()
	}
}

// forgetReading must come between two commands if anything long does.
func (e *Engine) forgetReading() { e.lastReading.at = 0 }

// endTiming ends a call whose clock runs.
func (e *Engine) endTiming(c *Call, weight int64) {
	ended := e.uptime()
	took := ended - c.started
	e.lastReading = reading{ended, e.stats.Processed}
	if weight > 0 && !c.blocked {
		e.stats.Commands[c.Command.id].Record(took, weight)
	}
	if took < briefTime && c.later == nil && !timesEverything(e.settings) {
		return
	}
	// Closing the record of a long command is long too.
	e.forgetReading()
	if took >= time.Millisecond && !c.nested && !e.busy {
		// The rest of the round must see the time that has passed.
		e.now = e.clock().UnixMilli()
	}
	if c.blocked && took < briefTime {
		// It is logged when it runs again.
		return
	}
	work := c.later
	if work == nil {
		work = c.newWork()
	}
	e.addWork(work, took)
}

func (e *Engine) recordSpike(event string, took time.Duration) {
	if limit := e.settings.LatencyMonitorThreshold; limit > 0 && took.Milliseconds() >= limit {
		e.spikes.Add(event, stats.Spike{Time: e.now / 1000, Millis: took.Milliseconds()})
	}
}

func (e *Engine) countCall(cmd *Command) {
	e.stats.Commands[cmd.id].Calls++
	e.stats.Processed++
}

func (e *Engine) countFailure(cmd *Command, reply string) {
	e.stats.Commands[cmd.id].Failed++
	e.stats.CountError(reply)
}

func (e *Engine) countRejection(cmd *Command, err error) {
	if cmd != nil {
		e.stats.Commands[cmd.id].Rejected++
	}
	e.stats.CountError(spec.ErrorText(err))
}
