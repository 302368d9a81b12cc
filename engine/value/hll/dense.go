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
	s = slices.Grow(s[:headerSize], denseSize-headerSize)[:denseSize]
	s[encodingAt] = dense
	r.pack(s.packed())
	return s
}

// packed are the registers of a dense sketch.
type packed [denseSize - headerSize]byte

func (s Sketch) packed() *packed { return (*packed)(s[headerSize:]) }

// mergeByWords and packByWords take eight registers at a time, and spread or join them by halves.

func (r *Registers) mergeByWords(from *packed) {
	const topBits = 0x8080808080808080
	le := binary.LittleEndian
	for i := range registers / 8 {
		group, ranks := from[6*i:6*i+6], r[8*i:8*i+8]
		x := uint64(le.Uint32(group)&0xffffff) | uint64(le.Uint32(group[2:])>>8)<<32
		x = x&0x00000fff00000fff | x<<4&0x0fff00000fff0000
		x = x&0x003f003f003f003f | x<<2&0x3f003f003f003f00
		y := le.Uint64(ranks)
		excess := (x | topBits) - y
		isLarger := excess & topBits
		le.PutUint64(ranks, y+excess&(isLarger-isLarger>>7))
	}
}

func (r *Registers) packByWords(to *packed) {
	le := binary.LittleEndian
	for i := range registers / 8 {
		x := le.Uint64(r[8*i : 8*i+8])
		x = x&0x003f003f003f003f | x&0x3f003f003f003f00>>2
		x = x&0x00000fff00000fff | x&0x0fff00000fff0000>>4
		x = x&0xffffff | x>>32<<24
		group := to[6*i : 6*i+6]
		le.PutUint32(group, uint32(x))
		le.PutUint16(group[4:], uint16(x>>32))
	}
}
