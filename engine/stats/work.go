package stats

import (
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/engine/spec"
)

// Work is a command's time and reply so far, of which parts may be made outside the lock after its handler has returned.
type Work struct {
	// Charge is set before any later part begins, and owns its names.
	Charge Charge

	flags spec.Flag
	// command has the call's own arguments until it is shortened.
	command    LoggedCommand
	shortened  bool
	took       time.Duration
	replyBytes atomic.Int64
	// A command has one entry in a log, however many parts it has.
	asSlow, asLargeReply entryID
}

// entryID names a command's entry in one log, if it has one.
type entryID struct {
	id       int64
	isLogged bool
}

// NewWork describes a run of a command that has the flags. It borrows the command's arguments.
func NewWork(flags spec.Flag, command LoggedCommand) *Work {
	return &Work{flags: flags, command: command}
}

// Keep copies as much of the arguments as the logs show, so that the work can outlast them.
func (r *Recorder) Keep(w *Work) {
	if !w.shortened {
		settings := r.settings.Get()
		w.command.Args = Shorten(w.command.Args, settings.SlowlogMaxArgs, int(settings.SlowlogMaxArgLen))
		w.shortened = true
	}
}

// reaches reports whether a cost is enough for a log. A negative threshold switches that off.
func reaches(cost, threshold int64) bool { return threshold >= 0 && cost >= threshold }

func (r *Recorder) enter(log *CommandLog, w *Work, entry *entryID, cost, threshold, maxLen int64) {
	switch {
	case entry.isLogged:
		log.Update(entry.id, cost)
	case reaches(cost, threshold) && w.flags&spec.SkipSlowlog == 0:
		r.Keep(w)
		*entry = entryID{log.Add(w.command, cost), true}
		log.Trim(int(maxLen))
	}
}

// AddWork tells SLOWLOG and LATENCY of more time.
func (r *Recorder) AddWork(w *Work, took time.Duration) {
	settings := r.settings.Get()
	w.took += took
	r.enter(&r.Slowlog, w, &w.asSlow, w.took.Microseconds(), settings.SlowlogSlowerThan, settings.SlowlogMaxLen)
	if w.flags&spec.Fast != 0 {
		r.RecordSpike("fast-command", w.took)
	} else {
		r.RecordSpike("command", w.took)
	}
}

// IsLarge reports whether a request or a reply of these sizes belongs in its log.
func (r *Recorder) IsLarge(requestBytes, replyBytes int64) bool {
	settings := r.settings.Get()
	return reaches(requestBytes, settings.LargeRequestBytes) || reaches(replyBytes, settings.LargeReplyBytes)
}

// AddRequest tells COMMANDLOG the size of the request.
func (r *Recorder) AddRequest(w *Work, bytes int64) {
	settings := r.settings.Get()
	r.enter(&r.LargeRequests, w, new(entryID), bytes, settings.LargeRequestBytes, settings.LargeRequestsMaxLen)
}

// CountReply counts a part of the reply, and reports whether that is worth a call of AddLater or LogReply. It needs no lock.
func (r *Recorder) CountReply(w *Work, bytes int64) bool {
	return reaches(w.replyBytes.Add(bytes), r.settings.Get().LargeReplyBytes) || w.Charge.session != nil
}

// LogReply tells COMMANDLOG the size of the reply so far.
func (r *Recorder) LogReply(w *Work) {
	settings := r.settings.Get()
	r.enter(&r.LargeReplies, w, &w.asLargeReply, w.replyBytes.Load(), settings.LargeReplyBytes, settings.LargeRepliesMaxLen)
}

// AddLater is for a part that another goroutine has done, and whose bytes CountReply has had.
func (r *Recorder) AddLater(w *Work, took time.Duration, replyBytes int64) {
	r.AddWork(w, took)
	if replyBytes > 0 {
		r.LogReply(w)
	}
	w.Charge.Add(took, replyBytes)
}
