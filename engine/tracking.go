package engine

import (
	"maps"
	"slices"

	"github.com/cairn/cairn/engine/glob"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
)

// Tracking is a client's CLIENT TRACKING state.
type Tracking struct {
	On, Broadcast, OptIn, OptOut, NoLoop bool
	// Caching is set by CLIENT CACHING, for the next command or transaction.
	Caching bool
	// Redirect is the ID of the client that gets the messages, or 0.
	Redirect       int64
	BrokenRedirect bool
	// Prefixes are sorted, once they are a client's.
	Prefixes []string
	// prefixBytes is the memory that the prefixes take.
	prefixBytes int64
}

// KeyReader is what tracking asks of a user.
type KeyReader interface {
	// MayRead reports whether one of the user's patterns lets it read a key.
	MayRead(key string) bool
}

// tracking is who must be told when which keys change. Databases are not told apart.
type tracking struct {
	clients int
	// readers has IDs, so that a client can leave without a search. items counts them all.
	readers  map[string]map[int64]struct{}
	items    int
	prefixes glob.Affixes[broadcast]
	// changed has the prefixes with changed keys, and hasBroadcasts says that there are any.
	changed       []*broadcast
	hasBroadcasts bool
}

// broadcast is the clients of one prefix, and the keys changed in this hold of the lock.
type broadcast struct {
	clients []*Client
	// changedBy has each key's writer, or nil if there were several.
	changedBy map[string]*Client
}

// StartTracking switches tracking on or changes its options. Prefixes are added to those that the client has.
func (client *Client) StartTracking(options Tracking) {
	t := &client.engine.tracking
	if !client.Tracking.On {
		t.clients++
	}
	if t.readers == nil {
		t.readers = map[string]map[int64]struct{}{}
	}
	added := slices.Sorted(slices.Values(options.Prefixes))
	if options.Broadcast && len(added) == 0 {
		added = []string{""}
	}
	options.On = true
	options.Prefixes = client.Tracking.Prefixes
	options.prefixBytes = client.Tracking.prefixBytes
	for _, prefix := range added {
		at, has := slices.BinarySearch(options.Prefixes, prefix)
		if has {
			continue
		}
		b := t.prefixes.Ensure(prefix, "")
		b.clients = append(b.clients, client)
		options.Prefixes = slices.Insert(options.Prefixes, at, prefix)
		options.prefixBytes += sizeOfName(prefix)
	}
	client.Tracking = options
}

// StopTracking switches tracking off.
func (client *Client) StopTracking() {
	t := &client.engine.tracking
	if !client.Tracking.On {
		return
	}
	for _, prefix := range client.Tracking.Prefixes {
		b := t.prefixes.Get(prefix, "")
		b.clients = without(b.clients, client)
		if len(b.clients) == 0 {
			t.prefixes.Delete(prefix, "")
		}
	}
	client.Tracking = (Tracking{})
	if t.clients == 1 {
		*t = tracking{}
	} else {
		t.clients--
	}
}

// TrackingTotals are for INFO.
func (e *Engine) TrackingTotals() (clients, keys, items, prefixes int) {
	return e.tracking.clients, len(e.tracking.readers), e.tracking.items, e.tracking.prefixes.Len()
}

func (t *Tracking) endCommand(client *Client) {
	if t.Caching && !client.transaction.open && client.LastCommand.top().Name != "CLIENT" {
		t.Caching = false
	}
}

func (e *Engine) rememberReads(c *Call) {
	options := &c.Client.Tracking
	t := &e.tracking
	if options.Broadcast || options.OptIn && !options.Caching || options.OptOut && options.Caching ||
		c.Command.Group == spec.ScriptingGroup {
		return
	}
	e.keyArgs, _ = c.Command.AppendKeys(e.keyArgs[:0], c.Args)
	for _, key := range e.keyArgs {
		readers := t.readers[string(c.Args[key.Index])]
		if readers == nil {
			readers = map[int64]struct{}{}
			t.readers[string(c.Args[key.Index])] = readers
		}
		t.items -= len(readers)
		readers[c.Client.ID] = struct{}{}
		t.items += len(readers)
	}
	e.limitTrackedKeys(len(e.keyArgs))
}

// limitTrackedKeys invalidates up to most keys while there are more than tracking-table-max-keys.
func (e *Engine) limitTrackedKeys(most int) {
	limit := int(e.settings.TrackingTableMaxKeys)
	if limit == 0 || len(e.tracking.readers) <= limit {
		return
	}
	for name := range e.tracking.readers {
		e.tellReaders(name, nil)
		if len(e.tracking.readers) <= limit || most <= 1 {
			return
		}
		most--
	}
}

func (c *Call) invalidate(name []byte) {
	t := &c.engine.tracking
	writer := c.Client
	if c.expiring {
		writer = nil
	}
	t.prefixes.Each(name, func(b *broadcast) {
		if b.changedBy == nil {
			b.changedBy = map[string]*Client{}
			t.changed = append(t.changed, b)
			t.hasBroadcasts = true
		}
		if earlier, changed := b.changedBy[string(name)]; !changed {
			b.changedBy[string(name)] = writer
		} else if earlier != writer && earlier != nil {
			b.changedBy[string(name)] = nil
		}
	})
	if t.readers[string(name)] != nil {
		c.engine.tellReaders(string(name), writer)
	}
}

func (e *Engine) tellReaders(name string, writer *Client) {
	e.mayTakeLong()
	readers := e.tracking.readers[name]
	delete(e.tracking.readers, name)
	e.tracking.items -= len(readers)
	for id := range readers {
		client := e.clients[id]
		if client != nil && client.Tracking.On && !client.Tracking.Broadcast && (client != writer || !client.Tracking.NoLoop) {
			client.sendInvalidation([]string{name})
		}
	}
}

func (e *Engine) broadcastInvalidations() {
	changed := e.tracking.changed
	e.tracking.changed = nil
	e.tracking.hasBroadcasts = false
	for _, b := range changed {
		all := slices.Sorted(maps.Keys(b.changedBy))
		for _, client := range b.clients {
			names := all
			if client.Tracking.NoLoop {
				names = slices.DeleteFunc(slices.Clone(all), func(name string) bool { return b.changedBy[name] == client })
			}
			names = client.readable(names)
			if len(names) > 0 {
				client.sendInvalidation(names)
			}
		}
		b.changedBy = nil
	}
}

func (c *Call) invalidateAll() {
	e := c.engine
	if e.tracking.clients == 0 {
		return
	}
	for _, client := range e.clients {
		if client.Tracking.On {
			client.InvalidateCache()
		}
	}
	e.tracking.readers = map[string]map[int64]struct{}{}
	e.tracking.items = 0
}

// InvalidateCache tells a tracking client to forget every key.
func (client *Client) InvalidateCache() { client.sendInvalidation(nil) }

// readable returns those of the keys that the client's user may read now.
func (client *Client) readable(names []string) []string {
	user := client.User
	if user == nil || user.Unrestricted() {
		return names
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !user.MayRead(name) })
}

// sendInvalidation names keys that have changed; nil stands for all.
func (client *Client) sendInvalidation(names []string) {
	target := client
	redirect := client.Tracking.Redirect
	if redirect != 0 {
		target = client.engine.clients[redirect]
	}
	if target == nil {
		client.Tracking.BrokenRedirect = true
		if client.RESP3() {
			client.Send(func(w *resp.Writer) {
				w.Push(2)
				w.BulkString("tracking-redir-broken")
				w.Int(redirect)
			})
		}
		return
	}
	if !target.RESP3() && (redirect == 0 || !target.IsSubscriber()) {
		return
	}
	// The client may have lost the right to a key that it has cached, or have redirected to another user. The name
	// must then stay secret, but silence would leave the cache stale, so the whole cache goes.
	if len(client.readable(names)) < len(names) || target != client && len(target.readable(names)) < len(names) {
		names = nil
	}
	target.Send(func(w *resp.Writer) {
		if w.RESP3 {
			w.Push(2)
			w.BulkString("invalidate")
		} else {
			w.Push(3)
			w.BulkString("message")
			w.BulkString("__redis__:invalidate")
		}
		if names == nil {
			w.Null()
		} else {
			w.Strings(names...)
		}
	})
}
