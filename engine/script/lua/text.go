package lua

import (
	"strings"
	"unsafe"
)

const (
	// blockBytes is the most that a string may keep alive beside its own bytes, unless it is borrowed.
	// Short strings share blocks of this size, which saves most of their allocations.
	blockBytes = 64
	// maxBuffer is the largest buffer that is used again.
	maxBuffer = 32 << 10
	// numberBytes is room enough to print a number.
	numberBytes = 24
)

// Part makes a string of a slice of whole. It is a copy, unless it would keep little else alive.
func (s *State) Part(whole, part string) Value {
	if len(whole) <= blockBytes || len(part) == len(whole) || s.spare.holds(whole) {
		return String(part)
	}
	return s.Copy(unsafe.Slice(unsafe.StringData(part), len(part)))
}

// Copy makes a string of bytes that may change afterwards.
func (s *State) Copy(bytes []byte) Value {
	store := &s.spare.text
	switch {
	case len(bytes) == 0:
		return String("")
	case s.spare.lending && len(bytes) <= cap(*store)-len(*store):
	case len(bytes) > blockBytes/2:
		s.spare.lacked += len(bytes)
		return String(strings.Clone(textOf(bytes)))
	default:
		s.spare.lacked += len(bytes)
		store = &s.block
		if len(bytes) > cap(s.block)-len(s.block) {
			s.block = make([]byte, 0, blockBytes)
		}
	}
	start := len(*store)
	*store = append(*store, bytes...)
	return String(textOf((*store)[start:]))
}

func textOf(bytes []byte) string { return unsafe.String(unsafe.SliceData(bytes), len(bytes)) }

// Buffer gives an empty slice in which to make a string. Finish takes it back.
func (s *State) Buffer() []byte {
	buffer := s.buffer
	s.buffer = nil
	return buffer[:0]
}

// Finish makes a string of a buffer.
func (s *State) Finish(buffer []byte) Value {
	if cap(buffer) <= maxBuffer {
		s.buffer = buffer
	} else if len(buffer) >= cap(buffer)-cap(buffer)/16 {
		return String(textOf(buffer))
	}
	return s.Copy(buffer)
}

// Spell makes a string of a number.
func (s *State) Spell(f float64) Value {
	var room [numberBytes]byte
	return s.Copy(AppendNumber(room[:0], f))
}
