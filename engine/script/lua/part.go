package lua

import (
	"strings"
	"unsafe"
)

// blockBytes is the most that a string may keep alive beside its own bytes.
// Short strings share blocks of this size, which saves most of their allocations.
const blockBytes = 64

// Part makes a string of a slice of whole. It is a copy, unless it would keep little else alive.
func (s *State) Part(whole, part string) Value {
	if len(whole) <= blockBytes || len(part) == len(whole) {
		return String(part)
	}
	return s.copyOf(part)
}

// Copy makes a string of bytes that may change afterwards.
func (s *State) Copy(bytes []byte) Value {
	return s.copyOf(unsafe.String(unsafe.SliceData(bytes), len(bytes)))
}

func (s *State) copyOf(text string) Value {
	if text == "" || len(text) > blockBytes/2 {
		return String(strings.Clone(text))
	}
	if len(text) > s.blockRoom {
		s.block = new([blockBytes]byte)
		s.blockRoom = blockBytes
	}
	room := s.block[blockBytes-s.blockRoom:]
	s.blockRoom -= copy(room, text)
	return String(unsafe.String(&room[0], len(text)))
}
