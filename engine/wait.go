package engine

import (
	"time"

	"github.com/cairn/cairn/engine/blocking"
	"github.com/cairn/cairn/engine/clock"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
)

// Wait is why a client runs no commands for now.
type Wait struct {
	kind   blocking.Kind
	client *Client
	// cmd is the command whose reply is owed, if there is one.
	cmd *Command

	// timer is nil if there is no timeout. onTimeout writes the reply when the wait is cut short.
	timer     clock.Timer
	onTimeout func(*resp.Writer)

	// These are for a command that is blocked on keys. bytes is the memory that they take.
	args   [][]byte
	ticket blocking.Ticket
	bytes  int64
}

func (client *Client) beginWait(kind blocking.Kind) *Wait {
	client.wait = &Wait{kind: kind, client: client}
	return client.wait
}

// suspend parks the client in place of a reply. A timeout of zero is none.
func (c *Call) suspend(kind blocking.Kind, timeout time.Duration, onTimeout func(*resp.Writer)) *Wait {
	c.waits = true
	w := c.client.beginWait(kind)
	w.cmd = c.Command
	w.onTimeout = onTimeout
	if timeout > 0 {
		w.timer = c.engine.Clock.AfterFunc(timeout, func() { w.Finish(onTimeout) })
	}
	return w
}

// CanBlock is false inside a transaction, a script or a replay, where a blocking command answers at once.
func (c *Call) CanBlock() bool { return !c.nested && c.Source == spec.FromClient }

// AwaitOutcome parks the client until Finish. The call must be able to block.
func (c *ServerCall) AwaitOutcome() *Wait { return c.suspend(blocking.ForOutcome, 0, nil) }

// AwaitReplicas parks the client until Answer, or until reply is written at the timeout. The call must be able to block.
func (c *ServerCall) AwaitReplicas(timeout time.Duration, reply func(*resp.Writer)) *Wait {
	return c.suspend(blocking.ForReplicas, timeout, reply)
}

// Block is BlockFor keys to have one type.
func (c *Call) Block(keys [][]byte, readyAs value.Type, timeout time.Duration) error {
	return c.BlockFor(len(keys), timeout, func(i int) blocking.Interest { return blocking.Interest{Key: keys[i], Type: readyAs} })
}

// BlockFor parks the client in place of a reply, or replies with a null array if
// it cannot block. When one of its count interests may be met, the command runs again
// from a copy of c.Args as they are now. If it blocks again, it keeps its turn and
// its timeout. The reply to a timeout is a null array; a timeout of zero is none.
func (c *Call) BlockFor(count int, timeout time.Duration, interest func(i int) blocking.Interest) error {
	switch {
	case !c.CanBlock():
		c.Out.NullArray()
		return nil
	case c.client.wait != nil:
		c.waits = true
		return nil
	}
	w := c.suspend(blocking.ForKeys, timeout, (*resp.Writer).NullArray)
	w.args = spec.CloneArgs(c.Args)
	for i := range count {
		c.engine.Blocked.Join(&w.ticket, w, c.DB(), interest(i))
	}
	w.bytes = w.ticket.Bytes()
	for _, arg := range w.args {
		w.bytes += int64(len(arg))
	}
	return nil
}

// Wake has the commands that wait for a key run again after this one. The
// engine does so itself when a key comes, goes or is replaced.
func (c *Call) Wake(k *Key) {
	if blocked := &c.engine.Blocked; blocked.Has(k.DB) {
		blocked.Signal(k.DB, k.Name, k.Type())
	}
}

// WakeForGrowth is Wake for a list that has become longer. It is free unless somebody waits for several elements.
func (c *Call) WakeForGrowth(k *Key) {
	if c.engine.Blocked.AwaitsGrowth(k.DB) {
		c.Wake(k)
	}
}

// WakeTopic is Wake for only those that wait for one topic, whatever the key's type, and demand less than limit.
func (c *Call) WakeTopic(k *Key, topic []byte, limit blocking.Demand) {
	c.engine.Blocked.SignalTopic(k.DB, k.Name, topic, limit)
}

// RetryAt has the commands that wait for a key run again at a time or before,
// although the key has not changed. One that must wait longer asks again.
func (c *Call) RetryAt(name []byte, atMs int64) {
	c.engine.Blocked.SetAlarm((*host)(c.engine), c.DB(), name, atMs)
}

// IsOn reports whether the wait has yet to end.
func (w *Wait) IsOn() bool { return w.client.wait == w }

// Finish is Answer for a goroutine without the lock, unless the wait is over.
func (w *Wait) Finish(reply func(*resp.Writer)) {
	e := w.client.engine
	e.Lock()
	defer e.Unlock()
	if w.IsOn() {
		w.Answer(reply)
	}
}

// Answer ends the wait with the reply that is owed.
func (w *Wait) Answer(reply func(*resp.Writer)) {
	client := w.client
	client.engine.Stats.CountCall(w.cmd.id)
	start := client.BeginReply()
	reply(client.Out())
	client.EndReply(start, true)
	w.end()
}

func (w *Wait) end() {
	client := w.client
	if w.timer != nil {
		w.timer.Stop()
	}
	client.engine.Blocked.Leave(&w.ticket)
	client.wait = nil
	client.LastActive = client.engine.Clock.Ms
	if w.cmd == nil || w.cmd.Is(spec.NoData) {
		// It has been shown no data, so it must not come to wait for the log: in a group that is down, that has no end.
		client.Peer().Wake()
	} else {
		client.Wake()
	}
}

// Release implements blocking.Postponed.
func (w *Wait) Release() {
	if w.IsOn() {
		w.client.wasReleased = true
		w.end()
	}
}

// Retry implements blocking.Waiter.
func (w *Wait) Retry() {
	client := w.client
	e := client.engine
	// The driver may not have seen the disconnection yet, and an element given to a dead client is lost.
	if w.cmd.Is(spec.Write) && !client.Peer().Alive() {
		client.Drop()
		return
	}
	start := client.BeginReply()
	stillWaits := false
	if err := e.authorize(client, w.cmd, w.args, AtTopLevel); err != nil {
		e.reject(client, w.cmd, err)
	} else {
		e.Stats.Interrupt()
		c := e.pushCall(client, w.cmd, w.args)
		c.retried = true
		_ = e.run(c) // the error is in the reply
		stillWaits = c.waits
		e.endRecord(client)
		e.Stats.Interrupt()
	}
	client.EndReply(start, true)
	if !stillWaits {
		w.end()
	} else if client.Out().Mark() > start {
		client.Wake()
	}
}

// Interrupt ends a blocking command, and reports whether there was one. The
// reply is the reason or, if that is empty, the one that a timeout would give.
func (client *Client) Interrupt(reason spec.Error) bool {
	w := client.wait
	switch {
	case w == nil || !w.kind.IsInterruptible():
		return false
	case reason == "":
		w.Answer(w.onTimeout)
	default:
		client.engine.Stats.Commands[w.cmd.id].Failed++
		w.Answer(func(out *resp.Writer) { client.engine.replyError(out, reason) })
	}
	return true
}

// Blocked reports whether the client waits, and whether that wait has a timeout.
func (client *Client) Blocked() (blocked, withTimeout bool) {
	return client.wait != nil, client.wait != nil && client.wait.timer != nil
}
