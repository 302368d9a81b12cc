package keyspace

import (
	"math"
	"unsafe"

	"github.com/cairn/cairn/engine/arena"
)

// slot is one key of a segment, or 0.
//
//	tag (24) | flags (4) | arena.Ref of the record (36)
//
// The tag is a window of the key's hash. It orders the slots, and lets a
// segment grow or split without reading records.
type slot uint64

const (
	tagBits  = 24
	tagShift = 64 - tagBits

	refMask slot = 1<<arena.RefBits - 1
	tagMask slot = (1<<tagBits - 1) << tagShift

	// One of these two marks the keys changed since the last cut, and the
	// other those that a running cut has yet to copy. A cut swaps their roles.
	changedEven slot = 1 << arena.RefBits
	changedOdd  slot = changedEven << 1
	// newSinceCut, beside the current change mark, says that no snapshot has the key.
	newSinceCut slot = changedEven << 2
	// expiring says that the key, or a part of its value, has a deadline.
	expiring slot = changedEven << 3
)

func (s slot) ref() arena.Ref { return arena.Ref(s & refMask) }

// segment holds the keys whose hashes start with the same depth bits. It
// probes linearly, with its slots sorted by tag, and its last slot is always 0.
type segment struct {
	slots []slot
	// homes is the number of slots at which a probe can start; the rest take overflow.
	homes uint32
	count int32
	// crowded is the count at which the keys did not fit a smaller block, or 0.
	crowded int32
	depth   uint8
	// tagStart is the first bit of the hash that tags show.
	tagStart uint8
	// marks has every change mark that some slot has.
	marks slot
	// first is the lowest hash that belongs here.
	first uint64
	// due is a time before which nothing here expires.
	due    int64
	memory arena.Ref
	// zones is nil until a sweep or an early deadline needs them.
	zones *zones
}

const (
	never = math.MaxInt64

	slotSize      = 8
	overflowSlots = 24
	maxSlots      = arena.MaxSmall / slotSize
	// maxKeys is about what a segment holds when it must split.
	maxKeys = (maxSlots - overflowSlots) * 7 / 8
	// tagStride is the number of splits after which tags are read anew from
	// the records, because each split uses up one of their bits.
	tagStride = 4
)

func (s *segment) tag(hash uint64) slot { return slot(hash<<(s.tagStart&63)) & tagMask }

func (s *segment) home(tagged slot) int {
	return int(uint64(tagged&tagMask) << (s.depth % tagStride) >> tagShift * uint64(s.homes) >> tagBits)
}

// hash returns as many of a key's leading hash bits as its slot tells.
func (s *segment) hash(tagged slot) uint64 { return s.first | uint64(tagged&tagMask)>>(s.tagStart&63) }

func (s *segment) position(tagged slot) uint32 { return positionOf(s.hash(tagged)) }

// end is the first position past the segment.
func (s *segment) end() uint32 { return positionOf(s.first) + Positions>>s.depth }

// seek returns the first slot from at on that is empty or not below tag.
func seek(slots []slot, at int, tag slot) int {
	// An empty slot wraps round to the highest number, which ends the loop.
	for slots[at]-1 < tag {
		at++
	}
	return at
}

// insert puts added at the slot that seek gave, unless the segment is too full.
func (s *segment) insert(at int, added slot) bool {
	gap, slots := at, s.slots
	for slots[gap] != 0 {
		gap++
	}
	if gap == len(slots)-1 || uint32(s.count) >= s.homes-s.homes/8 {
		return false
	}
	copy(slots[at+1:gap+1], slots[at:gap])
	slots[at] = added
	s.count++
	return true
}

func (s *segment) remove(at int) {
	slots := s.slots
	for ; slots[at+1] != 0 && s.home(slots[at+1]) <= at; at++ {
		slots[at] = slots[at+1]
	}
	slots[at] = 0
	s.count--
}

func fitSlots(size int) int { return arena.Fit(size*slotSize) / slotSize }

func slotsFor(keys int) int { return fitSlots(keys*9/7 + 2*overflowSlots) }

// fits reports whether fill would succeed with the first size that it tries.
func (s *segment) fits(sorted []slot, keys int) bool {
	size, at := slotsFor(keys), 0
	trial := segment{homes: uint32(size - overflowSlots), depth: s.depth}
	for _, one := range sorted {
		at = max(at, trial.home(one)) + 1
	}
	return at < size
}

// fill replaces the slots with sorted ones, in a block that has room for keys.
func (s *segment) fill(memory *arena.Arena, sorted []slot, keys int) {
	s.free(memory)
	for size := slotsFor(keys); ; size = fitSlots(size + size/8) {
		s.homes = uint32(size - overflowSlots)
		s.attach(memory, memory.Alloc(size*slotSize))
		if s.place(sorted) {
			s.count = int32(len(sorted))
			s.crowded = 0
			return
		}
		s.free(memory)
	}
}

func (s *segment) free(memory *arena.Arena) {
	if s.memory != 0 {
		memory.Free(s.memory)
	}
}

func (s *segment) attach(memory *arena.Arena, block arena.Ref) {
	s.memory = block
	s.slots = unsafe.Slice((*slot)(unsafe.Pointer(&memory.Bytes(block)[0])), s.homes+overflowSlots)
}

func (s *segment) place(sorted []slot) bool {
	clear(s.slots)
	at := 0
	for _, one := range sorted {
		at = max(at, s.home(one))
		if at == len(s.slots)-1 {
			return false
		}
		s.slots[at] = one
		at++
	}
	return true
}

// appendSlots appends the slots in use, in order.
func (s *segment) appendSlots(dst []slot) []slot {
	for _, one := range s.slots {
		if one != 0 {
			dst = append(dst, one)
		}
	}
	return dst
}
