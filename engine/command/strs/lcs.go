package strs

import (
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/str"
)

var lcsCommands = []engine.Command{
	{Name: "LCS", Arity: -3, Group: spec.StringGroup, Flags: spec.ReadOnly, Keys: spec.KeysFrom(1, 1, 1, spec.RO|spec.Access), Run: lcs,
		Since: "7.0.0", Syntax: "key1 key2 [LEN] [IDX] [MINMATCHLEN length] [WITHMATCHLEN]",
		Summary: "Finds the longest subsequence that two strings have in common."},
}

const (
	// redisCellSize is what Redis needs per pair of bytes, and so refuses by. We need one bit.
	redisCellSize = 4
	// cellsPerElement is how many pairs of bytes take as long as one element of a reply.
	cellsPerElement = 256
)

type lcsOptions struct {
	onlyLength, indexes, withLengths bool
	shortest                         int64
}

func parseLCSOptions(args [][]byte) (o lcsOptions, err error) {
	for i := 0; i < len(args) && err == nil; i++ {
		switch {
		case spec.Is(args[i], "LEN"):
			o.onlyLength = true
		case spec.Is(args[i], "IDX"):
			o.indexes = true
		case spec.Is(args[i], "WITHMATCHLEN"):
			o.withLengths = true
		case spec.Is(args[i], "MINMATCHLEN") && i+1 < len(args):
			i++
			o.shortest, err = spec.Int(args[i])
		default:
			err = spec.ErrSyntax
		}
	}
	if err == nil && o.onlyLength && o.indexes {
		err = spec.Error("ERR If you want both the length and indexes, please just use IDX.")
	}
	return o, err
}

func lcs(c *engine.Call) error {
	first, firstErr := c.UseAs(c.Args[1], value.String)
	second, secondErr := c.UseAs(c.Args[2], value.String)
	if firstErr != nil || secondErr != nil {
		return spec.Error("ERR The specified keys must contain string values")
	}
	o, err := parseLCSOptions(c.Args[3:])
	if err != nil {
		return err
	}
	a := str.Of(&first.Value)
	b := str.Of(&second.Value)
	rows, columns := a.Len()+1, b.Len()+1
	if int64(rows) > c.MaxStringSize()/redisCellSize/int64(columns) {
		return spec.Error("ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len")
	}
	if c.Long(rows + columns + rows*columns/cellsPerElement) {
		a, b := a.Freeze(), b.Freeze()
		c.ReplyLazily(func(w *resp.Writer) { o.write(w, a.Bytes(nil), b.Bytes(nil)) })
	} else {
		o.write(c.Out, a.Bytes(nil), b.Bytes(nil))
	}
	return nil
}

func (o lcsOptions) write(w *resp.Writer, a, b []byte) {
	matches, length := commonSubsequence(a, b)
	switch {
	case o.onlyLength:
		w.Count(length)
	case o.indexes:
		w.Map(2)
		w.BulkString("matches")
		o.writeMatches(w, matches)
		w.BulkString("len")
		w.Count(length)
	default:
		text := make([]byte, length)
		for _, m := range matches {
			length -= m.length
			copy(text[length:], a[m.inA:m.inA+m.length])
		}
		w.Bulk(text)
	}
}

func (o lcsOptions) writeMatches(w *resp.Writer, matches []match) {
	matches = slices.DeleteFunc(matches, func(m match) bool { return int64(m.length) < o.shortest })
	w.Array(len(matches))
	for _, m := range matches {
		if o.withLengths {
			w.Array(3)
		} else {
			w.Array(2)
		}
		for _, start := range [...]int{m.inA, m.inB} {
			w.Array(2)
			w.Count(start)
			w.Count(start + m.length - 1)
		}
		if o.withLengths {
			w.Count(m.length)
		}
	}
}
