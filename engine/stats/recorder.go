package stats

import (
	"time"

	"github.com/cairn/cairn/engine/clock"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/spec"
)

// Two readings of the clock cost half as much as a GET, so a command that cannot be slow is not timed for
// SLOWLOG. That is a Fast or Quick one with a short request, for as long as it meets only small values, or looks
// up small elements, and tells nobody. Its stopwatch starts the moment that it meets more: see Start.
//
// The statistics need the times of such commands too, and take a sample: once one has run exactlyTimed
// times, one run in sampleEvery.
const (
	exactlyTimed = 1 << 12
	sampleEvery  = 61
	// BriefBytes is the longest word or value that a brief command may meet, and briefArgs its most words.
	BriefBytes = 8 << 10
	briefArgs  = 16
	// Below this slowlog threshold even a brief command can be slow.
	briefTime = time.Millisecond
	// Neither the request nor the reply of a brief command has this many bytes.
	briefTraffic = 1 << 20
)

// Field is one line of INFO.
type Field struct{ Name, Value string }

// Recorder is the statistics of one server, and decides which commands are timed for them.
type Recorder struct {
	Counters
	Slowlog, LargeRequests, LargeReplies CommandLog
	Spikes                               Spikes
	// Hotkeys is nil if there is no session, active or ended.
	Hotkeys *Hotkeys

	// timesAll says that even brief commands are of interest.
	timesAll bool
	settings *config.Live
	clock    *clock.Clock
	last     reading
}

// reading is when the last timed command of this section ended, or zero. The
// command right after it starts its stopwatch from there, and so saves a reading.
type reading struct {
	at time.Duration
	// processed is the count of commands at that time.
	processed int64
}

// Stopwatch times one run of a command. The zero Stopwatch has not been started.
type Stopwatch struct {
	started time.Duration
	// weight is the number of runs that this one stands for in the statistics, which may be none.
	weight int64
}

// Runs reports whether the stopwatch has been started.
func (w *Stopwatch) Runs() bool { return w.started != 0 }

// NewRecorder returns zeroed statistics for so many commands.
func NewRecorder(commands int, settings *config.Live, clock *clock.Clock) Recorder {
	r := Recorder{Counters: New(commands), Spikes: Spikes{}, settings: settings, clock: clock}
	r.Reconfigure()
	return r
}

// Reconfigure follows a change of the settings. It has every command timed, and so measured, if a brief one could enter a log or HOTKEYS is on.
func (r *Recorder) Reconfigure() {
	settings := r.settings.Get()
	r.Slowlog.Trim(int(settings.SlowlogMaxLen))
	r.LargeRequests.Trim(int(settings.LargeRequestsMaxLen))
	r.LargeReplies.Trim(int(settings.LargeRepliesMaxLen))
	r.timesAll = r.briefMayBeSlow() || r.IsLarge(briefTraffic-1, briefTraffic-1) || r.Hotkeys.IsActive()
}

// Reset zeroes the counters, as CONFIG RESETSTAT does.
func (r *Recorder) Reset() { r.Counters = New(len(r.Commands)) }

// Begin starts the stopwatch if the command is not a quick one or is part of the sample, and reports whether it did.
func (r *Recorder) Begin(w *Stopwatch, id int, flags spec.Flag) bool {
	switch calls := r.Commands[id].Calls; {
	case flags&(spec.Fast|spec.Quick) == 0 || calls < exactlyTimed || r.timesAll:
		w.weight = 1
	case calls%sampleEvery == 0:
		w.weight = sampleEvery
	default:
		return false
	}
	r.Interrupt()
	w.started = r.clock.Uptime()
	return true
}

func (r *Recorder) briefMayBeSlow() bool {
	// A negative threshold, which switches the log off, wraps round to a very high one.
	return uint64(r.settings.Get().SlowlogSlowerThan) < uint64(briefTime/time.Microsecond)
}

// IsBrief reports whether a request is too short to be the cause of a slow run.
func IsBrief(args [][]byte) bool {
	if len(args) > briefArgs {
		return false
	}
	for _, arg := range args[1:] {
		if len(arg) > BriefBytes {
			return false
		}
	}
	return true
}

// Start starts a stopwatch that Begin did not. inScript says that other work may lie between this command and the last.
func (r *Recorder) Start(w *Stopwatch, inScript bool) {
	if r.last.at != 0 && r.last.processed == r.Processed && !inScript {
		w.started = r.last.at
	} else {
		w.started = r.clock.Uptime()
	}
}

// Interrupt must come between two commands if anything long does, so that the second is not charged for it.
func (r *Recorder) Interrupt() { r.last.at = 0 }

// End stops a stopwatch that runs. A command that is not finished, since it blocks, is left out of the statistics.
func (r *Recorder) End(w *Stopwatch, id int, finished bool) (took time.Duration) {
	ended := r.clock.Uptime()
	took = ended - w.started
	r.last = reading{ended, r.Processed}
	if w.weight > 0 && finished {
		r.Commands[id].Record(took, w.weight)
	}
	return took
}

// MayBeSlow reports whether a run that took so long is worth showing to SLOWLOG and LATENCY. It needs no lock.
func (r *Recorder) MayBeSlow(took time.Duration) bool { return IsLong(took) || r.briefMayBeSlow() }

// IsLong reports whether a run took more than a brief command can.
func IsLong(took time.Duration) bool { return took >= briefTime }

// RecordSpike tells the latency monitor of an event, if that took long enough.
func (r *Recorder) RecordSpike(event string, took time.Duration) {
	if limit := r.settings.Get().LatencyMonitorThreshold; limit > 0 && took.Milliseconds() >= limit {
		r.Spikes.Add(event, Spike{Time: r.clock.Ms / 1000, Millis: took.Milliseconds()})
	}
}

// CountCall counts a command that has had its reply.
func (r *Recorder) CountCall(id int) {
	r.Commands[id].Calls++
	r.Processed++
}

// Sample follows the rates and the peak of memory, and ends a HOTKEYS session that is due. It is part of a tick.
func (r *Recorder) Sample(usedMemory int64) {
	now := r.clock.Uptime()
	r.stopHotkeysIfDue(now)
	r.OpsRate.Sample(now, r.Processed)
	r.InRate.Sample(now, r.BytesIn)
	r.OutRate.Sample(now, r.BytesOut)
	r.PeakMemory = max(r.PeakMemory, usedMemory)
}
