package engine

import (
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/stats"
)

// These serve the commands about the server itself, which hold the engine lock.

// Commands is the command table.
func (e *Engine) Commands() *Table { return e.commands }

// Resolve is Table.Resolve under the names that clients use.
func (e *Engine) Resolve(args [][]byte) (*Command, error) {
	return resolve(e.names.find(args[0]), args)
}

// Logger is the server's own log. It needs no lock.
func (e *Engine) Logger() *slog.Logger { return e.logger }

// Time reads the engine's clock. It needs no lock.
func (e *Engine) Time() time.Time { return e.clock() }

// Uptime is the time since New. It needs no lock.
func (e *Engine) Uptime() time.Duration { return e.uptime() }

// Stats are the counters.
func (e *Engine) Stats() *stats.Counters { return &e.stats }

// ResetStats serves CONFIG RESETSTAT.
func (e *Engine) ResetStats() { e.stats = stats.New(len(e.commands.all)) }

// Slowlog is the log of slow commands.
func (e *Engine) Slowlog() *stats.Slowlog { return &e.slowlog }

// Spikes is the latency monitor.
func (e *Engine) Spikes() stats.Spikes { return e.spikes }

// Snapshots is nil until Start.
func (e *Engine) Snapshots() Snapshots { return e.snapshots }

// Log is nil until Start.
func (e *Engine) Log() Log { return e.log }

// UnsavedChanges counts the writes since the cut of the last snapshot.
func (e *Engine) UnsavedChanges() int64 { return e.changes - e.savedChanges }

// Usage sums up the databases.
func (e *Engine) Usage() keyspace.Usage { return e.space.Usage() }

// Client returns the client with an ID, or nil.
func (e *Engine) Client(id int64) *Client { return e.clients[id] }

// ClientCount is the number of connected clients.
func (e *Engine) ClientCount() int { return len(e.clients) }

// Clients lists the connected clients, oldest first.
func (e *Engine) Clients() []*Client {
	return slices.SortedFunc(maps.Values(e.clients), func(a, b *Client) int { return int(a.ID - b.ID) })
}

// maxWalks bounds the walks of one client, as each makes every insertion and deletion dearer until it is read.
const maxWalks = 4

// CanWalkNames reports whether the call may use WalkNames.
func (c *Call) CanWalkNames() bool { return c.Streams() && len(c.Client.walks) < maxWalks }

// WalkNames lists the keys that the selected database has now. The function
// that it returns takes the lock in short slices, so it is for Stream.
func (c *Call) WalkNames() func(visit func(name []byte)) {
	e := c.engine
	walk := c.Keyspace(c.DB()).WalkNames(c.Now)
	c.Client.walks = append(c.Client.walks, walk)
	client := c.Client
	return func(visit func(name []byte)) {
		var names keyspace.Names
		for more := true; more; names.Reset() {
			e.lockEvenIfBusy()
			more = !client.killed && walk.Next(&names)
			if !more {
				client.closeWalk(walk)
			}
			e.unlock()
			for name := range names.All {
				visit(name)
			}
		}
	}
}

func (client *Client) closeWalk(walk *keyspace.NameWalk) {
	if at := slices.Index(client.walks, walk); at >= 0 {
		client.walks = slices.Delete(client.walks, at, at+1)
		walk.Close()
	}
}

// Locked runs work under the engine lock, for a goroutine that has none. The
// call is the server's own, in database db; whatever it changes, it must LogAs.
func (e *Engine) Locked(db int, work func(c *Call)) {
	e.lock()
	defer e.unlock()
	e.asServer(db, work)
}

var ownCommand = Command{Name: "(server)", Flags: spec.Write}

func (e *Engine) asServer(db int, work func(c *Call)) {
	e.internal.DB = db
	keys := e.keysInUse
	args := len(e.argSpace)
	work(e.pushCall(e.internal, &ownCommand, nil))
	e.popCall(keys, args)
	e.internal.out.Buf = nil
	e.endUnit(e.internal)
}
