package bitmaps

import (
	"cmp"
	"slices"
	"sync"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/bitwise"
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

// blockSize is how much of the strings is combined at a time: it stays in the nearest cache.
const blockSize = 16 << 10

// An operator combines one block of its sources into dst.
type operator struct {
	combine         func(w *workspace, dst []byte, sources []*str.String)
	unary, needsTwo bool
	// recent marks those that came with Redis 8.2.
	recent bool
}

var operators = map[string]operator{
	"AND":   {combine: folding(bitwise.And)},
	"OR":    {combine: folding(bitwise.Or)},
	"XOR":   {combine: folding(bitwise.Xor)},
	"NOT":   {combine: (*workspace).not, unary: true},
	"DIFF":  {combine: againstRest(onlyInFirst), needsTwo: true, recent: true},
	"DIFF1": {combine: againstRest(onlyInRest), needsTwo: true, recent: true},
	"ANDOR": {combine: againstRest(inBoth), needsTwo: true, recent: true},
	"ONE":   {combine: (*workspace).one, recent: true},
}

func folding(op bitwise.Operator) func(*workspace, []byte, []*str.String) {
	return func(w *workspace, dst []byte, sources []*str.String) { w.fold(op, dst, sources) }
}

// againstRest unites all sources but the first in dst, and then calls finish.
func againstRest(finish func(dst, first []byte)) func(*workspace, []byte, []*str.String) {
	return func(w *workspace, dst []byte, sources []*str.String) {
		w.fold(bitwise.Or, dst, sources[1:])
		finish(dst, w.block(sources[0], w.source[:len(dst)]))
	}
}

func inBoth(rest, first []byte) { bitwise.And(rest, rest, first) }

func onlyInFirst(rest, first []byte) {
	bitwise.Not(rest, rest)
	bitwise.And(rest, rest, first)
}

func onlyInRest(rest, first []byte) {
	bitwise.Or(rest, rest, first)
	bitwise.Xor(rest, rest, first)
}

type workspace struct {
	// offset is where the block begins.
	offset                  int
	source, again, repeated [blockSize]byte
	result                  [str.MaxPacked]byte
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// block returns as much of a string as room has: where it is, if it is together.
func (w *workspace) block(s *str.String, room []byte) []byte {
	if span := s.Span(w.offset); len(span) >= len(room) {
		return span[:len(room)]
	}
	s.Read(room, w.offset)
	return room
}

func (w *workspace) fold(op bitwise.Operator, dst []byte, sources []*str.String) {
	sofar := w.block(sources[0], dst)
	for _, s := range sources[1:] {
		op(dst, sofar, w.block(s, w.source[:len(dst)]))
		sofar = dst
	}
	if len(sources) == 1 {
		copy(dst, sofar)
	}
}

func (w *workspace) not(dst []byte, sources []*str.String) {
	bitwise.Not(dst, w.block(sources[0], dst))
}

// one keeps the bits that have come, but for those that have come again.
func (w *workspace) one(dst []byte, sources []*str.String) {
	again := w.again[:len(dst)]
	repeated := w.repeated[:len(dst)]
	clear(dst)
	clear(repeated)
	for _, s := range sources {
		source := w.block(s, w.source[:len(dst)])
		bitwise.And(again, dst, source)
		bitwise.Or(repeated, repeated, again)
		bitwise.Or(dst, dst, source)
	}
	bitwise.Xor(dst, dst, repeated)
}

// combine returns a string of the given length, which is valid until the next call. It takes the memory of replaced, unless that is nil.
func (w *workspace) combine(op operator, sources []*str.String, length int, replaced *str.String) value.Value {
	fill := func(part []byte, offset int) {
		w.offset = offset
		for dst := range slices.Chunk(part, blockSize) {
			op.combine(w, dst, sources)
			w.offset += blockSize
		}
	}
	switch {
	case length == 0:
		return value.Value{}
	case replaced != nil:
		return replaced.Regenerate(length, w.result[:], fill)
	}
	return str.Generate(length, w.result[:], fill)
}

// overwritable returns the destination's string if the result may take its memory, or else nil.
func overwritable(c *engine.Call, k *engine.Key, sources []*str.String) *str.String {
	isSource := func(s *str.String) bool { return s.Object != nil && s.Object == k.Value.Object }
	if k.Type() != value.String || slices.ContainsFunc(sources, isSource) {
		return nil
	}
	return str.Of(c.EditInPlace(k))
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
	k := c.Use(c.Args[2])
	var result value.Value
	if !op.recent || !c.Replicated() {
		result = w.combine(op, sources, length, overwritable(c, k, sources))
	} else {
		result = w.combine(op, sources, length, nil)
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
