package str

import (
	"slices"

	"github.com/cairn/cairn/engine/value"
)

// Generate returns a "raw" string whose parts fill writes, in order. room has MaxPacked bytes, and the result may alias it.
func Generate(length int, room []byte, fill func(part []byte, offset int)) value.Value {
	if length > MaxPacked {
		return new(pieces).regenerate(length, filling(room, fill))
	}
	fill(room[:length], 0)
	return value.Value{Kind: value.StringRaw, Packed: room[:length]}
}

// Regenerate is Generate for the string that replaces s, whose memory it takes. So s must be safe to change,
// and its text is overwritten as fill goes. A string that is made again and again then allocates next to nothing.
func (s *String) Regenerate(length int, room []byte, fill func(part []byte, offset int)) value.Value {
	switch {
	case length <= PieceSize/4:
		return Generate(length, room, fill)
	case s.Object == nil:
		return new(pieces).regenerate(length, filling(room, fill))
	}
	return s.pieces().successor().regenerate(length, filling(room, fill))
}

// Refill is SetText for more than MaxPacked bytes, and for a string that has an Object and is safe to change. It takes that
// one's memory. Otherwise overwriting long strings would keep the collector running, and the kernel handing out new pages.
func (s *String) Refill(text []byte) {
	next := s.pieces().successor()
	next.regenerate(len(text), func(own []byte, offset, size int) []byte {
		if own == nil {
			return text[offset : offset+size]
		}
		copy(own, text[offset:])
		return own
	})
	s.Object = next
}

// successor has p's memory, for regenerate. Being a new object, it tells
// the account of clones that the old text is gone, and not just edited.
func (p *pieces) successor() *pieces { return &pieces{table: slices.Clone(p.table)} }

// source gives so many bytes of a text from an offset on. It puts them in own, unless that is nil.
type source func(own []byte, offset, size int) []byte

func filling(room []byte, fill func(part []byte, offset int)) source {
	return func(own []byte, offset, size int) []byte {
		if own == nil {
			own = room[:size]
		}
		fill(own, offset)
		return own
	}
}

// regenerate is for a new object, which has nothing but perhaps a table.
func (p *pieces) regenerate(length int, text source) value.Value {
	if count := (length + PieceSize - 1) / PieceSize; count < len(p.table) {
		p.table = slices.Clone(p.table[:count])
	}
	p.grow(length)
	for i := range p.table {
		offset := i * PieceSize
		size := min(PieceSize, length-offset)
		old := p.table[i]
		p.table[i] = piece{}
		var part []byte
		isOwn := !old.shared && cap(old.text) >= size
		if isOwn {
			part = old.text[:size]
		}
		part = text(part, offset, size)
		// A buffer is kept only if the text reaches into its last quarter.
		if isOwn && !isZeros(part[min(size, cap(part)/4*3):]) {
			clear(old.text[min(size, len(old.text)):])
			p.table[i].text = part
			p.allocated += cap(part)
		} else {
			p.write(part, offset)
		}
	}
	return value.Value{Kind: value.StringRaw, Object: p}
}
