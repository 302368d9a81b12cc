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
	"github.com/cairn/cairn/engine/value/stream"
	"github.com/cairn/cairn/engine/value/zset"
	"github.com/cairn/cairn/rdb"
)

// ErrUnsupported means that a value is of a type that Cairn does not serve.
var ErrUnsupported = errors.New("not a type that Cairn serves")

// Decoder builds values, for one goroutine. The Packed of a result lasts until
// the decoder's next use, and may point into the payload.
type Decoder struct {
	// Admit, unless nil, is asked about each element of a collection that Build
	// has just read, and those that it refuses are left out.
	Admit func() bool

	limits  *value.Limits
	payload rdb.Decoder

	text   str.Builder
	list   list.Builder
	set    set.Builder
	zset   zset.Builder
	hash   hash.Builder
	stream stream.Builder
	room   [8]byte
	field  []byte // these two hold packed elements
	item   []byte
}

// NewDecoder returns a decoder that gives values the kinds that limits call for.
func NewDecoder(limits *value.Limits) *Decoder { return &Decoder{limits: limits} }

// Under has d use other limits from now on.
func (d *Decoder) Under(limits *value.Limits) *Decoder {
	d.limits = limits
	return d
}

// Exact has d give back every score as it was stored, where Redis would load
// a -0 as 0. It is for Cairn's own snapshots, and for a replica.
func (d *Decoder) Exact() *Decoder {
	d.zset.Exact = true
	return d
}

// Decode checks a payload in depth and returns its value. An error is
// rdb.ErrChecksum or rdb.ErrVersion, or else means that the format is bad.
func (d *Decoder) Decode(payload []byte) (v value.Value, err error) {
	if err = d.payload.OpenPayload(payload); err == nil {
		err = d.buildPayload(&v)
	}
	return v, err
}

// DecodeFrom is Decode for a payload that is all of r.
func (d *Decoder) DecodeFrom(r io.Reader) (v value.Value, err error) {
	if err = d.payload.OpenPayloadFrom(r); err == nil {
		err = d.buildPayload(&v)
	}
	return v, err
}

func (d *Decoder) buildPayload(v *value.Value) error {
	if err := d.Build(&d.payload, v); err != nil {
		return err
	}
	return d.payload.ClosePayload()
}

// Build sets v to a value that has just been opened. An empty collection,
// which only a file may hold, gives a missing value.
func (d *Decoder) Build(in *rdb.Decoder, v *value.Value) error {
	distinct := true
	switch in.Type() {
	case rdb.String:
		d.buildString(in, v)
	case rdb.List:
		d.buildList(in, v)
	case rdb.Set:
		distinct = d.buildSet(in, v)
	case rdb.ZSet:
		distinct = d.buildZSet(in, v)
	case rdb.Hash:
		distinct = d.buildHash(in, v)
	case rdb.Stream:
		d.buildStream(in, v)
	default:
		return fmt.Errorf("%s is %w", in.TypeName(), ErrUnsupported)
	}
	if !distinct {
		return in.Reject("duplicate in a " + in.TypeName())
	}
	return in.Err()
}

func (d *Decoder) refuses() bool { return d.Admit != nil && !d.Admit() }

func sizeHint(in *rdb.Decoder) int { return int(min(in.Declared, math.MaxInt32)) }

func (d *Decoder) buildString(in *rdb.Decoder, v *value.Value) {
	if text, ok := in.WholeString(); ok {
		*v = str.Make(text, d.room[:])
		return
	}
	d.text.Reset()
	for in.Next() {
		_, _ = d.text.Write(in.Member) // It never fails.
		d.text.WriteZeros(in.SkipZeros())
	}
	*v = d.text.Value()
}

func (d *Decoder) buildList(in *rdb.Decoder, v *value.Value) {
	d.list.Reset(d.limits, 0)
	for in.Next() {
		if d.refuses() {
			continue
		}
		if in.StartsNode {
			d.list.StartNode()
		}
		d.list.Add(in.Member)
	}
	*v = d.list.Value()
}

func (d *Decoder) buildSet(in *rdb.Decoder, v *value.Value) (distinct bool) {
	d.set.Reset(d.limits, sizeHint(in))
	if in.Format.Encoding() == value.SetListpack.Encoding() {
		d.set.AtLeast(value.SetListpack)
	}
	for in.Next() {
		if d.refuses() {
			continue
		}
		d.item = pack.Append(d.item[:0], in.Member)
		d.set.Add(d.item)
	}
	*v, distinct = d.set.Value()
	return distinct
}

func (d *Decoder) buildZSet(in *rdb.Decoder, v *value.Value) (distinct bool) {
	d.zset.Reset(d.limits, sizeHint(in))
	for in.Next() {
		if d.refuses() {
			continue
		}
		d.zset.Add(in.Member, in.Score)
	}
	*v, distinct = d.zset.Value()
	return distinct
}

func (d *Decoder) buildHash(in *rdb.Decoder, v *value.Value) (distinct bool) {
	d.hash.Reset(d.limits, sizeHint(in))
	if in.Format.Since() > rdb.Version11 {
		d.hash.AtLeast(value.HashListpackEx)
	}
	for in.Next() {
		if d.refuses() {
			continue
		}
		d.field, d.item = pack.Append(d.field[:0], in.Member), pack.Append(d.item[:0], in.Value)
		d.hash.Add(d.field, d.item, in.Deadline)
	}
	*v, distinct = d.hash.Value()
	return distinct
}
