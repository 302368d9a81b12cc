package dict

import (
	"math"

	"github.com/cairn/cairn/engine/value/pack"
)

const (
	// stageBytes is the size at which a Builder starts another buffer.
	stageBytes = 32 << 10
	// fillPercent is the mean load of built pages: what growth by splits gives.
	fillPercent = 70
)

// Builder makes a table from all of its entries at once, several times faster
// than Put: it sizes every page first, and so never moves or splits one.
type Builder struct {
	// Distinct promises that no key comes twice, which spares the check. It outlasts Reset.
	Distinct bool

	table    *Dict
	full     []stage
	open     stage
	bytes    int
	distinct pack.Index
}

// stage holds entries that wait for their pages.
type stage struct {
	entries   []byte
	positions []uint64
}

// Reset starts a new table. sample is as for New.
func (b *Builder) Reset(shape Shape, sample []byte) {
	b.table = newWithoutPages(shape, sample)
	b.full = nil
	b.bytes = 0
	b.open = stage{b.open.entries[:0], b.open.positions[:0]}
}

// Add copies an entry. Finish reports a repeated key.
func (b *Builder) Add(key, val pack.Element) {
	var keyRoom pack.Buffer
	key = b.table.prefix.strip(key, &keyRoom)
	position := b.table.position(key)
	var room stub
	if !fitsInline(key, val) {
		key, val = b.table.spill(&room, position, key, val)
	}
	if len(b.open.entries) > stageBytes-maxInlineEntry {
		b.full = append(b.full, b.open)
		b.open = stage{make([]byte, 0, stageBytes), make([]uint64, 0, len(b.open.positions)*9/8)}
	}
	b.open.entries = append(append(b.open.entries, key...), val...)
	b.open.positions = append(b.open.positions, position)
	b.bytes += len(key) + len(val)
	b.table.count++
}

// Finish returns the table, or false if a key was added twice.
func (b *Builder) Finish() (*Dict, bool) {
	d := b.table
	stages := append(b.full, b.open) // b.full is dropped next.
	b.table = nil
	b.full = nil
	fullPages := max(d.count*100/maxPageEntries, min(b.bytes*100/maxPageBytes, d.count*100/minPageEntries))
	d.layOut(fullPages/fillPercent + 1)
	if !d.measure(stages) {
		return nil, false
	}
	d.allocatePages()
	for _, s := range stages {
		d.fill(s)
	}
	return d, b.Distinct || b.keysAreDistinct(d)
}

// measure counts each page's entries and sets starts[b] to the size of bucket
// b. Only repeated keys can crowd a page beyond what its header can count.
func (d *Dict) measure(stages []stage) bool {
	for _, s := range stages {
		at := 0
		for _, position := range s.positions {
			next := pack.Skip(s.entries, at, int(d.shape))
			p := d.pages.At(d.directory.find(position))
			if p.count == math.MaxUint8-1 || p.starts[buckets] > math.MaxUint16-2*maxInlineEntry {
				return false
			}
			p.count++
			p.starts[p.bucket(position)] += uint16(next - at)
			p.starts[buckets] += uint16(next - at)
			at = next
		}
	}
	return true
}

// allocatePages turns each bucket's size into its end, from where fill works backwards.
func (d *Dict) allocatePages() {
	for index := range d.pages.Len {
		p := d.pages.At(index)
		for b := 1; b < buckets; b++ {
			p.starts[b] += p.starts[b-1]
		}
		p.data = d.allocate(int(p.starts[buckets]))
		d.fullest = max(d.fullest, int(p.count))
	}
}

func (d *Dict) fill(s stage) {
	at := 0
	for _, position := range s.positions {
		next := pack.Skip(s.entries, at, int(d.shape))
		p := d.pages.At(d.directory.find(position))
		start := &p.starts[p.bucket(position)]
		*start -= uint16(next - at)
		copy(p.data[*start:], s.entries[at:next])
		at = next
	}
}

func (b *Builder) keysAreDistinct(d *Dict) bool {
	for index := range d.pages.Len {
		if p := d.pages.At(index); !b.distinct.Build(p.data, int(p.count), int(d.shape)) {
			return false
		}
	}
	// Stubs differ even where their keys do not, so each must be what its key finds.
	for index := range d.spills.Len {
		key, _ := pack.Next(d.spills.At(index).entry)
		place, _ := d.find(key)
		entry := d.pages.At(d.directory.find(place.position)).data[place.from:]
		if !isStub(entry) || stubIndex(entry) != index {
			return false
		}
	}
	return true
}
