package bitmaps

import (
	"math/bits"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/bitwise"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/str"
)

var searchCommands = []engine.Command{
	{Name: "BITCOUNT", Arity: -2, Group: spec.BitmapGroup, Flags: spec.ReadOnly, Keys: readKey, Run: bitcount,
		Since: "2.6.0", Syntax: "key [start end [BYTE | BIT]]", Summary: "Counts the bits that are 1."},
	{Name: "BITPOS", Arity: -3, Group: spec.BitmapGroup, Flags: spec.ReadOnly, Keys: readKey, Run: bitpos,
		Since: "2.8.7", Syntax: "key bit [start [end [BYTE | BIT]]]", Summary: "Finds the first bit that is 0, or the first that is 1."},
}

// bitsPerElement is how many bits take as long to scan as an element takes to send.
const bitsPerElement = 2048

// bounds are the start and end arguments, in bytes or in bits.
type bounds struct {
	start, end int64
	inBits     bool
}

func parseUnit(word []byte) (inBits bool, err error) {
	inBits = spec.Is(word, "BIT")
	if !inBits && !spec.Is(word, "BYTE") {
		return false, spec.ErrSyntax
	}
	return inBits, nil
}

// in returns the bounds as a half-open range of the string's bits.
func (b bounds) in(s *str.String) (from, to int) {
	if b.inBits {
		return str.Range(b.start, b.end, 8*s.Len())
	}
	from, to = str.Range(b.start, b.end, s.Len())
	return 8 * from, 8 * to
}

func parseCountBounds(args [][]byte) (b bounds, err error) {
	switch len(args) {
	case 0:
		return bounds{end: -1}, nil
	case 2, 3:
	default:
		return b, spec.ErrSyntax
	}
	if b.start, err = spec.Int(args[0]); err == nil {
		b.end, err = spec.Int(args[1])
	}
	if err == nil && len(args) == 3 {
		b.inBits, err = parseUnit(args[2])
	}
	return b, err
}

func bitcount(c *engine.Call) error {
	b, err := parseCountBounds(c.Args[2:])
	if err != nil {
		return err
	}
	k, err := c.UseAs(c.Args[1], value.String)
	if err != nil {
		return err
	}
	s := str.Of(&k.Value)
	switch from, to := b.in(s); {
	case from == to || (b.end < b.start && b.start < 0):
		c.Out.Int(0)
	case !s.Tally(from/8, (to+7)/8, engine.LongReply*bitsPerElement/8):
		frozen := s.Freeze()
		c.ReplyLazily(func(w *resp.Writer) { w.Count(countOnes(frozen, from, to)) })
	default:
		c.Out.Count(countOnes(s, from, to))
	}
	return nil
}

func countOnes(s *str.String, from, to int) int {
	before, after := byteAt(s, from/8)>>(8-from%8), byteAt(s, (to-1)/8)<<((to-1)%8+1)
	return s.Ones(from/8, (to+7)/8) - bits.OnesCount8(before) - bits.OnesCount8(after)
}

// parsePositionBounds differs from parseCountBounds in the order of its errors too.
func parsePositionBounds(args [][]byte) (b bounds, err error) {
	if len(args) > 3 {
		return b, spec.ErrSyntax
	}
	b.end = -1
	if len(args) > 0 {
		b.start, err = spec.Int(args[0])
	}
	if err == nil && len(args) > 2 {
		b.inBits, err = parseUnit(args[2])
	}
	if err == nil && len(args) > 1 {
		b.end, err = spec.Int(args[1])
	}
	return b, err
}

func bitpos(c *engine.Call) error {
	bit, err := spec.Int(c.Args[2])
	if err != nil {
		return err
	}
	if bit != 0 && bit != 1 {
		return spec.Error("ERR The bit argument must be 1 or 0.")
	}
	b, err := parsePositionBounds(c.Args[3:])
	if err != nil {
		return err
	}
	k, err := c.UseAs(c.Args[1], value.String)
	if err != nil {
		return err
	}
	if !k.Exists() {
		c.Out.Int(-bit)
		return nil
	}
	s := str.Of(&k.Value)
	from, to := b.in(s)
	otherwise := -1
	if bit == 0 && from < to && len(c.Args) < 5 {
		otherwise = to // with no end given, zeros follow the string
	}
	replyPosition(c, s, bit == 1, from, to, otherwise)
	return nil
}

// replyPosition leaves the lock only if the bit is not near the beginning.
func replyPosition(c *engine.Call, s *str.String, one bool, from, to, otherwise int) {
	near := min(to, from+engine.LongReply*bitsPerElement)
	if near == to {
		c.Out.Count(findBit(s, one, from, to, otherwise))
	} else if at := findBit(s, one, from, near, -1); at >= 0 {
		c.Out.Count(at)
	} else {
		frozen := s.Freeze()
		c.ReplyLazily(func(w *resp.Writer) { w.Count(findBit(frozen, one, near, to, otherwise)) })
	}
}

func findBit(s *str.String, one bool, from, to, otherwise int) int {
	first := byteAt(s, from/8)
	if !one {
		first = ^first
	}
	at := to
	if ahead := first << (from % 8); ahead != 0 {
		at = from + bits.LeadingZeros8(ahead)
	} else {
		s.Spans(from/8+1, (to+7)/8, func(offset int, span []byte) bool {
			i := bitwise.Index(span, one)
			if i >= 0 {
				at = 8*offset + i
			}
			return i < 0
		})
	}
	if at >= to {
		return otherwise
	}
	return at
}
