// Package intern numbers the texts that come up often, such as the pattern of many keys' names,
// so that a record can hold a number in place of the text.
//
// A table belongs to the process and never forgets a text, so any goroutine may use a number at any time,
// with no lock and no count of its users. That is affordable because a table is small. One that is
// full takes no more texts, and those are then stored as they are. Numbers never leave the process.
package intern

import (
	"hash/maphash"
	"sync"
	"sync/atomic"
)

const (
	// MaxNumberSize is the length of the longest Entry.Number.
	MaxNumberSize = 2

	maxEntries = 4096
	// maxBytes bounds the texts of one table.
	maxBytes = 256 << 10
	// Numbers below oneByte take one byte.
	oneByte = 128

	slotCount  = 2 * maxEntries
	tallyCount = 1024
	// A tally is 16 bits of a text's hash above its count.
	countMask = 1<<16 - 1
)

// Entry is a text that has a number. It never changes.
type Entry[T any] struct {
	Text []byte
	// Number is what Table.At reads.
	Number []byte
	// Parsed is what the table's owner has made of the text.
	Parsed T
}

// Table is texts with their numbers. The zero Table is empty and ready.
type Table[T any] struct {
	// entries is written before the slot through which a number becomes known.
	entries [maxEntries]*Entry[T]
	// slots is an open hash table.
	slots [slotCount]atomic.Pointer[Entry[T]]
	// tallies count the requests for texts that have no number. A count may be lost in a race, which only delays its text.
	tallies [tallyCount]atomic.Uint32
	count   atomic.Uint32

	adding sync.Mutex
	bytes  int
}

var seed = maphash.MakeSeed()

// At returns the entry whose number is at the start of b.
func (t *Table[T]) At(b []byte) *Entry[T] {
	number := int(b[0])
	if number >= oneByte {
		number = (number-oneByte)<<8 | int(b[1])
	}
	return t.entries[number%maxEntries]
}

// Find returns the text's entry, or nil until the text has been asked for often enough. parse gets a text that it may keep.
func (t *Table[T]) Find(text []byte, parse func(text []byte) T) *Entry[T] {
	hash := maphash.Bytes(seed, text)
	if _, found := t.probe(hash, text); found != nil {
		return found
	}
	if !t.isFrequent(hash) {
		return nil
	}
	return t.add(hash, text, parse)
}

// probe returns the text's entry, or else the empty slot where it would go.
func (t *Table[T]) probe(hash uint64, text []byte) (*atomic.Pointer[Entry[T]], *Entry[T]) {
	for ; ; hash++ {
		slot := &t.slots[hash%slotCount]
		if e := slot.Load(); e == nil || string(e.Text) == string(text) {
			return slot, e
		}
	}
}

// isFrequent counts a request. Texts that share a tally wear each other's counts down, so one wins only if it
// outnumbers the rest. The more texts have won, the higher the count must be: the first numbers are the cheap ones.
func (t *Table[T]) isFrequent(hash uint64) bool {
	tally := &t.tallies[hash>>32%tallyCount]
	own := uint32(hash>>48) << 16
	counted := tally.Load()
	if counted&^countMask != own && counted&countMask > 0 {
		tally.Store(counted - 1)
		return false
	}
	requests := counted&countMask + 1
	if requests < patience*(1+t.count.Load()/oneByte) {
		tally.Store(own | requests)
		return false
	}
	tally.Store(0)
	return true
}

func (t *Table[T]) add(hash uint64, text []byte, parse func(text []byte) T) *Entry[T] {
	t.adding.Lock()
	defer t.adding.Unlock()
	slot, found := t.probe(hash, text)
	number := t.count.Load()
	if found != nil || number == maxEntries || t.bytes+len(text) > maxBytes {
		return found
	}
	e := &Entry[T]{Text: append([]byte(nil), text...), Number: []byte{byte(number)}}
	if number >= oneByte {
		e.Number = []byte{oneByte + byte(number>>8), byte(number)}
	}
	e.Parsed = parse(e.Text)
	t.entries[number] = e
	t.bytes += len(text)
	t.count.Add(1)
	slot.Store(e)
	return e
}
