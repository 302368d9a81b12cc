package streams

import (
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
)

var rangeCommands = []engine.Command{
	{Name: "XLEN", Arity: 2, Group: spec.StreamGroup, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO), Run: xlen,
		Since: "5.0.0", Syntax: "key", Summary: "Counts the entries of a stream."},
	{Name: "XRANGE", Arity: -4, Group: spec.StreamGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readKey, Run: xrange,
		Since: "5.0.0", Syntax: "key start end [COUNT count]", Summary: "Reads the entries between two IDs, oldest first."},
	{Name: "XREVRANGE", Arity: -4, Group: spec.StreamGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readKey, Run: xrevrange,
		Since: "5.0.0", Syntax: "key end start [COUNT count]", Summary: "Reads the entries between two IDs, newest first."},
}

func xlen(c *engine.Call) error {
	_, s, err := find(c, c.Args[1])
	if s != nil {
		c.Out.Count(s.Len())
	} else if err == nil {
		c.Out.Int(0)
	}
	return err
}

func xrange(c *engine.Call) error    { return readRange(c, c.Args[2], c.Args[3], false) }
func xrevrange(c *engine.Call) error { return readRange(c, c.Args[3], c.Args[2], true) }

func readRange(c *engine.Call, start, end []byte, reverse bool) error {
	r, err := parseInterval(start, end)
	limit := int64(math.MaxInt64)
	for args := c.Args[4:]; err == nil && len(args) > 0; args = args[2:] {
		if len(args) < 2 || !spec.Is(args[0], "COUNT") {
			return spec.ErrSyntax
		}
		limit, err = spec.Int(args[1])
	}
	if err != nil {
		return err
	}
	_, s, err := find(c, c.Args[1])
	switch {
	case err != nil:
		return err
	case s == nil:
		c.Out.Array(0)
	case limit <= 0:
		c.Out.NullArray()
	default:
		r.Limit = int(limit)
		r.Reverse = reverse
		b := batch{stream: s}
		b.setRange(r)
		b.reply(c)
	}
	return nil
}

// countLimit turns a COUNT, of which zero means all, into the limit of a stream.Range.
func countLimit(count int64) int {
	if count <= 0 {
		return math.MaxInt
	}
	return int(count)
}
