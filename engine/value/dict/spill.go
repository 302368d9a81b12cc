package dict

import (
	"encoding/binary"
	"slices"

	"github.com/cairn/cairn/engine/value/pack"
)

// maxInlineEntry keeps a page's offsets within 16 bits and its moves short.
const maxInlineEntry = 512

// spill is an entry too large for a page: its key and value, never changed.
type spill struct {
	entry    []byte
	position uint64
}

// stub stands for a spill in its page, followed by an empty value if the table has values:
//
//	pack.StubTag | position, 8 bytes | index of the spill, 4 bytes | 0
type stub [pack.StubSize + 1]byte

func isStub(entry []byte) bool              { return entry[0] == pack.StubTag }
func stubPosition(entry []byte) uint64      { return binary.LittleEndian.Uint64(entry[1:]) }
func stubIndex(entry []byte) int            { return int(binary.LittleEndian.Uint32(entry[9:])) }
func setStubIndex(entry []byte, i int)      { binary.LittleEndian.PutUint32(entry[9:], uint32(i)) }
func fitsInline(key, val pack.Element) bool { return len(key)+len(val) <= maxInlineEntry }

// spill stores an entry apart, and returns the key and value that stand for it.
func (d *Dict) spill(room *stub, position uint64, key, val pack.Element) (stubKey, stubVal pack.Element) {
	entry := slices.Concat(key, val)
	d.allocated += int64(cap(entry))
	room[0] = pack.StubTag
	binary.LittleEndian.PutUint64(room[1:], position)
	setStubIndex(room[:], d.spills.Len)
	d.spills.Push(spill{entry, position})
	return room[:pack.StubSize], room[pack.StubSize:][:d.shape-1]
}

// releaseSpill frees the spill of an entry that is about to go, if it has one.
// The last spill takes its index.
func (d *Dict) releaseSpill(entry []byte) {
	if !isStub(entry) {
		return
	}
	index := stubIndex(entry)
	last := d.spills.Len - 1
	d.allocated -= int64(cap(d.spills.At(index).entry))
	if index != last {
		moved := d.spills.At(last)
		page := d.directory.find(moved.position)
		place := d.findStub(d.pages.At(page), moved.position, func(i int) bool { return i == last })
		setStubIndex(d.resize(page, place, place.to-place.from).data[place.from:], index)
	}
	d.spills.Remove(index)
}

// findStub returns the slot of the stub at a position whose spill's index matches.
func (d *Dict) findStub(p *page, position uint64, matches func(index int) bool) slot {
	at, end := p.bounds(p.bucket(position))
	for at < end {
		entry, next := p.data[at:], pack.Skip(p.data, at, int(d.shape))
		if isStub(entry) && stubPosition(entry) == position && matches(stubIndex(entry)) {
			return slot{position, at, next}
		}
		at = next
	}
	return slot{position, end, end}
}

func (d *Dict) findSpilled(p *page, position uint64, key pack.Element) (slot, pack.Element) {
	place := d.findStub(p, position, func(i int) bool {
		spilled, _ := pack.Next(d.spills.At(i).entry)
		return spilled.Equal(key)
	})
	if !place.found() {
		return place, nil
	}
	_, val, _ := d.read(p.data, place.from)
	return place, val
}

// read returns the entry at data[at], wherever its bytes are, and the next one's offset.
func (d *Dict) read(data []byte, at int) (key, val pack.Element, next int) {
	if isStub(data[at:]) {
		key, val, _ = pack.Entry(d.spills.At(stubIndex(data[at:])).entry, 0, int(d.shape))
		return key, val, at + pack.StubSize + int(d.shape) - 1
	}
	return pack.Entry(data, at, int(d.shape))
}

// positionOf is the position of an entry in a page.
func (d *Dict) positionOf(entry []byte) uint64 {
	if isStub(entry) {
		return stubPosition(entry)
	}
	return d.position(entry[:pack.Size(entry)])
}
