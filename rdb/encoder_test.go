package rdb

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func fullState() *StreamState {
	a := StreamID{1, 1}
	b := StreamID{2, 0}
	return &StreamState{
		Length: 1, LastID: b, FirstID: a, MaxDeletedID: b, EntriesAdded: 2,
		Groups: []Group{{
			Name: []byte("g"), LastID: b, EntriesRead: UnknownEntriesRead,
			Pending:   []Pending{{a, 5, 2, 1}, {b, 0, 1, NoConsumer}},
			Consumers: []Consumer{{[]byte("idle"), 3, -1}, {[]byte("busy"), 6, 5}},
			Released:  []StreamID{b},
		}},
		Idempotence: Idempotence{7, 8, []Producer{{[]byte("p"), []Message{{[]byte("m"), a}}}}, 1, 3},
	}
}

func encodeStream(state *StreamState) []byte {
	var node StreamNode
	node.Add(state.FirstID, [][]byte{[]byte("f"), []byte("v")})
	e := AppendTo(nil)
	e.BeginPayload(&Shape{Type: Stream, Len: 1, Stream: state})
	e.Node(&node)
	e.StreamState(state)
	_ = e.EndPayload() // There is no writer that could fail.
	return e.Bytes()
}

func versionOf(payload []byte) Version {
	return Version(binary.LittleEndian.Uint16(payload[len(payload)-trailerSize:]))
}

func TestAStreamGetsTheOldestVersionThatHoldsIt(t *testing.T) {
	state := fullState()
	for _, want := range []Version{Version14, Version13, Version11} {
		payload := encodeStream(state)
		var d Decoder
		if d.OpenPayload(payload) != nil || d.ClosePayload() != nil {
			t.Fatal(d.Err())
		}
		if versionOf(payload) != want || !reflect.DeepEqual(d.Stream(), state) {
			t.Fatalf("version %d, want %d\n got %v\nwant %v", versionOf(payload), want, d.Stream(), state)
		}
		if g := &state.Groups[0]; want == Version14 {
			g.Pending = g.Pending[:1]
			g.Released = nil
		} else {
			state.Idempotence = Idempotence{}
		}
	}
}

// anyText has lengths on both sides of each change of encoding.
var anyText = rapid.Custom(func(t *rapid.T) []byte {
	size := rapid.SampledFrom([]int{0, 1, 1, 1, 63, 64, 125, 126, 4095, 4096, 16378, 16384, windowSize + 1}).Draw(t, "size")
	return bytes.Repeat([]byte{rapid.ByteRange('a', 'c').Draw(t, "byte")}, size)
})

func TestPayloadsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := Shape{Type: rapid.SampledFrom([]Type{String, List, Set, ZSet, Hash, Stream}).Draw(t, "type")}
		texts := rapid.SliceOfN(anyText, 1, 4).Draw(t, "texts")
		score := rapid.SampledFrom([]float64{0, 0.1, math.Inf(-1)}).Draw(t, "score")
		step := rapid.Uint64Range(1, 1<<61).Draw(t, "step")
		if shape.Type == Hash {
			shape.Earliest = rapid.Int64Range(0, 1).Draw(t, "deadlines") * rapid.Int64Range(1, 1<<46).Draw(t, "earliest")
		}
		var piecewise bytes.Buffer
		appending := AppendTo([]byte("kept"))
		writing := WriteTo(&piecewise)
		want := encode(&appending, shape, texts, score, step)
		encode(&writing, shape, texts, score, step)
		if !bytes.Equal(appending.Bytes(), append([]byte("kept"), piecewise.Bytes()...)) {
			t.Fatal("the two encoders differ")
		}
		var d Decoder
		if err := d.OpenPayloadFrom(&piecewise); err != nil {
			t.Fatal(err)
		}
		if got := describe(&d); d.ClosePayload() != nil || got != want {
			t.Fatalf("got %.200q, %v; want %.200q", got, d.Err(), want)
		}
	})
}

// encode writes a value made of texts, and returns what describe should say of it.
func encode(e *Encoder, shape Shape, texts [][]byte, score float64, step uint64) string {
	want := shape.Type.String()
	switch n := uint64(len(texts)); shape.Type {
	case String:
		shape.Len = uint64(len(bytes.Join(texts, nil)))
		want = want + " "
	case Stream:
		shape.Len = 1
		shape.Stream = &StreamState{Length: n, LastID: StreamID{Ms: math.MaxUint64}}
	default:
		shape.Len = n
	}
	e.BeginPayload(&shape)
	var node StreamNode
	for i, text := range texts {
		switch shape.Type {
		case String:
			e.Piece(text)
			want += string(text)
		case ZSet:
			e.Scored(text, score)
			want += fmt.Sprintf(" %s=%v", text, score)
		case Hash:
			e.Field(text, texts[0], shape.Earliest*int64(i))
			want += fmt.Sprintf(" %s=%s@%d", text, texts[0], shape.Earliest*int64(i))
		case Stream:
			id := StreamID{step * uint64(i), step / uint64(i+1)}
			fields := [][]byte{text, texts[0]}
			node.Add(id, fields)
			want += fmt.Sprintf(" %v%s", id, fields)
		default:
			e.Member(text)
			want += fmt.Sprintf(" %s", text)
		}
	}
	if shape.Type == Stream {
		e.Node(&node)
		e.StreamState(shape.Stream)
		want += fmt.Sprintf(" %v", shape.Stream)
	}
	_ = e.EndPayload() // A bytes.Buffer does not fail.
	return want
}

func TestFunctionsRoundTrip(t *testing.T) {
	want := [][]byte{[]byte("one"), []byte(strings.Repeat("two", 50))}
	if got, err := Functions(AppendFunctions(nil, want)); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %q, %v", got, err)
	}
	if _, err := Functions(sealed(t, "00 0161 0b00")); err == nil {
		t.Fatal("took a string for a library")
	}
}

func TestHugeValuesTakeLittleMemory(t *testing.T) {
	const size = 64 << 20
	block := make([]byte, 1<<10)
	for name, write := range map[string]func(*Encoder){
		"string": func(e *Encoder) {
			e.BeginPayload(&Shape{Type: String, Len: size})
			for range size / len(block) {
				e.Piece(block)
			}
		},
		"compressed element": func(e *Encoder) {
			e.BeginPayload(&Shape{Type: List, Len: 1})
			const tokens = size / lzfLongestMatch
			e.Piece([]byte{stringLZF})
			e.length(2 + 3*tokens)
			e.length(1 + tokens*lzfLongestMatch)
			e.Piece([]byte{0, 'x'})
			e.Piece(bytes.Repeat([]byte{0xE0, 0xFF, 0}, tokens))
		},
		"hash": func(e *Encoder) {
			e.BeginPayload(&Shape{Type: Hash, Len: size >> 11})
			for range size >> 11 {
				e.Field(block, block, 0)
			}
		},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		r, w := io.Pipe()
		go func() {
			e := WriteTo(w)
			write(&e)
			w.CloseWithError(e.EndPayload())
		}()
		var d Decoder
		if d.OpenPayloadFrom(r) != nil || d.ClosePayload() != nil {
			t.Fatalf("%s: %v", name, d.Err())
		}
		runtime.ReadMemStats(&after)
		if after.TotalAlloc-before.TotalAlloc > size/16 {
			t.Errorf("%s: allocated %d bytes", name, after.TotalAlloc-before.TotalAlloc)
		}
	}
}
