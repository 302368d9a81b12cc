package stats

import (
	"math/rand/v2"
	"syscall"
	"time"
)

// Hotkeys is one session of HOTKEYS. It counts only the commands that name keys.
type Hotkeys struct {
	// ByTime weighs keys in nanoseconds, and ByBytes in bytes of requests and replies. Either may be nil.
	ByTime, ByBytes *Top
	// Shown is how many keys of each are asked for.
	Shown int
	// SampleRatio is the number of commands of which one, at random, is charged to its keys.
	SampleRatio int64
	// Limit is when the session ends by itself, or zero.
	Limit time.Duration

	// Time and Bytes are those of all commands, and SampledBytes of the sample.
	Time                time.Duration
	Bytes, SampledBytes int64
	StartedMs           int64

	isActive       bool
	started, ended Usage
}

// Usage is a reading of the clock and of the processor time of the whole process, or the difference of two.
type Usage struct{ Elapsed, User, System time.Duration }

// CPUTime returns the processor time of the process so far.
func CPUTime() (user, system time.Duration) {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for other arguments.
	return time.Duration(usage.Utime.Nano()), time.Duration(usage.Stime.Nano())
}

func (r *Recorder) usage() Usage {
	user, system := CPUTime()
	return Usage{r.clock.Uptime(), user, system}
}

// IsActive reports whether there is a session, and it has not ended.
func (h *Hotkeys) IsActive() bool { return h != nil && h.isActive }

// StartHotkeys begins a session, in place of the last.
func (r *Recorder) StartHotkeys(h *Hotkeys) {
	h.isActive = true
	h.StartedMs = r.clock.Ms
	h.started = r.usage()
	r.Hotkeys = h
	r.Reconfigure()
}

// StopHotkeys ends the active session, and keeps its results.
func (r *Recorder) StopHotkeys() {
	r.Hotkeys.isActive = false
	r.Hotkeys.ended = r.usage()
	r.Reconfigure()
}

func (r *Recorder) stopHotkeysIfDue(now time.Duration) {
	if h := r.Hotkeys; h.IsActive() && h.Limit > 0 && now-h.started.Elapsed >= h.Limit {
		r.StopHotkeys()
	}
}

// HotkeysUsage is what the session has lasted, and the process has used meanwhile.
func (r *Recorder) HotkeysUsage() Usage {
	h := r.Hotkeys
	end := h.ended
	if h.isActive {
		end = r.usage()
	}
	return Usage{end.Elapsed - h.started.Elapsed, end.User - h.started.User, end.System - h.started.System}
}

// Charge is the keys that share the cost of one command.
type Charge struct {
	session *Hotkeys
	// names is empty if the command is not in the sample.
	names [][]byte
}

// NewCharge returns a charge without keys, and whether it should be given the command's.
func (h *Hotkeys) NewCharge() (_ Charge, isSampled bool) {
	return Charge{session: h}, h.SampleRatio == 1 || rand.Int64N(h.SampleRatio) == 0
}

// For returns the charge with keys.
func (c Charge) For(names [][]byte) Charge { return Charge{c.session, names} }

// Add shares a cost out, unless the session is over or there was none.
func (c Charge) Add(took time.Duration, bytes int64) {
	h := c.session
	if !h.IsActive() {
		return
	}
	h.Time += took
	h.Bytes += bytes
	if len(c.names) > 0 {
		h.SampledBytes += bytes
	}
	for _, name := range c.names {
		if h.ByTime != nil {
			h.ByTime.Add(name, int64(took)/int64(len(c.names)))
		}
		if h.ByBytes != nil {
			h.ByBytes.Add(name, bytes/int64(len(c.names)))
		}
	}
}
