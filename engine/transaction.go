package engine

import (
	"slices"
	"time"

	"github.com/cairn/cairn/engine/spec"
)

// TransactionCommands are the rows of MULTI and its kin. They are here because
// they are part of dispatch.
var TransactionCommands = []Command{
	{
		Name: "MULTI", Arity: 1, Group: spec.TransactionsGroup, Flags: controlsTransaction | spec.NoData | spec.InFeed, Serve: multi,
		Since: "1.2.0", Summary: "Starts queueing commands for a transaction.",
	},
	{
		Name: "EXEC", Arity: 1, Group: spec.TransactionsGroup, Flags: spec.NoScript | spec.Loading | spec.Stale | spec.SkipSlowlog | spec.Immediate | spec.RunsQueue | spec.InFeed, Serve: exec,
		Since: "1.2.0", Summary: "Runs the queued commands as one atomic unit.",
	},
	{
		Name: "DISCARD", Arity: 1, Group: spec.TransactionsGroup, Flags: controlsTransaction | spec.NoData, Serve: discard,
		Since: "2.0.0", Summary: "Drops the queued commands.",
	},
	{
		Name: "WATCH", Arity: -2, Group: spec.TransactionsGroup, Flags: controlsTransaction, Keys: spec.KeysFrom(1, -1, 1, spec.RO), Serve: watchKeys,
		Since: "2.2.0", Syntax: "key [key ...]", Summary: "Makes the next EXEC fail if any of the keys changes first.",
	},
	{
		Name: "UNWATCH", Arity: 1, Group: spec.TransactionsGroup, Flags: controlsTransaction&^spec.Immediate | spec.NoData, Serve: unwatch,
		Since: "2.2.0", Summary: "Stops watching all keys.",
	},
}

const controlsTransaction = spec.NoScript | spec.Loading | spec.Stale | spec.Fast | spec.AllowBusy | spec.Immediate

// transaction is a client's MULTI state.
type transaction struct {
	open bool
	// doomed says that a command was refused instead of queued.
	doomed bool
	// any has the flags that some queued command has, and notAll those that some lacks.
	any, notAll spec.Flag
	queued      []queuedCommand
	// words and text hold the queued commands' arguments.
	words [][]byte
	text  []byte
	bytes int
	// selection is the argument of the last queued SELECT, or nil.
	selection []byte
}

type queuedCommand struct {
	cmd  *Command
	args [][]byte
}

// queues reports whether a command is to be queued, and not run.
func (t *transaction) queues(cmd *Command) bool { return t.open && !cmd.Is(spec.Immediate) }

// flagsOf gives EXEC the flags of the commands that it would run.
func (t *transaction) flagsOf(cmd *Command) spec.Flag {
	if !t.open || !cmd.Is(spec.RunsQueue) {
		return cmd.Flags
	}
	return (cmd.Flags | t.any) &^ (t.notAll & (spec.Loading | spec.Stale))
}

func (client *Client) queueCommand(cmd *Command, args [][]byte) {
	t := &client.transaction
	if !t.doomed && !client.Watcher.Spoiled {
		t.queue(cmd, args)
	}
	if cmd.fullName == "select" {
		t.selection = slices.Clone(args[1])
	}
	client.Out().Status("QUEUED")
	if int64(t.bytes) > client.engine.Config().QueryBufferLimit {
		client.OverrunInput()
	}
}

func (t *transaction) queue(cmd *Command, args [][]byte) {
	first := len(t.words)
	for _, arg := range args {
		start := len(t.text)
		if len(arg) > cap(t.text)-start {
			// Earlier words keep the old buffer, so growing needs no copy.
			start, t.text = 0, make([]byte, 0, max(len(arg), min(2*cap(t.text), 64<<10), 256))
		}
		t.text = append(t.text, arg...)
		t.words = append(t.words, t.text[start:len(t.text):len(t.text)])
		t.bytes += len(arg) + 24
	}
	t.queued = append(t.queued, queuedCommand{cmd, t.words[first:len(t.words):len(t.words)]})
	t.any = t.any | cmd.Flags
	t.notAll = t.notAll | ^cmd.Flags
}

// Queued returns the number of commands in the client's open transaction, or -1, and their size.
func (client *Client) Queued() (commands, bytes int) {
	if !client.transaction.open {
		return -1, 0
	}
	return len(client.transaction.queued), client.transaction.bytes
}

// QueuedDB is the database in which the client's next command will run: that of the last queued SELECT, or else the selected one.
func (client *Client) QueuedDB() int {
	if t := &client.transaction; t.open && t.selection != nil {
		if db, err := spec.Database(t.selection, client.engine.Config().Databases); err == nil {
			return db
		}
	}
	return client.DB
}

func (client *Client) endTransaction() {
	client.engine.Watches.Reset(&client.Watcher)
	t := &client.transaction
	if t.bytes > 4<<10 {
		*t = transaction{}
	} else {
		*t = transaction{queued: t.queued[:0], words: t.words[:0], text: t.text[:0]}
	}
}

func multi(c *ServerCall) error {
	if c.client.transaction.open {
		return spec.Error("ERR MULTI calls can not be nested")
	}
	c.client.transaction.open = true
	c.Out.OK()
	return nil
}

func discard(c *ServerCall) error {
	if !c.client.transaction.open {
		return spec.Error("ERR DISCARD without MULTI")
	}
	c.client.endTransaction()
	c.Out.OK()
	return nil
}

func exec(c *ServerCall) error {
	e := c.engine
	client := c.client
	t := &c.client.transaction
	if !t.open {
		return spec.Error("ERR EXEC without MULTI")
	}
	defer client.endTransaction()
	switch {
	case t.doomed:
		return spec.Error("EXECABORT Transaction discarded because of previous errors.")
	case client.Watcher.Spoiled || client.Watcher.HasExpired((*watchedKeys)(&c.Call)):
		c.Out.NullArray()
		return nil
	}
	e.Watches.Reset(&client.Watcher)
	c.Out.Array(len(t.queued))
	for _, queued := range t.queued {
		err := e.authorize(client, queued.cmd, queued.args, InTransaction)
		if err == nil && e.Role() == Replica && queued.cmd.Is(spec.Write) {
			err = spec.ErrReadOnly // an earlier command of the transaction was REPLICAOF
		}
		if err != nil {
			e.countRejection(queued.cmd, err)
			c.Out.Error(err.Error())
			continue
		}
		call := e.pushCall(client, queued.cmd, queued.args)
		call.nested = true
		_ = e.run(call) // the error is in the reply
	}
	return nil
}

func watchKeys(c *ServerCall) error {
	if c.client.transaction.open {
		return spec.Error("ERR WATCH inside MULTI is not allowed")
	}
	for _, name := range c.Args[1:] {
		c.engine.Watches.Add(&c.client.Watcher, c.DB(), name, (*watchedKeys)(&c.Call))
	}
	c.Out.OK()
	return nil
}

func unwatch(c *ServerCall) error {
	c.engine.Watches.Reset(&c.client.Watcher)
	c.Out.OK()
	return nil
}

const errUnsettled spec.Error = "ERR MIGRATE cannot send a key that this script or transaction has written, since a crash could still undo the write. " +
	"Migrate it afterwards, or at the end of the transaction"

const errUnsent spec.Error = "TRYAGAIN MIGRATE cannot send a key whose last write has yet to reach the rest of the group"

// Settle makes the writes to some keys safe, for a command that shows them to
// another server. It waits for the disk under the lock, and for timeout at most.
//
// The writes of the running transaction or script are a difficulty: they are one
// record, which cannot be safe before it is finished. If nothing but MIGRATE is left
// to write, the record ends here. A crash then leaves the keys in place, which is
// also what the whole transaction does when the target fails. Otherwise such a key is refused.
func (c *Call) Settle(keys []*Key, timeout time.Duration) error {
	j := &c.engine.Journal
	switch {
	case !c.nested:
		j.EndRecord() // of what has just expired
	case !slices.ContainsFunc(keys, func(k *Key) bool { return j.OpenRecordChanges(k.DB, k.Name, k.Hash) }):
	case c.script == nil && !c.writesFollow():
		c.engine.endRecord(c.client)
	default:
		return errUnsettled
	}
	var seq uint64
	for _, k := range keys {
		seq = max(seq, j.Needs(k.Hash))
	}
	// A group commits only what its members have been sent, and they get whole sections.
	if e := c.engine; e.Config().InGroup() && min(seq, j.Closed()) > j.Appended() {
		if j.IsOpen() || j.Feed.Open() {
			return errUnsent
		}
		e.endSection()
	}
	return j.Settle(min(seq, j.Closed()), timeout)
}

// writesFollow reports whether a later command of the transaction may write, and is no MIGRATE.
func (c *Call) writesFollow() bool {
	queued := c.client.transaction.queued
	running := slices.IndexFunc(queued, func(q queuedCommand) bool { return &q.args[0] == &c.Args[0] })
	return slices.ContainsFunc(queued[running+1:], func(q queuedCommand) bool {
		return q.cmd != c.Command && !q.cmd.Is(spec.PubSub) && c.engine.mayWrite(c.client, q.cmd, q.args)
	})
}
