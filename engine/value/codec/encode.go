// Package codec turns values into DUMP payloads and back. Snapshots, DUMP,
// RESTORE and imports all pass through it; package rdb knows the bytes,
// and each type's value.Description knows its elements.
package codec

import (
	"io"

	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/str"
	"github.com/cairn/cairn/engine/value/types"
	"github.com/cairn/cairn/rdb"
)

// Encoder makes payloads without allocating, for one goroutine. The zero Encoder is ready.
type Encoder struct {
	// out is kept here because it cannot be on the stack: the compiler does not know what a type's Encode does with it.
	out rdb.Encoder
}

// AppendDump appends the payload of a value that exists.
func (e *Encoder) AppendDump(dst []byte, v *value.Value) []byte {
	e.out.Reset(dst)
	_ = dump(&e.out, v) // There is no writer that could fail.
	return e.out.Bytes()
}

// AppendDump is Encoder.AppendDump for a caller who can afford an allocation.
func AppendDump(dst []byte, v *value.Value) []byte { return new(Encoder).AppendDump(dst, v) }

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
func ShapeOf(v *value.Value) rdb.Shape { return types.Of(v).Shape(v) }

// Encode writes the elements of a value, into a payload or a file. It stops once the encoder has failed.
func Encode(e *rdb.Encoder, v *value.Value) { types.Of(v).Encode(e, v) }
