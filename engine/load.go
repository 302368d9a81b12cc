package engine

import (
	"errors"

	"github.com/cairn/cairn/engine/journal"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
)

// Data that does not come from commands: a snapshot or an RDB file before Start, and another engine's afterwards.

// briefLoad is how many keys or logged elements load in less time than a client would mind waiting.
const briefLoad = 20_000

// Opened is closed at Start, or once it is clear that loading will take a
// while. Until then it is kinder to let clients wait than to tell them LOADING.
func (e *Engine) Opened() <-chan struct{} { return e.lifecycle.opened }

func (e *Engine) open() { e.lifecycle.opening.Do(func() { close(e.lifecycle.opened) }) }

func (e *Engine) countLoaded(items int64) {
	e.lifecycle.loaded += items
	if e.lifecycle.loaded > briefLoad {
		e.open()
	}
}

// Loader prepares to load a snapshot with about so many keys in each database,
// of which there may not be more than the engine has. The engine must be empty.
func (e *Engine) Loader(keysPerDB []int64) *keyspace.Loader {
	e.Lock()
	defer e.Unlock()
	for _, keys := range keysPerDB {
		e.countLoaded(keys)
	}
	return e.space.Loader(keysPerDB, e.evictor.First(), e.Interject)
}

// Importer stores distinct keys that come in any order, before Start.
func (e *Engine) Importer() *keyspace.Importer { return e.space.Importer((*host)(e)) }

func (h *host) NoteImport(keys int) uint32 {
	(*Engine)(h).countLoaded(int64(keys))
	return h.evictor.First()
}

// Import stores a key, before Start. It takes over an Object and copies everything else.
func (e *Engine) Import(db int, key []byte, deadline int64, v *value.Value) error {
	if err := e.space.CheckDB(db); err != nil {
		return err
	}
	e.Locked(db, func(c *ServerCall) {
		c.Replace(c.Peek(db, key), *v, deadline, "")
		e.countLoaded(1)
	})
	return nil
}

// LoadLibrary defines a function library, before Start.
func (e *Engine) LoadLibrary(source []byte) (err error) {
	e.Locked(0, func(c *ServerCall) {
		c.Source = spec.FromOwnLog
		err = e.commands.LoadLibrary(c, source)
		e.cuts.savedChanges = e.cuts.changes
	})
	return err
}

// Reread recovers a second engine from the disk, as a restart would. It needs no lock.
func (e *Engine) Reread() (*Engine, error) {
	if e.disk.reread == nil {
		return nil, errors.New("this server has no files from which to read its data again")
	}
	return e.disk.reread(e.Config())
}

// The rest need the lock.

// RereadAll is Reread with all that has been logged. It waits for the disk.
func (e *Engine) RereadAll() (*Engine, error) {
	if e.Journal.IsOpen() {
		return nil, errors.New("the data cannot be read again in the middle of a transaction or a script that has written")
	}
	e.endSection()
	if !e.Journal.Sync(e.Journal.Appended()) {
		return nil, journal.ErrLost
	}
	return e.Reread()
}

// TakeKeys takes the keys of an engine that has the same data, and so tells nobody.
func (e *Engine) TakeKeys(same *Engine) { e.space.TakeOver(same.space) }

// ReplaceData takes the keys and libraries of another engine, and tells all who have an interest in the old ones.
// isSaved says that the other's data is a published snapshot, on which the next one can build.
func (e *Engine) ReplaceData(other *Engine, isSaved bool) {
	databases := e.Config().Databases
	e.asServer(0, func(c *ServerCall) {
		// No record has this flush, so no snapshot would ever come after it.
		lastFlush := e.cuts.lastFlush
		c.Flush(0, databases)
		e.cuts.lastFlush = lastFlush
		if isSaved {
			e.space.Succeed(other.space)
		} else {
			e.space.TakeOver(other.space)
		}
		for db := range databases {
			e.Watches.SpoilReplaced(db, -1, (*watchedKeys)(&c.Call))
		}
		other.Locked(0, func(from *ServerCall) { e.commands.TakeLibraries(c, from) })
	})
	if isSaved {
		e.cuts.savedChanges = e.cuts.changes
	}
}

// DropKeys frees the keys for others that are about to take their place. That is no write.
func (e *Engine) DropKeys() {
	e.asServer(0, func(c *ServerCall) {
		for db := range e.Config().Databases {
			e.Watches.SpoilReplaced(db, -1, (*watchedKeys)(&c.Call))
			e.space.Flush(db)
		}
	})
}

// SetVacated says whether the data has left memory for a full sync. Clients get LOADING meanwhile.
func (e *Engine) SetVacated(vacated bool) { e.health.Vacated.Store(vacated) }
