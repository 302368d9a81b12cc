package codec

import (
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/stream"
	"github.com/cairn/cairn/rdb"
)

// encodeStream keeps the nodes as they are, so that approximate trimming does the same after loading.
func encodeStream(e *rdb.Encoder, s *stream.Stream) {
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
		s.Each(entries, func(entry stream.Entry) bool {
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

func (d *Decoder) buildStream(in *rdb.Decoder, v *value.Value) {
	d.stream.Reset()
	for node := in.NodeID(); in.Next(); node = in.NodeID() {
		if !d.refuses() {
			d.stream.Add(stream.ID(in.ID), in.Fields, in.NodeID() != node)
		}
	}
	if in.Err() == nil {
		*v = d.stream.Value(in.Stream())
	}
}
