package engine

import (
	"slices"

	"github.com/cairn/cairn/engine/spec"
)

// TransactionCommands are the rows of MULTI and its kin. They are here because
// they are part of dispatch.
var TransactionCommands = []Command{
	{
		Name: "MULTI", Arity: 1, Group: spec.TransactionsGroup, Flags: controlsTransaction | spec.NoData, Run: multi,
		Since: "1.2.0", Summary: "Starts queueing commands for a transaction.",
	},
	{
		Name: "EXEC", Arity: 1, Group: spec.TransactionsGroup, Flags: spec.NoScript | spec.Loading | spec.Stale | spec.SkipSlowlog | spec.Immediate, Run: exec,
		Since: "1.2.0", Summary: "Runs the queued commands as one atomic unit.",
	},
	{
		Name: "DISCARD", Arity: 1, Group: spec.TransactionsGroup, Flags: controlsTransaction | spec.NoData, Run: discard,
		Since: "2.0.0", Summary: "Drops the queued commands.",
	},
	{
		Name: "WATCH", Arity: -2, Group: spec.TransactionsGroup, Flags: controlsTransaction, Keys: spec.KeysFrom(1, -1, 1, spec.RO), Run: watch,
		Since: "2.2.0", Syntax: "key [key ...]", Summary: "Makes the next EXEC fail if any of the keys changes first.",
	},
	{
		Name: "UNWATCH", Arity: 1, Group: spec.TransactionsGroup, Flags: controlsTransaction&^spec.Immediate | spec.NoData, Run: unwatch,
		Since: "2.2.0", Summary: "Stops watching all keys.",
	},
}

const controlsTransaction = spec.NoScript | spec.Loading | spec.Stale | spec.Fast | spec.AllowBusy | spec.Immediate

// transaction is a client's MULTI and WATCH state.
type transaction struct {
	open bool
	// doomed says that a command was refused instead of queued; spoiled, that a watched key changed.
	doomed, spoiled bool
	// any has the flags that some queued command has, and notAll those that some lacks.
	any, notAll spec.Flag
	queued      []queuedCommand
	// words and text hold the queued commands' arguments.
	words   [][]byte
	text    []byte
	bytes   int
	watches []*watchedKey
	// watchBytes is the memory that the watches take.
	watchBytes int64
}

type queuedCommand struct {
	cmd  *Command
	args [][]byte
}

func (t *transaction) queue(cmd *Command, args [][]byte) {
	if t.doomed || t.spoiled {
		return
	}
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

func (client *Client) endTransaction() {
	client.unwatch()
	t := &client.transaction
	if t.bytes > 4<<10 {
		*t = transaction{}
	} else {
		*t = transaction{queued: t.queued[:0], words: t.words[:0], text: t.text[:0]}
	}
}

func multi(c *Call) error {
	if c.Client.transaction.open {
		return spec.Error("ERR MULTI calls can not be nested")
	}
	c.Client.transaction.open = true
	c.Out.OK()
	return nil
}

func discard(c *Call) error {
	if !c.Client.transaction.open {
		return spec.Error("ERR DISCARD without MULTI")
	}
	c.Client.endTransaction()
	c.Out.OK()
	return nil
}

func exec(c *Call) error {
	e := c.engine
	client := c.Client
	t := &c.Client.transaction
	if !t.open {
		return spec.Error("ERR EXEC without MULTI")
	}
	defer client.endTransaction()
	switch {
	case t.doomed:
		return spec.Error("EXECABORT Transaction discarded because of previous errors.")
	case t.spoiled || slices.ContainsFunc(t.watches, c.expiredSinceWatch):
		c.Out.NullArray()
		return nil
	}
	client.unwatch()
	c.Out.Array(len(t.queued))
	for _, queued := range t.queued {
		err := e.authorize(client, queued.cmd, queued.args, InTransaction)
		if err == nil && e.link != nil && queued.cmd.Is(spec.Write) {
			err = ErrReadOnly // an earlier command of the transaction was REPLICAOF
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
