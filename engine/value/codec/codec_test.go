package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/rdb"
)

var defaults = &config.Default().Limits

// payloadOf makes a payload straight from texts. An element's score, value and deadline follow from its length.
func payloadOf(t rdb.Type, deadlines bool, texts ...string) []byte {
	shape := rdb.Shape{Type: t, Len: uint64(len(texts))}
	if t == rdb.String {
		shape.Len = uint64(len(strings.Join(texts, "")))
	}
	if deadlines && t == rdb.Hash {
		shape.Earliest = 1
	}
	e := rdb.AppendTo(nil)
	e.BeginPayload(&shape)
	for _, text := range texts {
		switch t {
		case rdb.String:
			e.Piece([]byte(text))
		case rdb.ZSet:
			e.Scored([]byte(text), []float64{math.Inf(-1), 1.5, 7}[len(text)%3])
		case rdb.Hash:
			e.Field([]byte(text), []byte(text), int64(len(text)%3)<<41)
		default:
			e.Member([]byte(text))
		}
	}
	_ = e.EndPayload() // There is no writer that could fail.
	return e.Bytes()
}

// contents lists a payload's elements, sorted where their order means nothing.
func contents(payload []byte) (elements []string, err error) {
	var d rdb.Decoder
	if err := d.OpenPayload(payload); err != nil {
		return nil, err
	}
	for d.Next() {
		if d.Type() == rdb.Stream {
			d.Member = fmt.Append(nil, d.ID, d.Fields)
		}
		elements = append(elements, string(d.Member))
		if d.Type() == rdb.ZSet || d.Type() == rdb.Hash {
			elements[len(elements)-1] += fmt.Sprint(" ", string(d.Value), d.Score+0, d.Deadline)
		}
		d.Value = nil
	}
	if d.Type() == rdb.String {
		elements = []string{strings.Join(elements, "")}
	} else if d.Type() != rdb.List {
		slices.Sort(elements)
	}
	return append(elements, d.TypeName()), d.ClosePayload()
}

// checkRoundTrip dumps v in both ways, and compares that with the payload that v came from.
func checkRoundTrip(t rapid.TB, payload []byte, v *value.Value) {
	t.Helper()
	dumped := AppendDump([]byte("x"), v)[1:]
	var piecewise bytes.Buffer
	if err := WriteDump(&piecewise, v); err != nil || !bytes.Equal(piecewise.Bytes(), dumped) {
		t.Fatalf("WriteDump differs from AppendDump: %v", err)
	}
	want, _ := contents(payload)
	if got, err := contents(dumped); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %.200q, %v\nwant %.200q", got, err, want)
	}
}

func TestEveryValueRoundTrips(t *testing.T) {
	decoder := NewDecoder(defaults)
	texts := []*rapid.Generator[string]{
		rapid.Map(rapid.Int64(), func(n int64) string { return strconv.FormatInt(n, 10) }),
		rapid.StringMatching(`-?0?[0-9a]{0,4}`),
		rapid.Map(rapid.IntRange(60, 70_000), func(n int) string { return strings.Repeat("x", n) }),
	}
	rapid.Check(t, func(t *rapid.T) {
		distinct := map[string]bool{}
		for _, text := range rapid.SliceOfN(rapid.OneOf(texts[:rapid.IntRange(1, 3).Draw(t, "variety")]...), 1, 20).Draw(t, "texts") {
			distinct[text] = true
		}
		for i := range rapid.SampledFrom([]int{0, 0, 120, 600}).Draw(t, "numbers") {
			distinct[strconv.Itoa(i)] = true
		}
		of := rapid.SampledFrom([]rdb.Type{rdb.String, rdb.List, rdb.Set, rdb.ZSet, rdb.Hash}).Draw(t, "type")
		payload := payloadOf(of, rapid.Bool().Draw(t, "deadlines"), slices.Sorted(maps.Keys(distinct))...)
		v, err := decoder.Decode(payload)
		if kind := v.Kind; err == nil && rapid.Bool().Draw(t, "piecewise") {
			if v, err = decoder.DecodeFrom(iotest.HalfReader(bytes.NewReader(payload))); v.Kind != kind {
				t.Fatalf("kind %d when piecewise, %d when whole", v.Kind, kind)
			}
		}
		if err != nil {
			t.Fatal(err)
		}
		checkRoundTrip(t, payload, &v)
	})
}

func numbered(prefix string, n int) (texts []string) {
	for i := range n {
		texts = append(texts, prefix+strconv.Itoa(1000+i))
	}
	return texts
}

func TestDuplicatesAreRefusedAtEverySize(t *testing.T) {
	decoder := NewDecoder(defaults)
	for _, of := range []rdb.Type{rdb.Set, rdb.ZSet, rdb.Hash} {
		for _, n := range []int{1, 9, 127, 128, 512, 3000} {
			for _, prefix := range []string{"", "m"} {
				for _, deadlines := range []bool{false, true} {
					texts := numbered(prefix, n)
					if _, err := decoder.Decode(payloadOf(of, deadlines, append(texts, texts[0])...)); !errors.Is(err, rdb.ErrFormat) {
						t.Errorf("%v of %d like %s: %v", of, n, texts[0], err)
					}
					if _, err := decoder.Decode(payloadOf(of, deadlines, texts...)); err != nil {
						t.Errorf("%v of %d like %s, after a bad one: %v", of, n, texts[0], err)
					}
				}
			}
		}
	}
}

func TestOnlyFieldDeadlinesRaiseTheVersion(t *testing.T) {
	for text, want := range map[string]uint16{"abc": 11, "a": 12} {
		v, err := NewDecoder(defaults).Decode(payloadOf(rdb.Hash, true, text))
		if err != nil {
			t.Fatal(err)
		}
		if payload := AppendDump(nil, &v); binary.LittleEndian.Uint16(payload[len(payload)-10:]) != want {
			t.Errorf("%x is not of version %d", payload, want)
		}
	}
}

var smallPayloads = map[string][]byte{
	"string":  payloadOf(rdb.String, false, strings.Repeat("x", 87)),
	"counter": payloadOf(rdb.String, false, "12345"),
	"list":    payloadOf(rdb.List, false, numbered("element:", 5)...),
	"intset":  payloadOf(rdb.Set, false, numbered("", 5)...),
	"set":     payloadOf(rdb.Set, false, numbered("tag", 5)...),
	"zset":    payloadOf(rdb.ZSet, false, numbered("member", 5)...),
	"hash":    payloadOf(rdb.Hash, false, numbered("field", 4)...),
}

func TestSmallValuesDoNotAllocate(t *testing.T) {
	decoder := NewDecoder(defaults)
	encoder := new(Encoder)
	buf := make([]byte, 0, 1024)
	var v value.Value
	for name, payload := range smallPayloads {
		if n := testing.AllocsPerRun(20, func() {
			var err error
			v, err = decoder.Decode(payload)
			if err != nil || len(encoder.AppendDump(buf, &v)) != len(payload) {
				t.Fatal(name, err)
			}
		}); n > 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, payload := range smallPayloads {
		f.Add(payload[:len(payload)-rdb.ChecksumSize])
	}
	f.Add([]byte("\x18\x01\x00\x00\x00\x00\x02\x00\x00\x02\x00\x01b\xc0\x02\x05\x01a\xc0\x01\x0e\x00"))
	f.Add([]byte("\x14\x0b\x0b\x00\x00\x00\x02\x00\x05\x01\x04\x01\xff\x0b\x00"))
	f.Fuzz(func(t *testing.T, body []byte) {
		payload := binary.LittleEndian.AppendUint64(slices.Clone(body), rdb.CRC64(0, body))
		if v, err := NewDecoder(defaults).Decode(payload); err == nil {
			checkRoundTrip(t, payload, &v)
		}
	})
}

func BenchmarkCodec(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(smallPayloads)) {
		decoder := NewDecoder(defaults)
		encoder := new(Encoder)
		buf := make([]byte, 0, 1024)
		var v value.Value
		b.Run("decode/"+name, func(b *testing.B) {
			for b.Loop() {
				v, _ = decoder.Decode(smallPayloads[name])
			}
		})
		b.Run("encode/"+name, func(b *testing.B) {
			v, _ = decoder.Decode(smallPayloads[name])
			for b.Loop() {
				encoder.AppendDump(buf, &v)
			}
		})
	}
}
