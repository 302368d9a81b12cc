package hash

import (
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/rdb"
)

// Description is how the rest of Cairn handles hashes.
var Description = value.Description{
	Type:         value.Hash,
	Stored:       rdb.Hash,
	Shape:        storedShape,
	Encode:       encode,
	NewDecoder:   func() value.Decoder { return new(decoder) },
	DigestNumber: 4,
	Digest:       digest,
	Parts:        &value.Parts{MaxDeadline: MaxDeadline, RemoveDue: removeDue, Moved: moved},
}

func storedShape(v *value.Value) rdb.Shape {
	h := Of(v)
	return rdb.Shape{Type: rdb.Hash, Len: uint64(h.Len()), Earliest: h.NextDeadline()}
}

func encode(e *rdb.Encoder, v *value.Value) {
	h := Of(v)
	var fieldDigits, valueDigits pack.Buffer
	h.AllTimed(func(field, val pack.Element, deadline int64) bool {
		e.Field(field.Text(&fieldDigits), val.Text(&valueDigits), deadline)
		return e.Err() == nil
	})
}

type decoder struct {
	builder    Builder
	field, val []byte // packed elements
}

func (d *decoder) Decode(in *rdb.Decoder, how *value.Decoding) value.Value {
	d.builder.Reset(how.Limits, value.SizeHint(in))
	if in.Format.Since() > rdb.Version11 {
		d.builder.AtLeast(value.HashListpackEx)
	}
	for in.Next() {
		if how.Refuses() {
			continue
		}
		d.field = pack.Append(d.field[:0], in.Member)
		d.val = pack.Append(d.val[:0], in.Value)
		d.builder.Add(d.field, d.val, in.Deadline)
	}
	v, distinct := d.builder.Value()
	if !distinct {
		value.RejectDuplicate(in)
	}
	return v
}

func digest(d value.Digester, v *value.Value) {
	var fieldDigits, valueDigits pack.Buffer
	Of(v).AllTimed(func(field, val pack.Element, deadline int64) bool {
		d.AddPair(field.Text(&fieldDigits), val.Text(&valueDigits), deadline != value.NoDeadline)
		return true
	})
}

func removeDue(v *value.Value, now int64, limit int) [][]byte {
	h := Of(v)
	count := min(h.CountBefore(now), limit)
	names := make([][]byte, 0, count)
	var space []byte
	var room pack.Buffer
	h.Earliest(count, func(field pack.Element) {
		start := len(space)
		space = append(space, field.Text(&room)...)
		names = append(names, space[start:])
	})
	h.DeleteEarliest(count)
	return names
}

func moved(v *value.Value, move func(deadline int64) int64) value.Value {
	changed := v.Clone()
	to := Of(&changed)
	Of(v).AllTimed(func(field, _ pack.Element, deadline int64) bool {
		if deadline == value.NoDeadline {
			return true
		}
		switch next := move(deadline); next {
		case deadline:
		case value.NoDeadline:
			to.Persist(field)
		default:
			to.SetDeadline(field, next)
		}
		return true
	})
	return changed
}
