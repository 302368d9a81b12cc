package bitmaps

import (
	"cmp"
	"crypto/subtle"
	"sync"
	"unsafe"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/str"
)

var operationCommands = []engine.Command{
	{Name: "BITOP", Arity: -4, Group: spec.BitmapGroup, Flags: spec.Write | spec.Grows, Run: bitop,
		Keys:  spec.KeyAt(2, spec.OW|spec.Update).And(spec.KeysFrom(3, -1, 1, spec.RO|spec.Access)),
		Since: "2.6.0", Syntax: "<AND | OR | XOR | NOT | DIFF | DIFF1 | ANDOR | ONE> destination key [key ...]",
		Summary: "Combines strings bit by bit, padding the shorter with zeros, and stores the result."},
}

// blockWords is how much of the strings is combined at a time: it stays in the nearest cache.
const blockWords = 1 << 10

// operator combines its sources in two accumulators. The first source is in
// first, and rest is zero. fold takes each later source, and finish leaves the result in first.
type operator struct {
	fold            func(first, rest, source []uint64)
	finish          func(first, rest []uint64)
	unary, needsTwo bool
	// recent marks those that came with Redis 8.2.
	recent bool
}

var operators = map[string]operator{
	"AND":   {fold: func(first, _, source []uint64) { and(first, source) }},
	"OR":    {fold: func(first, _, source []uint64) { or(first, source) }},
	"XOR":   {fold: func(first, _, source []uint64) { xor(first, source) }},
	"NOT":   {finish: func(first, _ []uint64) { not(first) }, unary: true},
	"DIFF":  {fold: uniteRest, finish: andNot, needsTwo: true, recent: true},
	"DIFF1": {fold: uniteRest, finish: func(first, rest []uint64) { not(first); and(first, rest) }, needsTwo: true, recent: true},
	"ANDOR": {fold: uniteRest, finish: and, needsTwo: true, recent: true},
	"ONE":   {fold: tally, finish: andNot, recent: true},
}

func uniteRest(_, rest, source []uint64) { or(rest, source) }

// tally keeps the bits that came an odd number of times, and those that came again.
func tally(odd, repeated, source []uint64) {
	for i, word := range source {
		repeated[i] |= odd[i] & word
		odd[i] ^= word
	}
}

// stride is how many words the usual operators take at a time. Blocks are padded to it.
const stride = 4

func and(dst, src []uint64) {
	for i := 0; i <= len(dst)-stride; i += stride {
		d := dst[i : i+stride : i+stride]
		s := src[i : i+stride : i+stride]
		d[0], d[1], d[2], d[3] = d[0]&s[0], d[1]&s[1], d[2]&s[2], d[3]&s[3]
	}
}

func andNot(dst, src []uint64) {
	for i, word := range src[:len(dst)] {
		dst[i] &^= word
	}
}

func or(dst, src []uint64) {
	for i := 0; i <= len(dst)-stride; i += stride {
		d := dst[i : i+stride : i+stride]
		s := src[i : i+stride : i+stride]
		d[0], d[1], d[2], d[3] = d[0]|s[0], d[1]|s[1], d[2]|s[2], d[3]|s[3]
	}
}

func xor(dst, src []uint64) { subtle.XORBytes(bytesOf(dst), bytesOf(dst), bytesOf(src)) }

func not(dst []uint64) {
	for i := range dst {
		dst[i] = ^dst[i]
	}
}

// bytesOf views words as bytes. Their order does not matter to bitwise operators.
func bytesOf(words []uint64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words))
}

// wordsAt returns as many of a string's words as room has: where they are, if they are together and aligned.
func wordsAt(s *str.String, offset int, room []uint64) []uint64 {
	if span := s.Span(offset); len(span) >= 8*len(room) && uintptr(unsafe.Pointer(&span[0]))%8 == 0 {
		return unsafe.Slice((*uint64)(unsafe.Pointer(&span[0])), len(room))
	}
	s.Read(bytesOf(room), offset)
	return room
}

type workspace struct {
	first, rest, source [blockWords]uint64
	result              str.Builder
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// combine returns a string of the given length, which is valid until the next call.
func (w *workspace) combine(op operator, sources []*str.String, length int) value.Value {
	w.result.Reset()
	for offset := 0; offset < length; offset += 8 * blockWords {
		size := min(length-offset, 8*blockWords)
		words := (size + 8*stride - 1) / (8 * stride) * stride
		first := w.first[:words]
		rest := w.rest[:words]
		source := w.source[:words]
		sources[0].Read(bytesOf(first), offset)
		if op.finish != nil {
			clear(rest)
		}
		for _, s := range sources[1:] {
			op.fold(first, rest, wordsAt(s, offset, source))
		}
		if op.finish != nil {
			op.finish(first, rest)
		}
		_, _ = w.result.Write(bytesOf(first)[:size]) // a Builder never fails
	}
	v := w.result.Value()
	w.result.Reset()
	if v.Kind != value.StringRaw {
		str.Of(&v).Grow(length)
	}
	return v
}

func bitop(c *engine.Call) error {
	name := spec.Word(c.Args[1])
	keys := c.Args[3:]
	op, ok := operators[name]
	switch {
	case !ok:
		return spec.ErrSyntax
	case op.unary && len(keys) != 1:
		return spec.Errorf("ERR BITOP %s must be called with a single source key.", name)
	case op.needsTwo && len(keys) < 2:
		return spec.Errorf("ERR BITOP %s must be called with at least two source keys.", name)
	}
	sources := make([]*str.String, len(keys))
	length := 0
	for i, key := range keys {
		k, err := c.UseAs(key, value.String)
		c.CountRead(k)
		if err != nil {
			return err
		}
		sources[i] = str.Of(&k.Value)
		length = max(length, sources[i].Len())
	}
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	var result value.Value
	if length > 0 {
		result = w.combine(op, sources, length)
	}
	k := c.Use(c.Args[2])
	if op.recent && c.Replicated() {
		if err := c.ReserveLog(cmp.Or(int(str.Of(&result).CompressedSize()), length)); err != nil {
			return err
		}
		logResult(c, k, &result)
	}
	c.StoreResult(k, result, "set")
	c.Out.Count(length)
	return nil
}

func logResult(c *engine.Call, k *engine.Key, result *value.Value) {
	switch s := str.Of(result); {
	case s.CompressedSize() > 0:
		logSparse(c, k.Name, s)
	case result.Exists():
		c.LogAs([]byte("SET"), k.Name, s.Bytes(nil))
	case k.Exists():
		c.LogAs([]byte("DEL"), k.Name)
	}
}

// logSparse leaves a string's runs of zeros out of the log and the stream. Its length comes first, so that Redis allocates it once.
func logSparse(c *engine.Call, key []byte, s *str.String) {
	c.LogAs([]byte("SET"), key, nil)
	c.LogAs([]byte("SETRANGE"), key, c.IntArg(int64(s.Len()-1)), []byte{0})
	offset := 0
	s.Runs(func(text []byte, zeros int) bool {
		if len(text) > 0 {
			c.LogAs([]byte("SETRANGE"), key, c.IntArg(int64(offset)), text)
		}
		offset += len(text) + zeros
		return true
	})
}
