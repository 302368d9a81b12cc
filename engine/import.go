package engine

import (
	"fmt"
	"slices"

	"github.com/cairn/cairn/aof/pipeline"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/value"
)

// A parcel of keys ends at either limit.
const (
	parcelKeys  = 4096
	parcelBytes = 512 << 10
)

// trustFactor bounds the slots that are reserved, as a multiple of the keys that have arrived.
const trustFactor = 8

// Importer stores distinct keys in any order, before Start. It does so on another
// goroutine while its own decodes more, and many at a time so that their cache misses overlap.
type Importer struct {
	engine    *Engine
	parcels   pipeline.Queue[keyParcel]
	claimedDB int
	claimed   int64

	// These belong to the goroutine that stores.
	hints [keyspace.MaxHints]keyspace.Hint
	// reserved is the number of keys that each database has slots for.
	reserved []int64
}

// keyParcel is keys of one database.
type keyParcel struct {
	db      int
	claimed int64
	keys    []importedKey
	text    []byte // each key's name and packed value
	objects []value.Object
	// objectBytes is the memory of the objects, which nobody counts until they are stored.
	objectBytes int64
}

type importedKey struct {
	deadline           int64
	nameSize, bodySize uint32
	kind               value.Kind
	isObject           bool
}

// Importer returns an importer, for one goroutine.
func (e *Engine) Importer() *Importer {
	return &Importer{engine: e, reserved: make([]int64, len(e.databases))}
}

// Expect says how many keys a database is claimed to get.
func (im *Importer) Expect(db int, keys int64) { im.claimedDB, im.claimed = db, keys }

// Add takes over an Object and copies everything else. The key is stored, or refused, by Finish at the latest.
func (im *Importer) Add(db int, key []byte, deadline int64, v *value.Value) error {
	p := &im.parcels.Filling
	if db != p.db || len(p.keys) == parcelKeys || int64(len(p.text))+p.objectBytes > parcelBytes {
		if err := im.engine.checkDB(db); err != nil {
			return err
		}
		if err := im.parcels.Pass(im.store); err != nil {
			return err
		}
		p.db = db
	}
	if db == im.claimedDB {
		p.claimed = im.claimed
	}
	body := v.Packed
	if v.Object != nil {
		body = nil
		p.objects = append(p.objects, v.Object)
		p.objectBytes += v.Object.Size()
	}
	p.text = append(append(p.text, key...), body...)
	p.keys = append(p.keys, importedKey{deadline, uint32(len(key)), uint32(len(body)), v.Kind, v.Object != nil})
	return nil
}

// Finish stores the keys that are left.
func (im *Importer) Finish() error {
	if err := im.parcels.Finish(im.store); err != nil {
		return err
	}
	e := im.engine
	e.lock()
	defer e.unlock()
	for db, reserved := range im.reserved {
		if keys := e.space.Table(db).Len(); reserved > 2*keys {
			e.space.Reserve(db, keys) // the claim was false
		}
	}
	clear(im.reserved)
	return nil
}

// Abandon returns once the importer changes the engine no more.
func (im *Importer) Abandon() { _ = im.parcels.Wait() } // the caller has a reason of its own to give up

// reserve believes a claim step by step, as the keys that arrive bear it out, so that memory
// follows them. The steps are counted down from the claim, which makes the last one exact and early.
func (im *Importer) reserve(p *keyParcel) {
	e := im.engine
	e.lock()
	defer e.unlock()
	stored := e.space.Table(p.db).Len()
	arrived := stored + int64(len(p.keys))
	// Reserving moves every stored key, which does not pay for a few more.
	if arrived <= im.reserved[p.db] || p.claimed < arrived+stored {
		return
	}
	keys := p.claimed
	for keys/trustFactor >= arrived {
		keys /= trustFactor
	}
	e.space.Reserve(p.db, keys)
	im.reserved[p.db] = keys
}

func (im *Importer) store(p *keyParcel) error {
	if len(p.keys) > 0 {
		im.reserve(p)
	}
	rest := *p
	for keys := range slices.Chunk(p.keys, keyspace.MaxHints) {
		if err := im.storeSome(keys, &rest); err != nil {
			return err
		}
	}
	*p = keyParcel{keys: p.keys[:0], text: p.text[:0], objects: p.objects[:0]}
	return nil
}

// storeSome takes the keys' text and objects from the front of rest.
func (im *Importer) storeSome(keys []importedKey, rest *keyParcel) error {
	e := im.engine
	hints := im.hints[:len(keys)]
	text := rest.text
	for i, k := range keys {
		hints[i].Reset(text[:k.nameSize], e.space.Hash(text[:k.nameSize]))
		text = text[int(k.nameSize)+int(k.bodySize):]
	}
	e.lock()
	defer e.unlock()
	table := e.space.Table(rest.db)
	access := e.firstAccess()
	table.Warm(hints)
	var entry keyspace.Entry
	for i, k := range keys {
		entry.Name = hints[i].Name
		entry.Hash = hints[i].Hash
		table.Find(&entry, nil)
		if entry.Exists() {
			return fmt.Errorf("key %.200q in database %d: it comes twice", entry.Name, rest.db)
		}
		body := rest.text[k.nameSize:]
		entry.Value.Kind = k.kind
		entry.Deadline = k.deadline
		entry.Access = access
		rest.text = body[k.bodySize:]
		if k.isObject {
			entry.Value.Object = rest.objects[0]
			rest.objects = rest.objects[1:]
		} else {
			entry.Value.Packed = body[:k.bodySize]
		}
		table.Put(&entry)
	}
	e.space.Recount(rest.db)
	e.countLoaded(int64(len(keys)))
	return nil
}
