package codec_test

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/engine/value/str"
	"github.com/cairn/cairn/rdb"
)

// What a string is counted as must cover its payload, and the memory that it takes once that is loaded.
func TestASparseStringCostsWhatItIsCountedAs(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var v value.Value
		var want []byte
		for range rapid.IntRange(1, 20).Draw(t, "writes") {
			offset := rapid.IntRange(0, 40).Draw(t, "piece")*str.PieceSize + rapid.IntRange(0, str.PieceSize).Draw(t, "within")
			text := bytes.Repeat(rapid.SliceOfN(rapid.ByteMax(2), 1, 4).Draw(t, "text"), rapid.IntRange(1, 3000).Draw(t, "times"))
			str.Of(&v).Write(text, offset)
			want = append(want, make([]byte, max(0, offset+len(text)-len(want)))...)
			copy(want[offset:], text)
		}
		counted := countedSize(&v) + countedSize(&v)/4 + 64
		payload := codec.AppendDump(nil, &v)
		if int64(len(payload)) > counted {
			t.Fatalf("counted as %d bytes, but the payload has %d", countedSize(&v), len(payload))
		}
		if whole := str.MakeText(want); !bytes.Equal(codec.AppendDump(nil, &whole), payload) {
			t.Fatal("the payload depends on how the string was written")
		}
		if !bytes.Equal(readPlainly(t, payload), want) {
			t.Fatal("the payload inflates to another text")
		}
		loaded, err := codec.NewDecoder(&config.Default().Limits).DecodeFrom(bytes.NewReader(payload))
		if err != nil || !str.Of(&loaded).Equal(want) {
			t.Fatalf("another text is loaded: %v", err)
		}
		if countedSize(&loaded) > counted {
			t.Fatalf("counted as %d bytes, but as %d once it is loaded", countedSize(&v), countedSize(&loaded))
		}
	})
}

// readPlainly inflates every token, where the codec skips runs of zeros.
func readPlainly(t *rapid.T, payload []byte) (text []byte) {
	var in rdb.Decoder
	if err := in.OpenPayload(payload); err != nil {
		t.Fatal(err)
	}
	for in.Next() {
		text = append(text, in.Member...)
	}
	if err := in.ClosePayload(); err != nil {
		t.Fatal(err)
	}
	return text
}

func countedSize(v *value.Value) int64 {
	if v.Object != nil {
		return v.Object.Size()
	}
	return int64(len(v.Packed))
}
