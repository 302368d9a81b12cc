// Package str encodes strings. One of three forms holds a string:
//
//	Kind StringInt    Packed is the integer: 1 to 8 bytes, signed, little-endian
//	other, no Object  Packed is the text
//	an Object         the text lies in pieces that are copied on write
package str

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
)

const (
	// MaxPacked is the length of the longest string that Make leaves packed.
	MaxPacked = 64 << 10
	// MaxLen bounds edits however high proto-max-bulk-len is set, because the
	// table of pieces is allocated whole.
	MaxLen = 64 << 30
	// maxEdited is the longest that stays packed when it is edited, because
	// every edit of a packed value copies all of it.
	maxEdited = 1 << 10
	// maxEmbedded is how many bytes of key and text together Redis fits in the
	// one cache line of an "embstr".
	maxEmbedded = 41
	// maxIntText is the length of the lowest int64 in decimal.
	maxIntText = 20
)

// String is a string value. A missing key reads as the empty string.
type String value.Value

// Of views v as a string.
func Of(v *value.Value) *String { return (*String)(v) }

// Make returns text as SET stores it. The result may alias text, or else
// room, which saves an allocation if it has a capacity of 8 bytes.
func Make(text, room []byte) (v value.Value) {
	Of(&v).Set(text, room, 0)
	return v
}

// MakeInt returns the integer n, held in room if that has a capacity of 8 bytes.
func MakeInt(n int64, room []byte) (v value.Value) {
	Of(&v).SetInt(n, room)
	return v
}

// MakeText is Make for text that Redis does not check for being an integer.
func MakeText(text []byte) (v value.Value) {
	Of(&v).SetText(text, 0)
	return v
}

// Set is Make in place, which spares copying a Value, for a key of the given length.
func (s *String) Set(text, room []byte, keyLen int) {
	if len(text) > 0 && len(text) <= maxIntText && text[0] <= '9' {
		if n, ok := number.ParseInt(text); ok {
			s.SetInt(n, room)
			return
		}
	}
	s.SetText(text, keyLen)
}

// SetInt is MakeInt in place.
func (s *String) SetInt(n int64, room []byte) {
	s.Kind = value.StringInt
	s.Object = nil
	s.Packed = binary.LittleEndian.AppendUint64(room[:0], uint64(n))[:pack.IntWidth(n)]
}

// SetText is MakeText in place, for a key of the given length.
func (s *String) SetText(text []byte, keyLen int) {
	s.Kind = value.StringRaw
	s.Packed = text
	s.Object = nil
	if keyLen+len(text) <= maxEmbedded {
		s.Kind = value.StringEmbedded
	} else if len(text) > MaxPacked {
		s.Packed, s.Object = nil, newPieces(text)
	}
}

// KindUnder is the kind that Redis reports for v under a key of the given
// length: it embeds a string only if the key leaves room for it.
func KindUnder(keyLen int, v *value.Value) value.Kind {
	if v.Kind == value.StringEmbedded && keyLen+len(v.Packed) > maxEmbedded {
		return value.StringRaw
	}
	return v.Kind
}

// Range turns start and end, which are inclusive and count from the end if
// negative, into a half-open range within length. Unlike in a list's range,
// an end before the beginning means the beginning.
func Range(start, end int64, length int) (from, to int) {
	n := int64(length)
	if start < 0 {
		start = max(start+n, 0)
	}
	if end < 0 {
		end = max(end+n, 0)
	}
	if start > end || start >= n {
		return 0, 0
	}
	return int(start), int(min(end, n-1)) + 1
}

// Freeze returns a copy that later changes do not reach.
func (s *String) Freeze() *String {
	clone := (*value.Value)(s).Clone()
	return Of(&clone)
}

// Len is the length of the text.
func (s *String) Len() int {
	switch {
	case s.Object != nil:
		return s.pieces().length
	case s.Kind == value.StringInt:
		var digits [maxIntText]byte
		return len(number.AppendInt(digits[:0], s.integer()))
	}
	return len(s.Packed)
}

// Int returns the string's value if it is an integer in canonical form.
func (s *String) Int() (int64, bool) {
	if s.Kind == value.StringInt {
		return s.integer(), true
	}
	if s.Object != nil {
		return 0, false
	}
	return number.ParseInt(s.Packed)
}

func (s *String) integer() int64 { return pack.ReadInt(s.Packed) }

// Bytes returns the whole text, read-only. It is built in room, which may be
// nil, unless it is already in one piece.
func (s *String) Bytes(room []byte) []byte {
	if s.Kind == value.StringInt {
		return number.AppendInt(room[:0], s.integer())
	}
	if s.Object == nil {
		return s.Packed
	}
	length := s.Len()
	text := slices.Grow(room[:0], length)[:length]
	s.Read(text, 0)
	return text
}

// Span returns, read-only, some of the text from offset on: at least one byte,
// unless offset is past the end.
func (s *String) Span(offset int) []byte {
	if s.Object != nil {
		return s.pieces().span(offset)
	}
	text := s.Bytes(nil)
	return text[min(offset, len(text)):]
}

// Spans visits the text from one offset up to another, in order, until visit
// returns false. The spans are read-only.
func (s *String) Spans(from, to int, visit func(offset int, span []byte) bool) {
	for from < to {
		span := s.Span(from)
		span = span[:min(len(span), to-from)]
		if len(span) == 0 || !visit(from, span) {
			return
		}
		from += len(span)
	}
}

// Read fills p with the text at offset, and with zeros past its end.
func (s *String) Read(p []byte, offset int) {
	filled := 0
	s.Spans(offset, offset+len(p), func(_ int, span []byte) bool {
		filled += copy(p[filled:], span)
		return true
	})
	clear(p[filled:])
}

// WriteTo writes the text to w.
func (s *String) WriteTo(w io.Writer) (written int64, err error) {
	s.Spans(0, s.Len(), func(_ int, span []byte) bool {
		var n int
		n, err = w.Write(span)
		written += int64(n)
		return err == nil
	})
	return written, err
}

// Equal reports whether the string's text is text.
func (s *String) Equal(text []byte) bool {
	if s.Kind == value.StringInt {
		n, ok := number.ParseInt(text)
		return ok && n == s.integer()
	}
	equal := s.Len() == len(text)
	s.Spans(0, len(text), func(offset int, span []byte) bool {
		equal = equal && bytes.HasPrefix(text[offset:], span)
		return equal
	})
	return equal
}

// Grow makes the string "raw", as any edit does, and pads it with zeros to at
// least length bytes.
func (s *String) Grow(length int) {
	if s.Kind == value.StringInt {
		s.Packed = number.AppendInt(s.Packed[:0], s.integer())
	}
	s.Kind = value.StringRaw
	if s.Object == nil && max(length, len(s.Packed)) > maxEdited {
		s.Object = newPieces(s.Packed)
		s.Packed = s.Packed[:0]
	}
	if s.Object != nil {
		s.pieces().grow(length)
	} else if missing := length - len(s.Packed); missing > 0 {
		s.Packed = append(s.Packed, zeros[:missing]...)
	}
}

// Write puts p at offset, growing the string as needed.
func (s *String) Write(p []byte, offset int) {
	s.Grow(offset + len(p))
	if s.Object != nil {
		s.pieces().write(p, offset)
	} else {
		copy(s.Packed[offset:], p)
	}
}

func (s *String) pieces() *pieces { return s.Object.(*pieces) }
