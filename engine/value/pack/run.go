package pack

import (
	"encoding/binary"
	"slices"
)

// sizes maps a tag to its element's size, or to zero if a length follows it.
var sizes = func() (table [256]uint8) {
	for tag := range tinyIntTag {
		table[tag] = uint8(1 + tag)
	}
	for tag := tinyIntTag; tag < tailTag; tag++ {
		table[tag] = 1
	}
	for length := range MaxTail + 1 {
		table[tailTag+length] = uint8(1 + length)
	}
	for width := 1; width <= 8; width++ {
		table[intTag+width-1] = uint8(1 + width)
	}
	table[StubTag] = StubSize
	return table
}()

// End is the offset just past the element that starts at run[at].
func End(run []byte, at int) int {
	tag := int(run[at])
	if size := sizes[tag]; size != 0 {
		return at + int(size)
	}
	if tag == longTextTag {
		return at + 5 + int(binary.LittleEndian.Uint32(run[at+1:]))
	}
	return at + 2 + (tag-mediumTextTag)<<8 + int(run[at+1])
}

// Size is the size of the first element of a run of elements.
func Size(run []byte) int { return End(run, 0) }

// Next splits the first element off a run.
func Next(run []byte) (first Element, rest []byte) {
	end := End(run, 0)
	return run[:end], run[end:]
}

// Skip is the offset of the element that comes n after the one at run[at].
//
// Each step waits for the load of a tag. Text is skipped without End, whose
// table would make that two loads.
func Skip(run []byte, at, n int) int {
	for range n {
		if tag := run[at]; tag < tinyIntTag {
			at += 1 + int(tag)
		} else if tag-tailTag <= MaxTail {
			at += 1 + int(tag) - tailTag
		} else {
			at = End(run, at)
		}
	}
	return at
}

// Entry reads a key at run[at], and its value if width is 2, and returns the next offset.
func Entry(run []byte, at, width int) (key, val Element, next int) {
	middle := at + 1 + int(run[at])
	if run[at] >= tinyIntTag {
		middle = End(run, at)
	}
	if width == 1 {
		return run[at:middle], nil, middle
	}
	next = middle + 1 + int(run[middle])
	if run[middle] >= tinyIntTag {
		next = End(run, middle)
	}
	return run[at:middle], run[middle:next], next
}

// Count is the number of elements in a run.
func Count(run []byte) int {
	n := 0
	for at := 0; at < len(run); at = End(run, at) {
		n++
	}
	return n
}

// Find looks for key among the first elements of the run's entries, each of
// which is one or two elements wide. It returns the entry's offset, or -1.
//
// Each step waits for the load of a tag. Text is skipped without End, whose
// table would make that two loads.
func Find(run []byte, key Element, width int) int {
	// Keys tend to share their beginning, so their last two bytes are the best filter.
	last := len(key) - 1
	beforeLast := max(len(key)-2, 0)
	ending := uint(key[last]) | uint(key[beforeLast])<<8
	for at := 0; at+last < len(run); {
		// A tag fixes the size, so a match of key's bytes is a match of the whole element.
		if uint(run[at+last])|uint(run[at+beforeLast])<<8 == ending && string(run[at:at+len(key)]) == string(key) {
			return at
		}
		for range width {
			if tag := run[at]; tag < tinyIntTag {
				at += 1 + int(tag)
			} else if tag-tailTag <= MaxTail {
				at += 1 + int(tag) - tailTag
			} else {
				at = End(run, at)
			}
		}
	}
	return -1
}

// Resize makes run[from:to] size bytes long, moving what follows, and leaves
// those bytes for the caller to fill. Like append, it may reallocate.
func Resize(run []byte, from, to, size int) []byte {
	growth := size - (to - from)
	if growth == 0 {
		return run
	}
	if growth > 0 {
		run = slices.Grow(run, growth)
	}
	resized := run[:len(run)+growth]
	copy(resized[from+size:], run[to:])
	return resized
}

// Replace puts with, which must not be a part of run, in place of run[from:to].
func Replace(run []byte, from, to int, with []byte) []byte {
	run = Resize(run, from, to, len(with))
	copy(run[from:], with)
	return run
}
