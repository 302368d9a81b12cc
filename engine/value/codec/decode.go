package codec

import (
	"errors"
	"fmt"
	"io"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/str"
	"github.com/cairn/cairn/engine/value/types"
	"github.com/cairn/cairn/rdb"
)

// ErrUnsupported means that a value is of a type that Cairn does not serve.
var ErrUnsupported = errors.New("not a type that Cairn serves")

// Decoder builds values, for one goroutine. The Packed of a result lasts until
// the decoder's next use, and may point into the payload.
type Decoder struct {
	value.Decoding

	payload rdb.Decoder
	digits  [8]byte
	// byType are made when they are first needed.
	byType [value.TypeLimit]value.Decoder
}

// NewDecoder returns a decoder that gives values the kinds that limits call for.
func NewDecoder(limits *value.Limits) *Decoder { return new(Decoder).Under(limits) }

// Under has d use other limits from now on.
func (d *Decoder) Under(limits *value.Limits) *Decoder {
	d.Limits = limits
	return d
}

// Exact has d give back every score as it was stored, where Redis would load
// a -0 as 0. It is for Cairn's own snapshots, and for a replica.
func (d *Decoder) Exact() *Decoder {
	d.KeepsSigns = true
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
	// The commonest value, a string in one piece, is worth a way without a call through the table.
	if in.Type() == rdb.String {
		if text, ok := in.WholeString(); ok {
			str.Of(v).Set(text, d.digits[:], 0)
			return in.Err()
		}
	}
	described := types.StoredIn(in)
	if described == nil {
		return fmt.Errorf("%s is %w", in.TypeName(), ErrUnsupported)
	}
	decoder := &d.byType[described.Type]
	if *decoder == nil {
		*decoder = described.NewDecoder()
	}
	*v = (*decoder).Decode(in, &d.Decoding)
	return in.Err()
}
