package keyspace

import (
	"fmt"
	"slices"
	"sync"

	"github.com/cairn/cairn/aof/pipeline"
	"github.com/cairn/cairn/engine/value"
)

// A parcel of keys ends at either limit.
const (
	parcelKeys  = 4096
	parcelBytes = 512 << 10
)

// trustFactor bounds the slots that are reserved, as a multiple of the keys that have arrived.
const trustFactor = 8

// Importer stores distinct keys in any order. It does so on another
// goroutine while its own decodes more, and many at a time so that their cache misses overlap.
type Importer struct {
	space     *Space
	host      ImportHost
	parcels   pipeline.Queue[keyParcel]
	claimedDB int
	claimed   int64

	// These belong to the goroutine that stores.
	hints [MaxHints]Hint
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

// ImportHost is the engine that an Importer fills.
type ImportHost interface {
	sync.Locker
	// NoteImport says, under the lock, that so many keys are about to be stored. It returns their access field.
	NoteImport(keys int) uint32
}

// CheckDB refuses data that names a database which the space does not have. It needs no lock.
func (s *Space) CheckDB(db int) error {
	if db < 0 || db >= len(s.tables) {
		return fmt.Errorf("the data uses database %d, but databases is set to %d", db, len(s.tables))
	}
	return nil
}

// Importer returns an importer, for one goroutine.
func (s *Space) Importer(host ImportHost) *Importer {
	return &Importer{space: s, host: host, reserved: make([]int64, len(s.tables))}
}

// Expect says how many keys a database is claimed to get.
func (im *Importer) Expect(db int, keys int64) { im.claimedDB, im.claimed = db, keys }

// Add takes over an Object and copies everything else. The key is stored, or refused, by Finish at the latest.
func (im *Importer) Add(db int, key []byte, deadline int64, v *value.Value) error {
	p := &im.parcels.Filling
	if db != p.db || len(p.keys) == parcelKeys || int64(len(p.text))+p.objectBytes > parcelBytes {
		if err := im.space.CheckDB(db); err != nil {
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
	im.host.Lock()
	defer im.host.Unlock()
	for db, reserved := range im.reserved {
		if keys := im.space.Table(db).Len(); reserved > 2*keys {
			im.space.Reserve(db, keys) // the claim was false
		}
	}
	clear(im.reserved)
	return nil
}

// Abandon returns once the importer changes the space no more.
func (im *Importer) Abandon() { _ = im.parcels.Wait() } // the caller has a reason of its own to give up

// reserve believes a claim step by step, as the keys that arrive bear it out, so that memory
// follows them. The steps are counted down from the claim, which makes the last one exact and early.
func (im *Importer) reserve(p *keyParcel) {
	im.host.Lock()
	defer im.host.Unlock()
	stored := im.space.Table(p.db).Len()
	arrived := stored + int64(len(p.keys))
	// Reserving moves every stored key, which does not pay for a few more.
	if arrived <= im.reserved[p.db] || p.claimed < arrived+stored {
		return
	}
	keys := p.claimed
	for keys/trustFactor >= arrived {
		keys /= trustFactor
	}
	im.space.Reserve(p.db, keys)
	im.reserved[p.db] = keys
}

func (im *Importer) store(p *keyParcel) error {
	if len(p.keys) > 0 {
		im.reserve(p)
	}
	rest := *p
	for keys := range slices.Chunk(p.keys, MaxHints) {
		if err := im.storeSome(keys, &rest); err != nil {
			return err
		}
	}
	*p = keyParcel{keys: p.keys[:0], text: p.text[:0], objects: p.objects[:0]}
	return nil
}

// storeSome takes the keys' text and objects from the front of rest.
func (im *Importer) storeSome(keys []importedKey, rest *keyParcel) error {
	hints := im.hints[:len(keys)]
	text := rest.text
	for i, k := range keys {
		hints[i].Reset(text[:k.nameSize], im.space.Hash(text[:k.nameSize]))
		text = text[int(k.nameSize)+int(k.bodySize):]
	}
	im.host.Lock()
	defer im.host.Unlock()
	table := im.space.Table(rest.db)
	access := im.host.NoteImport(len(keys))
	table.Warm(hints)
	var entry Entry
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
	im.space.Recount(rest.db)
	return nil
}
