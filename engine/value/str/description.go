package str

import (
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/rdb"
)

// Description is how the rest of Cairn handles strings.
var Description = value.Description{
	Type:         value.String,
	Stored:       rdb.String,
	Shape:        storedShape,
	Encode:       encode,
	NewDecoder:   func() value.Decoder { return new(decoder) },
	DigestNumber: 0,
	Digest:       digest,
}

func storedShape(v *value.Value) rdb.Shape {
	s := Of(v)
	return rdb.Shape{Type: rdb.String, Len: uint64(s.Len()), Compressed: s.CompressedSize()}
}

func encode(e *rdb.Encoder, v *value.Value) {
	s := Of(v)
	if e.IsSparse() {
		s.Runs(func(text []byte, zeros int) bool {
			e.Sparse(text, zeros)
			return e.Err() == nil
		})
		return
	}
	s.Spans(0, s.Len(), func(_ int, span []byte) bool {
		e.Piece(span)
		return e.Err() == nil
	})
}

type decoder struct {
	builder Builder
}

func (d *decoder) Decode(in *rdb.Decoder, _ *value.Decoding) value.Value {
	d.builder.Reset()
	for in.Next() {
		_, _ = d.builder.Write(in.Member) // It never fails.
		d.builder.WriteZeros(in.SkipZeros())
	}
	return d.builder.Value()
}

func digest(d value.Digester, v *value.Value) {
	d.Mix(Of(v).Bytes(nil))
}
