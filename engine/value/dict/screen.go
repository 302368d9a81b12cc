package dict

import (
	"encoding/binary"
	"math/bits"

	"github.com/cairn/cairn/engine/value/pack"
)

const (
	// maxScreened keeps a screen within the processor's nearest cache.
	maxScreened = 4096
	// screenedPerLookup is how many keys can be put in a screen for the cost of one lookup.
	screenedPerLookup = 4
	bitsPerKey        = 16
)

// screen rules out most keys that a small table lacks, for a fraction of a
// lookup: it has a bit set for the last bytes of each of the table's keys.
type screen struct {
	words []uint64
	shift uint
}

// canScreen reports whether a screen of d would pay for so many lookups.
func (d *Dict) canScreen(lookups int) bool {
	return d.shape == Keys && d.spills.Len == 0 && d.count <= min(maxScreened, lookups*screenedPerLookup)
}

func (s *screen) build(d *Dict) {
	width := max(bits.Len(uint(d.count*bitsPerKey)), 6)
	s.words = append(s.words[:0], make([]uint64, 1<<width/64)...)
	s.shift = uint(64 - width)
	for index := range d.pages.Len {
		data := d.pages.At(index).data
		for at := 0; at < len(data); {
			end := pack.End(data, at)
			bit := s.bit(data[:end], end-at)
			s.words[bit/64] |= 1 << (bit % 64)
			at = end
		}
	}
}

// bit is the place of the key that is the last size bytes of data.
func (s *screen) bit(data []byte, size int) uint64 {
	var tail uint64
	if len(data) >= 8 {
		tail = binary.LittleEndian.Uint64(data[len(data)-8:])
	} else {
		for _, c := range data {
			tail = tail>>8 | uint64(c)<<56
		}
	}
	return tail >> (uint(max(64-8*size, 0)) & 63) * 0x9E3779B97F4A7C15 >> (s.shift & 63)
}

// skip returns the offset of the next key in data that the table may have, or the end.
func (s *screen) skip(data []byte, at int) int {
	for at < len(data) {
		end := pack.End(data, at)
		if bit := s.bit(data[:end], end-at); s.words[bit/64]>>(bit%64)&1 != 0 {
			break
		}
		at = end
	}
	return at
}
