// Package hll reads and writes HyperLogLogs in Redis's byte format. Clients
// see these bytes as an ordinary string, so none of them is trusted:
//
//	"HYLL" | 0 dense, 1 sparse | 3 unused | cached count, 8 bytes, little-endian | registers
//
// The count's top bit marks it stale. There are 16,384 registers of six bits.
package hll

import (
	"encoding/binary"
	"errors"
	"math/bits"
)

const (
	magic      = "HYLL"
	encodingAt = 4
	countAt    = 8
	headerSize = 16
	staleBit   = 0x80

	dense  = 0
	sparse = 1

	indexBits = 14
	registers = 1 << indexBits
	// maxRank is the rank of a hash whose other 50 bits are all zero.
	maxRank = 64 - indexBits + 1
)

// ErrCorrupt means that a sparse sketch does not describe every register exactly once.
var ErrCorrupt = errors.New("corrupt HyperLogLog")

// Sketch is a HyperLogLog whose header is valid. Methods that return one
// change it in place and may append to it.
type Sketch []byte

// AppendEmpty adds an empty sketch to dst.
func AppendEmpty(dst []byte) Sketch {
	header := [headerSize]byte{encodingAt: sparse}
	copy(header[:], magic)
	return appendRun(append(dst, header[:]...), 0, registers)
}

// Parse checks a string's header.
func Parse(b []byte) (Sketch, bool) {
	if len(b) < headerSize || string(b[:len(magic)]) != magic {
		return nil, false
	}
	return b, b[encodingAt] == sparse || b[encodingAt] == dense && len(b) == denseSize
}

// IsDense reports whether the sketch spends six bits on every register.
func (s Sketch) IsDense() bool { return s[encodingAt] == dense }

// CachedCount returns the count in the header, unless it is stale.
func (s Sketch) CachedCount() (int64, bool) {
	n := int64(binary.LittleEndian.Uint64(s[countAt:]))
	return n, n >= 0
}

// CacheCount writes a count to the header.
func (s Sketch) CacheCount(n int64) { binary.LittleEndian.PutUint64(s[countAt:], uint64(n)) }

// Invalidate marks the cached count as stale.
func (s Sketch) Invalidate() { s[headerSize-1] |= staleBit }

// Observation is what one element says: that a register is at least a rank.
type Observation struct {
	index int
	rank  uint8
}

// Observe hashes an element.
func Observe(element []byte) Observation {
	h := murmur64A(element)
	return Observation{int(h % registers), uint8(bits.TrailingZeros64(h>>indexBits|1<<(maxRank-1)) + 1)}
}

// Knows reports whether adding an observation would change nothing.
func (s Sketch) Knows(o Observation) (bool, error) {
	if s.IsDense() {
		return s.register(o.index) >= o.rank, nil
	}
	found, err := s.findRun(o.index)
	return found.rank >= o.rank, err
}

// Add records an observation. A sparse sketch turns dense rather than grow past maxSparseBytes.
func (s Sketch) Add(o Observation, maxSparseBytes int64) (Sketch, error) {
	if !s.IsDense() {
		grown, fits, err := s.addSparse(o, maxSparseBytes)
		if fits || err != nil {
			return grown, err
		}
		if s, err = s.ToDense(); err != nil {
			return nil, err
		}
	}
	if s.register(o.index) < o.rank {
		s.setRegister(o.index, o.rank)
	}
	return s, nil
}

// murmur64A is Austin Appleby's public-domain MurmurHash64A, with the seed that the format fixes.
func murmur64A(b []byte) uint64 {
	const seed, multiplier, shift = 0xadc83b19, 0xc6a4a7935bd1e995, 47
	h := seed ^ uint64(len(b))*multiplier
	for ; len(b) >= 8; b = b[8:] {
		k := binary.LittleEndian.Uint64(b) * multiplier
		h = (h ^ (k^k>>shift)*multiplier) * multiplier
	}
	if len(b) > 0 {
		for i, c := range b {
			h ^= uint64(c) << (8 * i)
		}
		h *= multiplier
	}
	h = (h ^ h>>shift) * multiplier
	return h ^ h>>shift
}
