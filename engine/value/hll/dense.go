package hll

import (
	"encoding/binary"
	"slices"
)

// Dense registers are packed from the low bits up, so six bytes hold eight of them.
const (
	registerBits = 6
	registerMask = 1<<registerBits - 1
	denseSize    = headerSize + registers*registerBits/8
)

// registerWindow returns two bytes that hold a register, and its shift within them.
func (s Sketch) registerWindow(index int) ([]byte, int) {
	bit := index * registerBits
	at := min(headerSize+bit/8, denseSize-2)
	return s[at : at+2], bit - 8*(at-headerSize)
}

func (s Sketch) register(index int) uint8 {
	window, shift := s.registerWindow(index)
	return uint8(binary.LittleEndian.Uint16(window) >> shift & registerMask)
}

func (s Sketch) setRegister(index int, rank uint8) {
	window, shift := s.registerWindow(index)
	others := binary.LittleEndian.Uint16(window) &^ (registerMask << shift)
	binary.LittleEndian.PutUint16(window, others|uint16(rank)<<shift)
}

// ToDense re-encodes the sketch with six bits for every register.
func (s Sketch) ToDense() (Sketch, error) {
	var r Registers
	if err := r.Merge(s); err != nil {
		return nil, err
	}
	return r.writeDense(s), nil
}

// writeDense keeps the header of s and replaces its registers.
func (r *Registers) writeDense(s Sketch) Sketch {
	s = slices.Grow(s[:headerSize], denseSize-headerSize)
	s[encodingAt] = dense
	for i := 0; i < registers; i += 4 {
		packed := uint32(r[i]) | uint32(r[i+1])<<6 | uint32(r[i+2])<<12 | uint32(r[i+3])<<18
		s = append(s, byte(packed), byte(packed>>8), byte(packed>>16))
	}
	return s
}

// mergeDense works on eight registers at a time, one to each byte of a word.
func (r *Registers) mergeDense(s Sketch) {
	const topBits = 0x8080808080808080
	for group := range registers / 8 {
		// Load the word that ends with the group, which never overruns the sketch.
		x := binary.LittleEndian.Uint64(s[headerSize-2+6*group:]) >> 16
		x = x&0xFFFFFF | x>>24<<32
		x = x&0x00000FFF00000FFF | x&0x00FFF00000FFF000<<4
		x = x&0x003F003F003F003F | x&0x0FC00FC00FC00FC0<<2
		word := r[8*group:][:8]
		y := binary.LittleEndian.Uint64(word)
		xIsLarger := ((x | topBits) - y) & topBits >> 7 * 0xFF
		binary.LittleEndian.PutUint64(word, x&xIsLarger|y&^xIsLarger)
	}
}
