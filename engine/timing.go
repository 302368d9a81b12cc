package engine

import (
	"time"

	"github.com/cairn/cairn/engine/stats"
)

// Two readings of the clock cost about as much as a GET. So once a brief
// command has run exactlyTimed times, only one run in sampleEvery is timed.
const (
	exactlyTimed = 1 << 12
	sampleEvery  = 61
	// A request above briefArgs words, or whose last is above briefBytes, is not taken as brief.
	briefArgs  = 16
	briefBytes = 64 << 10
	// Below this slowlog threshold, in microseconds, even a brief command can be slow.
	briefMicros = 1000
)

// timingWeight returns how many calls this one's duration stands for, or 0 not to time it.
func (e *Engine) timingWeight(c *Call) int64 {
	calls := e.stats.Commands[c.Command.id].Calls
	switch {
	case c.Client.replays:
		return 0
	case !c.Command.Is(Fast|Quick) || calls < exactlyTimed || uint64(e.settings.SlowlogSlowerThan) < briefMicros ||
		len(c.Args) > briefArgs || len(c.Args[len(c.Args)-1]) > briefBytes:
		return 1
	case calls%sampleEvery == 0:
		return sampleEvery
	}
	return 0
}

func (e *Engine) recordDuration(c *Call, took time.Duration, weight int64) {
	settings := e.settings
	if took >= time.Millisecond && !c.nested && !e.busy {
		// The rest of the round must see the time that has passed.
		e.now = e.clock().UnixMilli()
	}
	e.stats.Commands[c.Command.id].Record(took, weight)
	if limit := settings.SlowlogSlowerThan; limit >= 0 && took.Microseconds() >= limit && !c.Command.Is(SkipSlowlog) {
		entry := stats.SlowCommand{Time: c.Now / 1000, Took: took, Args: c.Args, Address: c.Client.Address, ClientName: c.Client.Name}
		e.slowlog.Add(entry, settings.SlowlogMaxArgs, int(settings.SlowlogMaxArgLen))
		e.slowlog.Trim(int(settings.SlowlogMaxLen))
	}
	if c.Command.Is(Fast) {
		e.recordSpike("fast-command", took)
	} else {
		e.recordSpike("command", took)
	}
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
	e.stats.CountError(errorText(err))
}
