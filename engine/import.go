package engine

import (
	"fmt"

	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/value"
)

// importBytes ends a batch of long keys or values early.
const importBytes = 256 << 10

// Importer stores distinct keys in any order, before Start. It gathers them in
// batches, so that their cache misses overlap.
type Importer struct {
	engine *Engine
	db     int
	hints  []keyspace.Hint
	keys   []importedKey
	text   []byte // backs the names and the packed values
}

type importedKey struct {
	value    value.Value
	deadline int64
}

// Importer returns an importer, for one goroutine.
func (e *Engine) Importer() *Importer { return &Importer{engine: e} }

// Reserve makes room for so many keys in a database, unless it has some already.
func (im *Importer) Reserve(db int, keys int64) {
	if e := im.engine; e.checkDB(db) == nil {
		e.lock()
		defer e.unlock()
		e.space.Reserve(db, keys)
	}
}

// Add takes over an Object and copies everything else. The key is stored by the next Flush at the latest.
func (im *Importer) Add(db int, key []byte, deadline int64, v *value.Value) error {
	if db != im.db || len(im.keys) == keyspace.MaxHints || len(im.text) > importBytes {
		if err := im.Flush(); err != nil {
			return err
		}
		if err := im.engine.checkDB(db); err != nil {
			return err
		}
		im.db = db
	}
	kept := value.Value{Kind: v.Kind, Object: v.Object}
	if v.Object == nil {
		kept.Packed = im.keep(v.Packed)
	}
	im.hints = append(im.hints, keyspace.Hint{Name: im.keep(key), Hash: im.engine.space.Hash(key)})
	im.keys = append(im.keys, importedKey{kept, deadline})
	return nil
}

func (im *Importer) keep(text []byte) []byte {
	im.text = append(im.text, text...)
	return im.text[len(im.text)-len(text):]
}

// Flush stores the keys that have been added.
func (im *Importer) Flush() error {
	e := im.engine
	e.lock()
	defer e.unlock()
	table, access := e.space.Table(im.db), e.firstAccess()
	table.Warm(im.hints)
	var entry keyspace.Entry
	for i := range im.keys {
		entry.Name, entry.Hash = im.hints[i].Name, im.hints[i].Hash
		if table.Find(&entry, nil); entry.Exists() {
			return fmt.Errorf("key %.200q in database %d: it comes twice", entry.Name, im.db)
		}
		entry.Value, entry.Deadline, entry.Access = im.keys[i].value, im.keys[i].deadline, access
		table.Put(&entry)
	}
	e.space.Recount(im.db)
	e.countLoaded(int64(len(im.keys)))
	im.hints, im.keys, im.text = im.hints[:0], im.keys[:0], im.text[:0]
	return nil
}
