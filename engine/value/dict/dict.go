// Package dict is the hash table behind large sets and hashes.
//
// It is an extendible hash table. A key's hash gives its position. The
// position's top bits pick a slot of the directory, which names a page; the
// next four pick a bucket of that page:
//
//	directory     page headers, 64 bytes each     page data
//	[0 0 1 2] ->  [data, 16 bucket offsets]  ->   |key value key value|key value|...
//
// Entries are packed back to back, without pointers or gaps. The directory and
// the headers are small enough to stay cached, so a lookup waits for memory
// about once. Pages split and merge one at a time and are copied on write.
//
// Keys and values are pack elements. A value that a Dict returns is valid until
// the Dict changes, and a visited key only during its visit. Neither may be
// passed to a method that changes the Dict.
package dict

import (
	"hash/maphash"
	"math/bits"
	"unsafe"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/paged"
)

// Shape is the number of elements in an entry.
type Shape int

// A Dict holds either keys alone, whose values are nil, or keys with values.
const (
	Keys  Shape = 1
	Pairs Shape = 2
)

// positionBits keeps a cursor below 2^53, so that JavaScript clients keep it whole.
const positionBits = 48

// Dict maps keys to values. Reading it changes nothing.
type Dict struct {
	// Each table has a seed of its own. With a common one, copying a table in
	// scan order would pile the keys into one corner of the new table.
	seed      maphash.Seed
	shape     Shape
	prefix    prefix
	directory directory
	pages     paged.Array[page, int, paged.Long]
	spills    paged.Array[spill, int, paged.Long]
	spares    paged.Spares[byte]
	count     int
	allocated int64 // bytes, for pages and spills
	fullest   int   // no page has more entries
}

// New returns an empty table. sample, which may be nil, is a run of entries like those that it will hold.
func New(shape Shape, sample []byte) *Dict {
	d := newWithoutPages(shape, sample)
	d.layOut(1)
	return d
}

func newWithoutPages(shape Shape, sample []byte) *Dict {
	return &Dict{seed: maphash.MakeSeed(), shape: shape, prefix: choosePrefix(sample, shape)}
}

// Len is the number of entries.
func (d *Dict) Len() int { return d.count }

// Size is the heap that the table holds, in bytes.
func (d *Dict) Size() int64 {
	return int64(unsafe.Sizeof(*d)) + d.allocated + d.directory.size() + d.pages.Size() + d.spills.Size()
}

// Clone is Copy, for value.Object.
func (d *Dict) Clone() value.Object { return d.Copy() }

// Copy returns an independent table that shares d's pages until either changes them.
func (d *Dict) Copy() *Dict {
	c := *d
	c.directory = d.directory.share()
	c.pages = d.pages.Clone()
	c.spills = d.spills.Clone()
	c.spares = paged.Spares[byte]{}
	return &c
}

// position spreads keys twice as densely at the start of the range as at its
// end. With an even spread all pages would grow and split in step, and each
// of the allocator's size classes would fill and then stand nearly empty.
func (d *Dict) position(key pack.Element) uint64 {
	h := maphash.Bytes(d.seed, key)
	square, _ := bits.Mul64(h, h)
	return (h - (h-square)/3) >> (64 - positionBits)
}

// slot is where a key is, or would go. It is valid until the table changes.
type slot struct {
	position uint64
	from, to int // the entry's bytes in its page
}

func (s slot) found() bool { return s.from != s.to }

// find looks a stripped key up, and returns its value if it has one.
func (d *Dict) find(key pack.Element) (slot, pack.Element) { return d.findAt(d.position(key), key) }

func (d *Dict) findAt(position uint64, key pack.Element) (slot, pack.Element) {
	p := d.pages.At(d.directory.find(position))
	start, end := p.bounds(p.bucket(position))
	if at := pack.Find(p.data[start:end], key, int(d.shape)); at >= 0 {
		from := start + at
		to := from + len(key)
		if d.shape == Keys {
			return slot{position, from, to}, nil
		}
		val, _ := pack.Next(p.data[to:])
		return slot{position, from, to + len(val)}, val
	}
	if d.spills.Len > 0 {
		return d.findSpilled(p, position, key)
	}
	return slot{position, end, end}, nil
}

// Get returns a key's value, and whether the key is there.
func (d *Dict) Get(key pack.Element) (pack.Element, bool) {
	var room pack.Buffer
	at, val := d.find(d.prefix.strip(key, &room))
	return val, at.found()
}

// Put adds a key or replaces its value, and reports whether the key is new.
func (d *Dict) Put(key, val pack.Element) bool {
	var room pack.Buffer
	key = d.prefix.strip(key, &room)
	at, _ := d.find(key)
	if at.found() && d.shape == Keys {
		return false
	}
	index := d.directory.find(at.position)
	p := d.write(index, at, key, val)
	if !at.found() {
		d.count++
		p.count++
		d.fullest = max(d.fullest, int(p.count))
	}
	for p.overfull() {
		d.split(index)
		index = d.directory.find(at.position)
		p = d.pages.At(index)
	}
	return !at.found()
}

// write puts an entry in its slot of a page.
func (d *Dict) write(index int, at slot, key, val pack.Element) *page {
	if at.found() && d.spills.Len > 0 {
		d.releaseSpill(d.pages.At(index).data[at.from:])
	}
	var room stub
	if !fitsInline(key, val) {
		key, val = d.spill(&room, at.position, key, val)
	}
	p := d.resize(index, at, len(key)+len(val))
	copy(p.data[at.from:], key)
	copy(p.data[at.from+len(key):], val)
	return p
}

// Delete removes a key, and reports whether it was there.
func (d *Dict) Delete(key pack.Element) bool {
	var room pack.Buffer
	at, _ := d.find(d.prefix.strip(key, &room))
	if !at.found() {
		return false
	}
	index := d.directory.find(at.position)
	d.releaseSpill(d.pages.At(index).data[at.from:])
	d.resize(index, at, 0).count--
	d.count--
	for d.merge(index) {
		index = d.directory.find(at.position)
	}
	return true
}
