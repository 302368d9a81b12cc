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
	for _, group := range r {
		s = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint32(s, uint32(group)), uint16(group>>32))
	}
	return s
}

var noRegisters Registers

// groupAt loads the word that ends with the group, which never overruns the sketch.
func groupAt(data *[denseSize]byte, i int) uint64 {
	return binary.LittleEndian.Uint64(data[headerSize-2+6*i:][:8]) >> 16
}

// mergeDense takes the larger of each pair of registers, a group at a time and without unpacking it.
func (r *Registers) mergeDense(s Sketch) {
	const (
		topBits = 0x820820820820
		lowBits = 1<<(groupLen*registerBits) - 1 - topBits
	)
	data := (*[denseSize]byte)(s)
	if *r == noRegisters {
		for i := range r {
			r[i] = groupAt(data, i)
		}
		return
	}
	for i := range r {
		x, y := groupAt(data, i), r[i]
		// Where the top bits are equal, the borrow of subtracting the low bits decides.
		differing := x ^ y
		noBorrow := (x | topBits) - y&lowBits
		xIsLarger := (noBorrow ^ (noBorrow^x)&differing) & topBits
		r[i] = y ^ differing&(xIsLarger<<1-xIsLarger>>(registerBits-1))
	}
}
