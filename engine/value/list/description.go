package list

import (
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/rdb"
)

// Description is how the rest of Cairn handles lists.
var Description = value.Description{
	Type:         value.List,
	Stored:       rdb.List,
	Shape:        storedShape,
	Encode:       encode,
	NewDecoder:   func() value.Decoder { return new(decoder) },
	DigestNumber: 1,
	Digest:       digest,
}

func storedShape(v *value.Value) rdb.Shape {
	return rdb.Shape{Type: rdb.List, Len: uint64(Of(v).Len())}
}

func encode(e *rdb.Encoder, v *value.Value) {
	l := Of(v)
	var digits pack.Buffer
	l.Runs(0, l.Len(), func(run []byte) bool {
		for len(run) > 0 {
			var element pack.Element
			element, run = pack.Next(run)
			e.Member(element.Text(&digits))
		}
		return e.Err() == nil
	})
}

type decoder struct {
	builder Builder
}

func (d *decoder) Decode(in *rdb.Decoder, how *value.Decoding) value.Value {
	d.builder.Reset(how.Limits, 0)
	for in.Next() {
		if how.Refuses() {
			continue
		}
		if in.StartsNode {
			d.builder.StartNode()
		}
		d.builder.Add(in.Member)
	}
	return d.builder.Value()
}

func digest(d value.Digester, v *value.Value) {
	var room pack.Buffer
	for element := range Of(v).All() {
		d.Mix(element.Text(&room))
	}
}
