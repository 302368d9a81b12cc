package dict

import (
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
)

const (
	// WarmBatch is how many keys a Warmer takes.
	WarmBatch = 64
	// cachedBytes is a size below which a table stays in the processor's cache by itself.
	cachedBytes = 256 << 10
)

// Warmer pulls the buckets of several keys into the processor's cache. Looked
// up one by one, each key would wait for memory in turn. Here the waits
// overlap, because each loop of loads is short and free of branches.
type Warmer struct {
	positions [WarmBatch]uint64
	count     int
}

// WorthWarming reports whether d, which may be nil, is too large to stay cached.
func (d *Dict) WorthWarming() bool { return d != nil && d.allocated > cachedBytes }

// Add notes a key of d, and reports whether there is room for another.
func (w *Warmer) Add(d *Dict, key pack.Element) bool {
	var room pack.Buffer
	w.add(d.position(d.prefix.strip(key, &room)))
	return w.count < WarmBatch
}

func (w *Warmer) add(position uint64) {
	w.positions[w.count] = position
	w.count++
}

// Load warms the keys that were added, and forgets them.
func (w *Warmer) Load(d *Dict) {
	var pages [WarmBatch]*page
	var places [2 * WarmBatch]*byte
	positions := w.positions[:w.count]
	for i, position := range positions {
		pages[i] = d.pages.At(d.directory.find(position))
		places[i] = &pages[i].count
	}
	value.Touch(places[:len(positions)])
	n := 0
	for i, position := range positions {
		p := pages[i]
		start, end := p.bounds(p.bucket(position))
		if last := min(end, len(p.data)-1); last >= 0 {
			places[n], places[n+1] = &p.data[min(start, last)], &p.data[last]
			n += 2
		}
	}
	value.Touch(places[:n])
	w.count = 0
}
