package stats

import (
	"time"

	"github.com/cairn/cairn/engine/spec"
)

// Work is a command's time so far, of which parts may be spent outside the lock after its handler has returned.
type Work struct {
	flags spec.Flag
	// entry has the call's own arguments until it is shortened.
	entry             SlowCommand
	shortened, logged bool
}

// NewWork describes a run of a command that has the flags. It borrows the entry's arguments.
func NewWork(flags spec.Flag, entry SlowCommand) *Work { return &Work{flags: flags, entry: entry} }

// Keep copies as much of the arguments as SLOWLOG shows, so that the work can outlast them.
func (r *Recorder) Keep(w *Work) {
	if !w.shortened {
		settings := r.settings.Get()
		w.entry.Args = Shorten(w.entry.Args, settings.SlowlogMaxArgs, int(settings.SlowlogMaxArgLen))
		w.shortened = true
	}
}

// AddWork tells SLOWLOG and LATENCY of more time. A command has one entry, however many parts it has.
func (r *Recorder) AddWork(w *Work, took time.Duration) {
	settings := r.settings.Get()
	w.entry.Took += took
	switch limit := settings.SlowlogSlowerThan; {
	case w.logged:
		r.Slowlog.Update(w.entry)
	case limit >= 0 && w.entry.Took.Microseconds() >= limit && w.flags&spec.SkipSlowlog == 0:
		r.Keep(w)
		w.entry.ID = r.Slowlog.Add(w.entry)
		w.logged = true
		r.Slowlog.Trim(int(settings.SlowlogMaxLen))
	}
	if w.flags&spec.Fast != 0 {
		r.RecordSpike("fast-command", w.entry.Took)
	} else {
		r.RecordSpike("command", w.entry.Took)
	}
}
