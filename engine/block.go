package engine

import (
	"time"

	"github.com/cairn/cairn/engine/clock"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
)

// Wait is why a client runs no commands for now.
type Wait struct {
	client *Client
	timer  clock.Timer
	// throttles says that the wait is for the disk, a snapshot or a draft.
	throttles bool
	// onTimeout writes the reply to a timeout. Without it, the wait has none and cannot be cut short.
	onTimeout func(*resp.Writer)
	// cmd is the command that waits. With places, it runs again when one of them is ready.
	cmd    *Command
	args   [][]byte
	places []*place
	db     int
	// bytes is the memory that args and places take.
	bytes int64
}

type readyKey struct {
	db   int
	name string
}

// CanBlock is false inside a transaction or a script, where a blocking command answers at once.
func (c *Call) CanBlock() bool { return !c.nested && !c.Replaying() }

// Block is BlockFor keys to hold one type.
func (c *Call) Block(keys [][]byte, readyAs value.Type, timeout time.Duration) error {
	return c.BlockFor(len(keys), timeout, func(i int) Interest { return Interest{Key: keys[i], Type: readyAs} })
}

// BlockFor parks the client in place of a reply, or replies with a null array if
// it cannot block. When one of its count interests may be met, the command runs again
// from a copy of c.Args as they are now. If it blocks again, it keeps its turn and
// its timeout. The reply to a timeout is a null array; a timeout of zero is none.
func (c *Call) BlockFor(count int, timeout time.Duration, interest func(i int) Interest) error {
	switch {
	case !c.CanBlock():
		c.Out.NullArray()
		return nil
	case c.Client.wait != nil:
		c.blocked = true
		return nil
	}
	w := c.Suspend(timeout, (*resp.Writer).NullArray)
	w.args, w.db = CloneArgs(c.Args), c.DB()
	for _, arg := range w.args {
		w.bytes += int64(len(arg))
	}
	for i := range count {
		c.engine.databases[w.db].join(w, interest(i))
	}
	return nil
}

// Suspend parks the client in place of a reply, until Finish or the timeout.
// The call must be able to block.
func (c *Call) Suspend(timeout time.Duration, onTimeout func(*resp.Writer)) *Wait {
	w := &Wait{client: c.Client, cmd: c.Command, onTimeout: onTimeout}
	c.Client.wait = w
	c.blocked = true
	if timeout > 0 {
		w.timer = c.engine.afterFunc(timeout, func() { w.Finish(onTimeout) })
	}
	return w
}

// Finish ends the wait with a reply, unless it is over. It takes the engine lock.
func (w *Wait) Finish(reply func(*resp.Writer)) {
	e := w.client.engine
	e.lock()
	defer e.unlock()
	if w.isOn() {
		w.answer(reply)
	}
}

func (w *Wait) answer(reply func(*resp.Writer)) {
	client := w.client
	if w.cmd != nil {
		client.engine.countCall(w.cmd)
		start := client.writer().Mark()
		reply(&client.out)
		client.endReply(start)
	}
	w.end()
}

func (w *Wait) end() {
	e := w.client.engine
	if w.timer != nil {
		w.timer.Stop()
	}
	for _, p := range w.places {
		e.databases[w.db].leave(p)
	}
	w.places = nil
	w.client.wait = nil
	w.client.LastActive = e.now
	w.client.wake()
}

// Unblock serves CLIENT UNBLOCK: it ends a blocking command as a timeout would, or with an error.
func (client *Client) Unblock(withError bool) bool {
	if withError {
		return client.interrupt("UNBLOCKED client unblocked via CLIENT UNBLOCK")
	}
	return client.interrupt("")
}

// interrupt ends a blocking command, if there is one, with an error or else as a timeout would.
func (client *Client) interrupt(reason spec.Error) bool {
	w := client.wait
	switch {
	case w == nil || w.onTimeout == nil:
		return false
	case reason == "":
		w.answer(w.onTimeout)
	default:
		client.engine.countFailure(w.cmd, string(reason))
		w.answer(func(out *resp.Writer) { out.Error(string(reason)) })
	}
	return true
}

// Blocked reports whether the client waits, and whether that wait has a timeout.
func (client *Client) Blocked() (blocked, withTimeout bool) {
	return client.wait != nil, client.wait != nil && client.wait.timer != nil
}

// isOn reports whether the wait has yet to end.
func (w *Wait) isOn() bool { return w.client.wait == w }

func (e *Engine) typeOf(db int, name []byte) value.Type {
	k := Key{}
	k.Name, k.Hash = name, e.space.Hash(name)
	e.space.Table(db).Find(&k.Entry, nil)
	if keyspace.IsPast(k.Deadline, e.now) {
		return value.None
	}
	return k.Type()
}

func (w *Wait) retry() {
	client, e := w.client, w.client.engine
	// The driver may not have seen the disconnection yet, and an element given to a dead client is lost.
	if w.cmd.Is(spec.Write) && !client.peer.Alive() {
		client.Kill()
		return
	}
	start := client.writer().Mark()
	blocked := false
	if err := e.authorize(client, w.cmd, w.args, AtTopLevel); err != nil {
		e.reject(client, w.cmd, err)
	} else {
		call := e.pushCall(client, w.cmd, w.args)
		outer := e.current
		call.retried = true
		e.current = client
		_ = e.run(call) // the error is in the reply
		e.current = outer
		blocked = call.blocked
		e.endRecord(client)
	}
	client.endReply(start)
	if !blocked {
		w.end()
	} else if client.out.Mark() > start {
		client.wake()
	}
}
