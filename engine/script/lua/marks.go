package lua

import "unsafe"

// marks is a set of addresses, with a bit for every eight bytes. Go's heap does not move.
type marks struct {
	regions map[uintptr]*region
	// Neighbouring objects are mostly met together, so the last region is remembered.
	last       *region
	lastNumber uintptr
}

const regionBytes = 32 << 10

type region [regionBytes / 8 / 64]uint64

func (m *marks) locate(pointer unsafe.Pointer) (word *uint64, bit uint64) {
	address := uintptr(pointer)
	if number := address / regionBytes; number != m.lastNumber {
		m.last = m.regions[number]
		m.lastNumber = number
		if m.last == nil {
			m.last = new(region)
			m.regions[number] = m.last
		}
	}
	place := address % regionBytes / 8
	return &m.last[place/64], 1 << (place % 64)
}

func (m *marks) has(pointer unsafe.Pointer) bool {
	word, bit := m.locate(pointer)
	return *word&bit != 0
}

func (m *marks) set(pointer unsafe.Pointer) {
	word, bit := m.locate(pointer)
	*word |= bit
}
