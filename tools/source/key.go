package source

import (
	"io"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/engine/value/str"
	"github.com/cairn/cairn/engine/value/types"
	"github.com/cairn/cairn/rdb"
)

// largestCompact is more than the payload of any value in a compact encoding, under the default thresholds.
const largestCompact = 80 << 10

// Key is one key. All of it is valid during the visit only.
type Key struct {
	rdb.Key
	// Value has just been opened: it has a Type, and Next gives its elements.
	// After them, or after Skip, it has a serialized Size and a Len.
	Value *rdb.Decoder

	source   *Source
	encoding string // empty until payload has been asked
	payload  []byte
	builder  *codec.Decoder
}

// Encoding is the name that OBJECT ENCODING gives. Where the source does not
// record it, it is the one after loading with the default thresholds.
func (k *Key) Encoding() string {
	if k.encoding != "" {
		return k.encoding
	}
	if k.builder == nil {
		k.builder = codec.NewDecoder(&config.Default().Limits).Exact()
	}
	k.encoding = k.Value.Format.Encoding()
	if k.payload != nil && len(k.payload) <= largestCompact && hasChoice(k.Value) {
		// Reading the value reports any damage.
		if v, err := k.builder.Decode(k.payload); err == nil {
			k.encoding = str.KindUnder(len(k.Name), &v).Encoding()
		}
	}
	return k.encoding
}

// hasChoice reports whether only loading a value tells its encoding. A stream has but one.
func hasChoice(v *rdb.Decoder) bool { return types.StoredIn(v) != nil && v.Type() != rdb.Stream }

// Rewind opens Value again at its start. It needs Options.Rewind.
func (k *Key) Rewind() error {
	serialized, err := k.Serialized()
	if err != nil {
		return err
	}
	format := k.Value.Format
	k.Value = &k.source.again
	return k.Value.OpenValue(format, serialized)
}

// Serialized reads Value to its end, and returns its bytes in Value.Format. It needs Options.Rewind.
func (k *Key) Serialized() (io.Reader, error) {
	err := k.Value.Skip()
	return k.source.spool.Reread(), err
}
