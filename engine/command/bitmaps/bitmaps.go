// Package bitmaps holds the commands that treat a string as bits. Bit 0 is the
// highest bit of the first byte.
package bitmaps

import (
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/str"
)

// Commands are the rows of the bitmap group.
var Commands = slices.Concat(bitCommands, searchCommands, fieldCommands, operationCommands)

var (
	readKey = spec.KeyAt(1, spec.RO|spec.Access)

	bitCommands = []engine.Command{
		{Name: "GETBIT", Arity: 3, Group: spec.BitmapGroup, Flags: spec.ReadOnly | spec.Fast, Keys: readKey, Run: getbit,
			Since: "2.2.0", Syntax: "key offset", Summary: "Reads one bit. Past the end of the string, all are 0."},
		{Name: "SETBIT", Arity: 4, Group: spec.BitmapGroup, Flags: spec.Write | spec.Grows,
			Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Update), Run: setbit,
			Since: "2.2.0", Syntax: "key offset value", Summary: "Writes one bit and returns the old one, growing the string to reach it."},
	}
)

// parseOffset reads an offset that counts in units of so many bits.
func parseOffset(c *engine.Call, arg []byte, unit int64) (int, error) {
	offset, ok := number.ParseInt(arg)
	if !ok || offset < 0 || offset > 8*str.MaxLen || offset*unit/8 >= min(c.MaxStringSize(), str.MaxLen) {
		return 0, spec.Error("ERR bit offset is not an integer or out of range")
	}
	return int(offset * unit), nil
}

func byteAt(s *str.String, index int) byte {
	if span := s.Span(index); len(span) > 0 {
		return span[0]
	}
	return 0
}

func mask(offset int) byte { return 0x80 >> (offset & 7) }

func getbit(c *engine.Call) error {
	offset, err := parseOffset(c, c.Args[2], 1)
	if err != nil {
		return err
	}
	k, err := c.UseAs(c.Args[1], value.String)
	if err == nil {
		c.Out.Flag(byteAt(str.Of(&k.Value), offset/8)&mask(offset) != 0)
	}
	return err
}

func setbit(c *engine.Call) error {
	offset, err := parseOffset(c, c.Args[2], 1)
	if err != nil {
		return err
	}
	bit, err := spec.IntBetween(c.Args[3], 0, 1, "ERR bit is not an integer or out of range")
	if err != nil {
		return err
	}
	k, err := c.UseAs(c.Args[1], value.String)
	if err != nil {
		return err
	}
	s := str.Of(&k.Value)
	old := byteAt(s, offset/8)
	if updated := old&^mask(offset) | mask(offset)*byte(bit); updated != old || offset/8 >= s.Len() {
		str.Of(c.Edit(k)).Write([]byte{updated}, offset/8)
		c.Store(k, "setbit")
	} else if s.Kind != value.StringRaw {
		str.Of(c.Edit(k)).Grow(0)
		c.Recode(k)
	}
	c.Out.Flag(old&mask(offset) != 0)
	return nil
}
