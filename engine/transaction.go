package engine

import (
	"slices"

	"github.com/cairn/cairn/engine/keyspace"
)

// TransactionCommands are the rows of MULTI and its kin. They are here because
// they are part of dispatch.
var TransactionCommands = []Command{
	{
		Name: "MULTI", Arity: 1, Group: TransactionsGroup, Flags: controlsTransaction | NoData, Run: multi,
		Since: "1.2.0", Summary: "Starts queueing commands for a transaction.",
	},
	{
		Name: "EXEC", Arity: 1, Group: TransactionsGroup, Flags: NoScript | Loading | Stale | SkipSlowlog | Immediate, Run: exec,
		Since: "1.2.0", Summary: "Runs the queued commands as one atomic unit.",
	},
	{
		Name: "DISCARD", Arity: 1, Group: TransactionsGroup, Flags: controlsTransaction | NoData, Run: discard,
		Since: "2.0.0", Summary: "Drops the queued commands.",
	},
	{
		Name: "WATCH", Arity: -2, Group: TransactionsGroup, Flags: controlsTransaction, Keys: KeysFrom(1, -1, 1, RO), Run: watch,
		Since: "2.2.0", Syntax: "key [key ...]", Summary: "Makes the next EXEC fail if any of the keys changes first.",
	},
	{
		Name: "UNWATCH", Arity: 1, Group: TransactionsGroup, Flags: controlsTransaction&^Immediate | NoData, Run: unwatch,
		Since: "2.2.0", Summary: "Stops watching all keys.",
	},
}

const controlsTransaction = NoScript | Loading | Stale | Fast | AllowBusy | Immediate

// transaction is a client's MULTI and WATCH state.
type transaction struct {
	open bool
	// doomed says that a command was refused instead of queued; spoiled, that a watched key changed.
	doomed, spoiled bool
	// any has the flags that some queued command has, and notAll those that some lacks.
	any, notAll Flag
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

type watchedKey struct {
	client *Client
	db     int
	name   string
	// expired says that the key was past its deadline already, so that its removal is no change.
	expired bool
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
	t.any, t.notAll = t.any|cmd.Flags, t.notAll|^cmd.Flags
}

// Queued returns the number of commands in the client's open transaction, or -1, and their size.
func (client *Client) Queued() (commands, bytes int) {
	if !client.transaction.open {
		return -1, 0
	}
	return len(client.transaction.queued), client.transaction.bytes
}

// Watching returns the number of keys that the client watches, and whether one has changed.
func (client *Client) Watching() (keys int, spoiled bool) {
	return len(client.transaction.watches), client.transaction.spoiled
}

// WatchedKeys counts the keys that any client watches.
func (e *Engine) WatchedKeys() (keys int) {
	for i := range e.databases {
		keys += len(e.databases[i].watchers)
	}
	return keys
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
		return Error("ERR MULTI calls can not be nested")
	}
	c.Client.transaction.open = true
	c.Out.OK()
	return nil
}

func discard(c *Call) error {
	if !c.Client.transaction.open {
		return Error("ERR DISCARD without MULTI")
	}
	c.Client.endTransaction()
	c.Out.OK()
	return nil
}

func exec(c *Call) error {
	e, client, t := c.engine, c.Client, &c.Client.transaction
	if !t.open {
		return Error("ERR EXEC without MULTI")
	}
	defer client.endTransaction()
	switch {
	case t.doomed:
		return Error("EXECABORT Transaction discarded because of previous errors.")
	case t.spoiled || slices.ContainsFunc(t.watches, c.expiredSinceWatch):
		c.Out.NullArray()
		return nil
	}
	client.unwatch()
	c.Out.Array(len(t.queued))
	for _, queued := range t.queued {
		err := e.authorize(client, queued.cmd, queued.args, InTransaction)
		if err == nil && e.link != nil && queued.cmd.Is(Write) {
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

func (c *Call) expiredSinceWatch(w *watchedKey) bool {
	k := c.lookUp(w.db, []byte(w.name))
	c.Done(k)
	return !w.expired && keyspace.IsPast(k.Deadline, c.Now)
}

func watch(c *Call) error {
	t, db := &c.Client.transaction, &c.engine.databases[c.DB()]
	if t.open {
		return Error("ERR WATCH inside MULTI is not allowed")
	}
	if db.watchers == nil {
		db.watchers = map[string][]*watchedKey{}
	}
	isOwn := func(w *watchedKey) bool { return w.client == c.Client }
	for _, name := range c.Args[1:] {
		if t.spoiled || slices.ContainsFunc(db.watchers[string(name)], isOwn) {
			continue
		}
		k := c.lookUp(c.DB(), name)
		w := &watchedKey{c.Client, c.DB(), string(name), keyspace.IsPast(k.Deadline, c.Now)}
		db.watchers[w.name], t.watches = append(db.watchers[w.name], w), append(t.watches, w)
		t.watchBytes += sizeOfName(w.name)
		c.Done(k)
	}
	c.Out.OK()
	return nil
}

func unwatch(c *Call) error {
	c.Client.unwatch()
	c.Client.transaction.spoiled = false
	c.Out.OK()
	return nil
}

func (client *Client) unwatch() {
	client.transaction.watchBytes = 0
	for _, w := range client.transaction.watches {
		watchers := client.engine.databases[w.db].watchers
		if rest := slices.DeleteFunc(watchers[w.name], func(other *watchedKey) bool { return other == w }); len(rest) > 0 {
			watchers[w.name] = rest
		} else {
			delete(watchers, w.name)
		}
	}
	client.transaction.watches = nil
}

func (db *database) spoilWatches(k *Key) {
	for _, w := range db.watchers[string(k.Name)] {
		if w.expired && !k.Exists() {
			w.expired = false
		} else {
			w.client.transaction.spoiled = true
		}
	}
}

// spoilReplacedWatches is for a database whose keys are about to give way to
// those of database incoming, or to none if that is negative.
func (c *Call) spoilReplacedWatches(watched, incoming int) {
	for name, watches := range c.engine.databases[watched].watchers {
		old, next := c.lookUp(watched, []byte(name)), new(Key)
		if incoming >= 0 {
			next = c.lookUp(incoming, []byte(name))
		}
		stale := keyspace.IsPast(next.Deadline, c.Now)
		for _, w := range watches {
			if old.Exists() && !w.expired || next.Exists() && !stale {
				w.client.transaction.spoiled = true
			}
			w.expired = stale
		}
		c.Done(next)
		c.Done(old)
	}
}
