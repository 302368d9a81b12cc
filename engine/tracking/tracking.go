// Package tracking serves CLIENT TRACKING: it knows which clients may have cached which keys, and tells
// them when those change. Databases are not told apart. The engine lock guards all of it.
package tracking

import (
	"slices"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/glob"
	"github.com/cairn/cairn/engine/memory"
	"github.com/cairn/cairn/engine/resp"
)

// Client is a connection that tracks keys, or that gets another's messages.
type Client interface {
	// Outbox returns the writer for one message that is no reply.
	Outbox() *resp.Writer
	RESP3() bool
	IsSubscriber() bool
	// Readable returns those of the keys that the client's user may read now.
	Readable(names []string) []string
}

// Options are those of CLIENT TRACKING ON.
type Options struct {
	Broadcast, OptIn, OptOut, NoLoop bool
	// Redirect is the ID of the client that gets the messages, or 0.
	Redirect int64
	// Prefixes are sorted, once they are a Tracker's.
	Prefixes []string
}

// Tracker is one client's state. The zero Tracker is off.
type Tracker struct {
	Options
	On bool
	// Caching is set by CLIENT CACHING, for the next command or transaction.
	Caching        bool
	BrokenRedirect bool

	id     int64
	client Client
	bytes  int64
}

// Bytes is the memory that the prefixes take.
func (t *Tracker) Bytes() int64 { return t.bytes }

// WantsReads reports whether the keys that the running command reads are to be remembered.
func (t *Tracker) WantsReads() bool {
	return t.On && !t.Broadcast && (!t.OptIn || t.Caching) && (!t.OptOut || !t.Caching)
}

// Table is who must be told when which keys change.
type Table struct {
	settings *config.Live
	// find returns the client that has an ID, or nil.
	find func(id int64) Client

	trackers map[int64]*Tracker
	// readers has IDs, so that a client can leave without a search. items counts them all.
	readers  map[string]map[int64]struct{}
	items    int
	prefixes glob.Affixes[broadcast]
	// changed has the prefixes whose keys have changed in this section.
	changed []*broadcast
}

// New returns an empty table. find returns the client that has an ID, or nil.
func New(settings *config.Live, find func(id int64) Client) Table {
	return Table{settings: settings, find: find}
}

// InUse reports whether any client tracks keys.
func (table *Table) InUse() bool { return len(table.trackers) > 0 }

// Totals are for INFO.
func (table *Table) Totals() (clients, keys, items, prefixes int) {
	return len(table.trackers), len(table.readers), table.items, table.prefixes.Len()
}

// Start switches a client's tracking on, or changes its options. Prefixes are added to those that it has.
func (table *Table) Start(t *Tracker, id int64, client Client, options Options) {
	if table.trackers == nil {
		table.trackers = map[int64]*Tracker{}
		table.readers = map[string]map[int64]struct{}{}
	}
	table.trackers[id] = t
	added := slices.Sorted(slices.Values(options.Prefixes))
	if options.Broadcast && len(added) == 0 {
		added = []string{""}
	}
	options.Prefixes = t.Prefixes
	*t = Tracker{Options: options, On: true, id: id, client: client, bytes: t.bytes}
	for _, prefix := range added {
		at, has := slices.BinarySearch(t.Prefixes, prefix)
		if has {
			continue
		}
		b := table.prefixes.Ensure(prefix, "")
		b.trackers = append(b.trackers, t)
		t.Prefixes = slices.Insert(t.Prefixes, at, prefix)
		t.bytes += memory.SizeOfName(prefix)
	}
}

// Stop switches a client's tracking off.
func (table *Table) Stop(t *Tracker) {
	if !t.On {
		return
	}
	for _, prefix := range t.Prefixes {
		b := table.prefixes.Get(prefix, "")
		at := slices.Index(b.trackers, t)
		b.trackers = slices.Delete(b.trackers, at, at+1)
		if len(b.trackers) == 0 {
			table.prefixes.Delete(prefix, "")
		}
	}
	delete(table.trackers, t.id)
	*t = Tracker{}
	if !table.InUse() {
		*table = New(table.settings, table.find)
	}
}

// Remember notes that a client has read a key.
func (table *Table) Remember(t *Tracker, name []byte) {
	readers := table.readers[string(name)]
	if readers == nil {
		readers = map[int64]struct{}{}
		table.readers[string(name)] = readers
	}
	table.items -= len(readers)
	readers[t.id] = struct{}{}
	table.items += len(readers)
}

// IsOverfull reports whether more keys are remembered than tracking-table-max-keys allows.
func (table *Table) IsOverfull() bool {
	limit := int(table.settings.Get().TrackingTableMaxKeys)
	return limit > 0 && len(table.readers) > limit
}

// Shrink invalidates up to most keys, for as long as the table is overfull.
func (table *Table) Shrink(most int) {
	for name := range table.readers {
		if most == 0 || !table.IsOverfull() {
			return
		}
		table.TellReaders(name, nil)
		most--
	}
}
