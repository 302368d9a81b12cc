package engine

import (
	"slices"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/blocking"
	"github.com/cairn/cairn/engine/invariants"
	"github.com/cairn/cairn/engine/offload"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/stats"
	"github.com/cairn/cairn/engine/value"
)

// A long write makes its value, and its effect if it logs one, on another goroutine while its client waits. The
// request then runs again and stores that draft. offload/line.go says how the sources are kept as they are meanwhile.

// maxDrafts is how many a request may make in vain before it does its work under the lock.
const maxDrafts = 3

// Draft is what a long write makes outside the lock.
type Draft = offload.Draft

// Logger is a Call or a Draft.
type Logger interface {
	LogAs(args ...[]byte)
	Replicated() bool
}

// drafting is what a client keeps for its next request, from one run of it to the next.
type drafting struct {
	place offload.Place
	// drafts counts those that were started. isDeferred says that the handler has run, and waits to start one.
	drafts     int
	isDeferred bool
	// work is the one entry for SLOWLOG, to which each run and each task adds its time. It is nil until a task starts.
	work *stats.Work
}

// ShouldOffload reports whether a write that takes so much work should call Offload or OffloadDraft.
func (c *Call) ShouldOffload(elements int) bool {
	client := c.client
	if elements <= LongWrite || !c.CanBlock() || client.wait != nil || client.InputEnded() {
		return false
	}
	return client.task == nil || client.drafting.drafts < maxDrafts && c.freshJob() == nil
}

// OffloadDraft is the last act of a handler that has neither changed nor replied. It has derive
// run on another goroutine, and the command again after that. derive may use
// only the limits and what it owns: copies of arguments, and clones of the named
// keys' values. It reports false to leave the work to the handler.
func (c *Call) OffloadDraft(names [][]byte, derive func(*Draft) bool) {
	e := c.engine
	own := &c.client.drafting
	c.client.dropTask()
	own.isDeferred = !e.offloads.MayStart(&own.place)
	if own.isDeferred {
		c.waits = true
		c.client.waitInLine()
		return
	}
	e.offloads.Leave(&own.place)
	job := e.offloads.Add(c.DB(), c.Limits(), e.Journal.NewEffect(), derive)
	job.IsRepeated = own.drafts > 0
	own.drafts++
	for _, name := range names {
		job.DependOn(name, c.storedValue(name))
	}
	c.startTask(blocking.ForOffload, job, nil)
}

// Offload is OffloadDraft for a write that makes only a value.
func (c *Call) Offload(names [][]byte, derive func() (value.Value, bool)) {
	c.OffloadDraft(names, func(d *Draft) (made bool) {
		d.Value, made = derive()
		return made
	})
}

// Draft returns what OffloadDraft has made for this request, or nil if that is nothing or its sources have changed since.
func (c *Call) Draft() *Draft {
	if job := c.freshJob(); job != nil {
		return job.Draft()
	}
	return nil
}

// Offloaded is Draft for Offload.
func (c *Call) Offloaded() (value.Value, bool) {
	if d := c.Draft(); d != nil {
		return d.Value, true
	}
	return value.Value{}, false
}

// LogDraft is LogAs for all that a draft has logged. The handler must log nothing after it.
func (c *Call) LogDraft(d *Draft) {
	c.logged = true
	if invariants.Enabled && d.Size() > 0 {
		for _, logged := range d.Commands() {
			c.engine.stack.audit.Logs(c.DB(), c.Now, aof.ByClient, logged.Args)
		}
	}
	c.engine.Journal.AddEffect(c.DB(), c.Now, &d.Effect)
}

// KeepArg returns a long argument for derive to own, if possible without a copy.
func (c *Call) KeepArg(index int) []byte { return c.client.Keep(c.Args[index]) }

func (c *Call) freshJob() *offload.Value {
	job, ok := c.client.task.Result().(*offload.Value)
	if !ok || job.IsStale(c.Limits(), &c.engine.Journal, c.storedValue) {
		return nil
	}
	return job
}

func (c *Call) storedValue(name []byte) value.Value {
	k := c.Peek(c.DB(), name)
	c.Done(k)
	return k.Value
}

// hasRun reports whether the handler has run for the client's next request already.
func (client *Client) hasRun() bool { return client.task != nil || client.drafting.isDeferred }

// endRequest follows the answer to a request, or the end of its client.
func (client *Client) endRequest() {
	if client.task != nil || client.drafting != (drafting{}) {
		client.dropTask()
		client.engine.offloads.Leave(&client.drafting.place)
		client.drafting = drafting{}
	}
}

// waitsForDrafts parks a client whose admitted request must wait for those of others, and reports whether it did.
func (e *Engine) waitsForDrafts(client *Client, req *request) bool {
	own := &client.drafting
	if client.InputEnded() || client.IsReplica() || client.transaction.queues(req.cmd) {
		return false
	}
	waits := own.isDeferred && !e.offloads.MayStart(&own.place) || e.isHeld(client, req.cmd, req.args)
	if waits {
		client.waitInLine()
	}
	return waits
}

func (client *Client) waitInLine() {
	client.engine.offloads.Wait(&client.drafting.place)
	client.engine.Gate.Postpone(client.beginWait(blocking.ForOffload))
}

// isHeld reports whether a command may write the source of another client's draft.
func (e *Engine) isHeld(client *Client, cmd *Command, args [][]byte) bool {
	switch {
	case !e.mayWrite(client, cmd, args):
		return false
	case (cmd.Is(spec.RunsQueue) || cmd.Group == spec.ScriptingGroup) && e.offloads.HoldsUnnamed():
		return true
	case cmd.Is(spec.RunsQueue):
		return slices.ContainsFunc(client.transaction.queued, func(q queuedCommand) bool { return e.isHeld(client, q.cmd, q.args) })
	}
	var room [8]spec.KeyArg
	keys, _ := cmd.AppendKeys(room[:0], args)
	return slices.ContainsFunc(keys, func(key spec.KeyArg) bool {
		return key.Flags&spec.RO == 0 && e.offloads.Holds(client.task.Result(), client.DB, args[key.Index])
	})
}
