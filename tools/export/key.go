package export

import (
	"cmp"
	"io"
	"slices"

	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/tools/source"
)

// key copies a value as it is where the file can have its format, which keeps
// its encoding and compression. Others it reads twice: to measure, and to write.
func (x *exporter) key(k *source.Key) error {
	x.begin()
	v := k.Value
	since := v.Format.Since()
	switch {
	case v.Type().IsOpaque() && !x.has(since):
		return cmp.Or(v.Skip(), x.drop("values of type "+v.TypeName(), k, v.Size()))
	case v.Type().IsOpaque():
		return x.copy(k)
	case v.Type() == rdb.Stream || since > min(x.result.Version, rdb.Version11) || v.Format.Encoding() == "zipmap":
		return x.convert(k)
	}
	return x.copy(k)
}

func (x *exporter) copy(k *source.Key) error {
	serialized, err := k.Serialized()
	if err != nil || k.Value.IsEmpty() {
		return err
	}
	x.result.Keys++
	x.out.BeginSerializedKey(&k.Key, k.Value.Format)
	_, err = io.Copy(&x.out, serialized)
	return err
}

func (x *exporter) convert(k *source.Key) error {
	shape, err := x.measure(k.Value)
	if err != nil || k.Value.IsEmpty() {
		return err
	}
	x.has(shape.Oldest())
	if !shape.Fits(x.result.Version) {
		if err := x.reduce(&shape, k); err != nil {
			return err
		}
	}
	if err := k.Rewind(); err != nil {
		return err
	}
	x.result.Keys++
	x.out.BeginKey(&k.Key, &shape)
	x.elements(k.Value)
	if shape.Type == rdb.Stream {
		x.endNode()
		x.out.StreamState(shape.Stream)
	}
	return cmp.Or(k.Value.Err(), x.out.Err())
}

func (x *exporter) measure(v *rdb.Decoder) (rdb.Shape, error) {
	shape := rdb.Shape{Type: v.Type()}
	for v.Next() {
		shape.NoteDeadline(v.Deadline)
		if x.node.Len() == 0 {
			shape.Len++
		}
		if shape.Type == rdb.Stream {
			x.node.Add(v.ID, v.Fields)
			if x.node.Full() {
				x.node.Reset()
			}
		}
	}
	x.node.Reset()
	if shape.Type == rdb.Stream {
		shape.Stream = v.Stream()
	}
	return shape, v.Err()
}

// reduce takes from a shape what the file cannot hold.
func (x *exporter) reduce(shape *rdb.Shape, k *source.Key) error {
	if shape.Type == rdb.Hash {
		shape.Earliest = 0
		return x.drop("hashes' field deadlines", k, 0)
	}
	state := shape.Stream
	if state.Idempotence.InUse() && !x.has(rdb.Version13) {
		state.Idempotence = rdb.Idempotence{}
		if err := x.drop("streams' idempotent producers", k, 0); err != nil || shape.Fits(x.result.Version) {
			return err
		}
	}
	for i := range state.Groups {
		g := &state.Groups[i]
		g.Pending = slices.DeleteFunc(g.Pending, func(p rdb.Pending) bool { return p.Consumer == rdb.NoConsumer })
		g.Released = nil
	}
	return x.drop("streams' pending entries that XNACK has released", k, 0)
}

func (x *exporter) elements(v *rdb.Decoder) {
	for v.Next() {
		switch v.Type() {
		case rdb.ZSet:
			x.out.Scored(v.Member, v.Score)
		case rdb.Hash:
			x.out.Field(v.Member, v.Value, v.Deadline)
		case rdb.Stream:
			x.node.Add(v.ID, v.Fields)
			if x.node.Full() {
				x.endNode()
			}
		default:
			x.out.Member(v.Member)
		}
	}
}

func (x *exporter) endNode() {
	if x.node.Len() > 0 {
		x.out.Node(&x.node)
	}
}
