// Package codec turns values into DUMP payloads and back. Snapshots, DUMP,
// RESTORE and imports all pass through it; package rdb knows the bytes.
package codec

import (
	"io"

	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/hash"
	"github.com/cairn/cairn/engine/value/list"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/set"
	"github.com/cairn/cairn/engine/value/str"
	"github.com/cairn/cairn/engine/value/stream"
	"github.com/cairn/cairn/engine/value/zset"
	"github.com/cairn/cairn/rdb"
)

// AppendDump appends the payload of a value that exists.
func AppendDump(dst []byte, v *value.Value) []byte {
	e := rdb.AppendTo(dst)
	_ = dump(&e, v) // There is no writer that could fail.
	return e.Bytes()
}

// WriteDump writes the payload of a value that exists, in bounded memory.
func WriteDump(w io.Writer, v *value.Value) error {
	e := rdb.WriteTo(w)
	return dump(&e, v)
}

func dump(e *rdb.Encoder, v *value.Value) error {
	var digits pack.Buffer
	if text, short := shortString(v, &digits); short {
		e.BeginPayload(&rdb.Shape{Type: rdb.String, Len: uint64(len(text))})
		e.Piece(text)
	} else {
		shape := ShapeOf(v)
		e.BeginPayload(&shape)
		Encode(e, v)
	}
	return e.EndPayload()
}

// EncodeKey writes a key and its value into a file.
func EncodeKey(e *rdb.Encoder, k *rdb.Key, v *value.Value) {
	var digits pack.Buffer
	if text, short := shortString(v, &digits); short {
		e.BeginKey(k, &rdb.Shape{Type: rdb.String, Len: uint64(len(text))})
		e.Piece(text)
	} else {
		shape := ShapeOf(v)
		e.BeginKey(k, &shape)
		Encode(e, v)
	}
}

// shortString is the quick way to the commonest value: a string in one piece.
func shortString(v *value.Value, digits *pack.Buffer) (text []byte, ok bool) {
	if v.Kind == value.StringInt {
		n, _ := str.Of(v).Int()
		return number.AppendInt(digits[:0], n), true
	}
	return v.Packed, v.Kind.Type() == value.String && v.Object == nil
}

// ShapeOf is what an encoder must be told before Encode.
func ShapeOf(v *value.Value) rdb.Shape {
	switch v.Kind.Type() {
	case value.String:
		return rdb.Shape{Type: rdb.String, Len: uint64(str.Of(v).Len()), Compressed: str.Of(v).CompressedSize()}
	case value.List:
		return rdb.Shape{Type: rdb.List, Len: uint64(list.Of(v).Len())}
	case value.Set:
		return rdb.Shape{Type: rdb.Set, Len: uint64(set.Of(v).Len())}
	case value.ZSet:
		return rdb.Shape{Type: rdb.ZSet, Len: uint64(zset.Of(v).Len())}
	case value.Hash:
		return rdb.Shape{Type: rdb.Hash, Len: uint64(hash.Of(v).Len()), Earliest: hash.Of(v).NextDeadline()}
	case value.Stream:
		return rdb.Shape{Type: rdb.Stream, Len: uint64(stream.Of(v).NodeCount()), Stream: stream.Of(v).State()}
	}
	panic("codec: no format for type " + v.Kind.Type().String())
}

// Encode writes the elements of a value, into a payload or a file. It stops once the encoder has failed.
func Encode(e *rdb.Encoder, v *value.Value) {
	switch v.Kind.Type() {
	case value.String:
		encodeString(e, str.Of(v))
	case value.List:
		encodeList(e, list.Of(v))
	case value.Set:
		encodeSet(e, set.Of(v))
	case value.ZSet:
		encodeZSet(e, zset.Of(v))
	case value.Hash:
		encodeHash(e, hash.Of(v))
	case value.Stream:
		encodeStream(e, stream.Of(v))
	}
}

func encodeString(e *rdb.Encoder, s *str.String) {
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

func encodeList(e *rdb.Encoder, l *list.List) {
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

func encodeSet(e *rdb.Encoder, s *set.Set) {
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

func encodeZSet(e *rdb.Encoder, z *zset.ZSet) {
	z.All(func(member []byte, score float64) bool {
		e.Scored(member, score)
		return e.Err() == nil
	})
}

func encodeHash(e *rdb.Encoder, h *hash.Hash) {
	var fieldDigits, valueDigits pack.Buffer
	h.AllTimed(func(field, val pack.Element, deadline int64) bool {
		e.Field(field.Text(&fieldDigits), val.Text(&valueDigits), deadline)
		return e.Err() == nil
	})
}
