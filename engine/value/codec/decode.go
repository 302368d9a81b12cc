package codec

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/hash"
	"github.com/cairn/cairn/engine/value/list"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/set"
	"github.com/cairn/cairn/engine/value/str"
	"github.com/cairn/cairn/engine/value/zset"
	"github.com/cairn/cairn/rdb"
)

// ErrUnsupported means that a value is of a type that Cairn does not serve.
var ErrUnsupported = errors.New("not a type that Cairn serves")

// Decoder builds values, for one goroutine. The Packed of a result lasts until
// the decoder's next use, and may point into the payload.
type Decoder struct {
	limits  *value.Limits
	payload rdb.Decoder

	text  str.Builder
	list  list.Builder
	set   set.Builder
	zset  zset.Builder
	hash  hash.Builder
	room  [8]byte
	field []byte // these two hold packed elements
	item  []byte
}

// NewDecoder returns a decoder that gives values the kinds that limits call for.
func NewDecoder(limits *value.Limits) *Decoder { return &Decoder{limits: limits} }

// Decode checks a payload in depth and returns its value. An error is
// rdb.ErrChecksum or rdb.ErrVersion, or else means that the format is bad.
func (d *Decoder) Decode(payload []byte) (value.Value, error) {
	if err := d.payload.OpenPayload(payload); err != nil {
		return value.Value{}, err
	}
	return d.buildPayload()
}

// DecodeFrom is Decode for a payload that is all of r.
func (d *Decoder) DecodeFrom(r io.Reader) (value.Value, error) {
	if err := d.payload.OpenPayloadFrom(r); err != nil {
		return value.Value{}, err
	}
	return d.buildPayload()
}

func (d *Decoder) buildPayload() (v value.Value, err error) {
	if v, err = d.Build(&d.payload); err == nil {
		err = d.payload.ClosePayload()
	}
	if err != nil {
		return value.Value{}, err
	}
	return v, nil
}

// Build reads a value that has just been opened. An empty collection, which
// only a file may hold, gives a missing value.
func (d *Decoder) Build(in *rdb.Decoder) (v value.Value, err error) {
	distinct := true
	switch in.Type() {
	case rdb.String:
		v = d.buildString(in)
	case rdb.List:
		v = d.buildList(in)
	case rdb.Set:
		v, distinct = d.buildSet(in)
	case rdb.ZSet:
		v, distinct = d.buildZSet(in)
	case rdb.Hash:
		v, distinct = d.buildHash(in)
	default:
		return v, fmt.Errorf("%s is %w", in.TypeName(), ErrUnsupported)
	}
	if !distinct {
		return v, in.Reject("duplicate in a " + in.TypeName())
	}
	return v, in.Err()
}

func sizeHint(in *rdb.Decoder) int { return int(min(in.Declared, math.MaxInt32)) }

func (d *Decoder) buildString(in *rdb.Decoder) value.Value {
	if text, ok := in.WholeString(); ok {
		return str.Make(text, d.room[:])
	}
	d.text.Reset()
	for in.Next() {
		_, _ = d.text.Write(in.Member) // It never fails.
	}
	return d.text.Value()
}

func (d *Decoder) buildList(in *rdb.Decoder) value.Value {
	d.list.Reset(d.limits, 0)
	for in.Next() {
		d.list.Add(in.Member)
	}
	return d.list.Value()
}

func (d *Decoder) buildSet(in *rdb.Decoder) (value.Value, bool) {
	d.set.Reset(d.limits, sizeHint(in))
	if in.Format.Encoding() == value.SetListpack.Encoding() {
		d.set.AtLeast(value.SetListpack)
	}
	for in.Next() {
		d.item = pack.Append(d.item[:0], in.Member)
		d.set.Add(d.item)
	}
	return d.set.Value()
}

func (d *Decoder) buildZSet(in *rdb.Decoder) (value.Value, bool) {
	d.zset.Reset(d.limits, sizeHint(in))
	for in.Next() {
		d.zset.Add(in.Member, in.Score)
	}
	return d.zset.Value()
}

func (d *Decoder) buildHash(in *rdb.Decoder) (value.Value, bool) {
	d.hash.Reset(d.limits, sizeHint(in))
	if in.Format.Since() > rdb.Version11 {
		d.hash.AtLeast(value.HashListpackEx)
	}
	for in.Next() {
		d.field, d.item = pack.Append(d.field[:0], in.Member), pack.Append(d.item[:0], in.Value)
		d.hash.Add(d.field, d.item, in.Deadline)
	}
	return d.hash.Value()
}
