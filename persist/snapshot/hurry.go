package snapshot

import (
	"io"

	"github.com/cockroachdb/pebble/v2"

	"github.com/cairn/cairn/aof/pipeline"
)

// A snapshot in a hurry takes three goroutines: one walks and sorts, one builds
// and compresses blocks, and one writes them. They pass parcels of about this size.
const parcelSize = 512 << 10

// entryParcel is entries on their way into a table.
type entryParcel struct {
	entries []parcelEntry
	text    []byte // each entry's key and value
}

type parcelEntry struct {
	keySize, valueSize int
	kind               pebble.InternalKeyKind
}

func (t *table) addLater(key []byte, kind pebble.InternalKeyKind, value []byte) error {
	p := &t.parcels.Filling
	p.entries = append(p.entries, parcelEntry{len(key), len(value), kind})
	p.text = append(append(p.text, key...), value...)
	if len(p.text) < parcelSize {
		return nil
	}
	return t.parcels.Pass(t.addParcel)
}

func (t *table) addParcel(p *entryParcel) error {
	text := p.text
	for _, e := range p.entries {
		if err := t.addNow(text[:e.keySize], e.kind, text[e.keySize:][:e.valueSize]); err != nil {
			return err
		}
		text = text[e.keySize+e.valueSize:]
	}
	p.entries = p.entries[:0]
	p.text = p.text[:0]
	return nil
}

// writeBehind is a buffered writer that writes on another goroutine.
type writeBehind struct {
	to      io.Writer
	parcels pipeline.Queue[[]byte]
}

func (w *writeBehind) Write(data []byte) (int, error) {
	w.parcels.Filling = append(w.parcels.Filling, data...)
	if len(w.parcels.Filling) < parcelSize {
		return len(data), nil
	}
	return len(data), w.parcels.Pass(w.write)
}

func (w *writeBehind) Flush() error { return w.parcels.Finish(w.write) }

func (w *writeBehind) write(parcel *[]byte) error {
	_, err := w.to.Write(*parcel)
	*parcel = (*parcel)[:0]
	return err
}
