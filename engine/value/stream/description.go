package stream

import (
	"fmt"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/rdb"
)

// Description is how the rest of Cairn handles streams.
var Description = value.Description{
	Type:         value.Stream,
	Stored:       rdb.Stream,
	Shape:        storedShape,
	Encode:       encode,
	NewDecoder:   func() value.Decoder { return new(decoder) },
	DigestNumber: 6,
	Digest:       digest,
}

func storedShape(v *value.Value) rdb.Shape {
	s := Of(v)
	return rdb.Shape{Type: rdb.Stream, Len: uint64(s.NodeCount()), Stream: s.State()}
}

// encode keeps the nodes as they are, so that approximate trimming does the same after loading.
func encode(e *rdb.Encoder, v *value.Value) {
	s := Of(v)
	var (
		node   rdb.StreamNode
		fields [][]byte
		digits pack.Copies
		room   pack.Buffer
	)
	text := func(element pack.Element) []byte {
		if _, isInt := element.Int(); isInt {
			return digits.Keep(element.Text(&room))
		}
		return element.Text(&room)
	}
	for entries := range s.Nodes {
		s.Each(entries, func(entry Entry) bool {
			fields = fields[:0]
			digits.Reset()
			for name, val := range entry.Fields {
				fields = append(fields, text(name), text(val))
			}
			node.Add(rdb.StreamID(entry.ID), fields)
			return true
		})
		e.Node(&node)
		if e.Err() != nil {
			return
		}
	}
	e.StreamState(s.State())
}

type decoder struct {
	builder Builder
}

func (d *decoder) Decode(in *rdb.Decoder, how *value.Decoding) value.Value {
	d.builder.Reset()
	for node := in.NodeID(); in.Next(); node = in.NodeID() {
		if !how.Refuses() {
			d.builder.Add(ID(in.ID), in.Fields, in.NodeID() != node)
		}
	}
	if in.Err() != nil {
		return value.Value{}
	}
	return d.builder.Value(in.Stream())
}

func digest(d value.Digester, v *value.Value) {
	var room pack.Buffer
	s := Of(v)
	s.Each(s.Whole(), func(e Entry) bool {
		d.Mix(fmt.Appendf(nil, "%d.%d", e.ID.Ms, e.ID.Seq))
		for name, val := range e.Fields {
			d.Mix(name.Text(&room))
			d.Mix(val.Text(&room))
		}
		return true
	})
}
