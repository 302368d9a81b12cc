package set

import (
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/rdb"
)

// Description is how the rest of Cairn handles sets.
var Description = value.Description{
	Type:         value.Set,
	Stored:       rdb.Set,
	Shape:        storedShape,
	Encode:       encode,
	NewDecoder:   func() value.Decoder { return new(decoder) },
	DigestNumber: 2,
	Digest:       digest,
}

func storedShape(v *value.Value) rdb.Shape {
	return rdb.Shape{Type: rdb.Set, Len: uint64(Of(v).Len())}
}

func encode(e *rdb.Encoder, v *value.Value) {
	s := Of(v)
	var digits pack.Buffer
	if s.IsIntset() {
		ints := s.Ints()
		for rank := range ints.Len() {
			e.Member(number.AppendInt(digits[:0], ints.At(rank)))
		}
		return
	}
	s.All(func(member pack.Element) bool {
		e.Member(member.Text(&digits))
		return e.Err() == nil
	})
}

type decoder struct {
	builder Builder
	member  []byte // a packed element
}

func (d *decoder) Decode(in *rdb.Decoder, how *value.Decoding) value.Value {
	d.builder.Reset(how.Limits, value.SizeHint(in))
	if in.Format.Encoding() == value.SetListpack.Encoding() {
		d.builder.AtLeast(value.SetListpack)
	}
	for in.Next() {
		if how.Refuses() {
			continue
		}
		d.member = pack.Append(d.member[:0], in.Member)
		d.builder.Add(d.member)
	}
	v, distinct := d.builder.Value()
	if !distinct {
		value.RejectDuplicate(in)
	}
	return v
}

func digest(d value.Digester, v *value.Value) {
	var room pack.Buffer
	for member := range Of(v).All {
		d.Add(member.Text(&room))
	}
}
