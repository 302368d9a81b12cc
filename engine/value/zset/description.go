package zset

import (
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/rdb"
)

// Description is how the rest of Cairn handles sorted sets.
var Description = value.Description{
	Type:         value.ZSet,
	Stored:       rdb.ZSet,
	Shape:        storedShape,
	Encode:       encode,
	NewDecoder:   func() value.Decoder { return new(decoder) },
	DigestNumber: 3,
	Digest:       digest,
}

func storedShape(v *value.Value) rdb.Shape {
	return rdb.Shape{Type: rdb.ZSet, Len: uint64(Of(v).Len())}
}

func encode(e *rdb.Encoder, v *value.Value) {
	z := Of(v)
	z.All(func(member []byte, score float64) bool {
		e.Scored(member, score)
		return e.Err() == nil
	})
}

type decoder struct {
	builder Builder
}

func (d *decoder) Decode(in *rdb.Decoder, how *value.Decoding) value.Value {
	d.builder.Exact = how.KeepsSigns
	d.builder.Reset(how.Limits, value.SizeHint(in))
	for in.Next() {
		if !how.Refuses() {
			d.builder.Add(in.Member, in.Score)
		}
	}
	v, distinct := d.builder.Value()
	if !distinct {
		value.RejectDuplicate(in)
	}
	return v
}

func digest(d value.Digester, v *value.Value) {
	var room pack.Buffer
	for member, score := range Of(v).All {
		d.AddPair(member, number.AppendDigits(room[:0], score), false)
	}
}
