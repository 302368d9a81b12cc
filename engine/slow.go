package engine

import (
	"time"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/stats"
	"github.com/cairn/cairn/engine/value"
)

// work is a command's time so far, of which parts may be spent outside the lock after its handler has returned.
type work struct {
	cmd *Command
	// entry has the call's own arguments until it is shortened.
	entry             stats.SlowCommand
	shortened, logged bool
}

func (c *Call) newWork() *work {
	entry := stats.SlowCommand{Time: c.Now / 1000, Args: c.Args, Address: c.Client.Address, ClientName: c.Client.Name}
	return &work{cmd: c.Command, entry: entry}
}

func (e *Engine) shorten(w *work) {
	if !w.shortened {
		w.entry.Args = stats.Shorten(w.entry.Args, e.settings.SlowlogMaxArgs, int(e.settings.SlowlogMaxArgLen))
		w.shortened = true
	}
}

// addWork tells SLOWLOG and LATENCY of more time. A command has one entry, however many parts it has.
func (e *Engine) addWork(w *work, took time.Duration) {
	w.entry.Took += took
	switch limit := e.settings.SlowlogSlowerThan; {
	case w.logged:
		e.slowlog.Update(w.entry)
	case limit >= 0 && w.entry.Took.Microseconds() >= limit && !w.cmd.Is(spec.SkipSlowlog):
		e.shorten(w)
		w.entry.ID = e.slowlog.Add(w.entry)
		w.logged = true
		e.slowlog.Trim(int(e.settings.SlowlogMaxLen))
	}
	if w.cmd.Is(spec.Fast) {
		e.recordSpike("fast-command", w.entry.Took)
	} else {
		e.recordSpike("command", w.entry.Took)
	}
}

// goesOnLater returns the function with which another goroutine, not holding the lock, adds to the call's time.
func (c *Call) goesOnLater() func(took time.Duration) {
	e := c.engine
	c.mayTakeLong()
	if c.later == nil {
		c.later = c.newWork()
		e.shorten(c.later)
	}
	w := c.later
	return func(took time.Duration) {
		if took < briefTime/2 && !timesEverything(e.Config()) {
			// That is not worth a wait for the lock.
			return
		}
		e.lockEvenIfBusy()
		defer e.unlock()
		e.addWork(w, took)
	}
}

// timedStream makes the time that produce takes on another goroutine count as the call's, but for its waits for the client.
func (c *Call) timedStream(produce func(*resp.Writer)) func(*resp.Writer) {
	if c.Command.Is(spec.Admin) {
		// A full sync is no command's work.
		return produce
	}
	add := c.goesOnLater()
	return func(w *resp.Writer) {
		var took time.Duration
		flush := w.Flush
		resumed := time.Now()
		// flush does not return if the client has left.
		defer func() { add(took) }()
		w.Flush = func(data []byte) []byte {
			took += time.Since(resumed)
			data = flush(data)
			resumed = time.Now()
			return data
		}
		produce(w)
		took += time.Since(resumed)
	}
}

// timedDraft is timedStream for the making of a draft.
func (c *Call) timedDraft(derive func() (value.Value, bool)) func() (value.Value, bool) {
	add := c.goesOnLater()
	return func() (value.Value, bool) {
		started := time.Now()
		result, made := derive()
		add(time.Since(started))
		return result, made
	}
}
