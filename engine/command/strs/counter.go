package strs

import (
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/str"
)

var counterCommands = []engine.Command{
	{Name: "INCR", Arity: 2, Group: spec.StringGroup, Flags: writes | spec.Fast, Keys: updatedKey, Run: incr,
		Since: "1.0.0", Syntax: "key", Summary: "Adds one to an integer. A missing key counts as 0."},
	{Name: "DECR", Arity: 2, Group: spec.StringGroup, Flags: writes | spec.Fast, Keys: updatedKey, Run: decr,
		Since: "1.0.0", Syntax: "key", Summary: "Takes one from an integer. A missing key counts as 0."},
	{Name: "INCRBY", Arity: 3, Group: spec.StringGroup, Flags: writes | spec.Fast, Keys: updatedKey, Run: incrby,
		Since: "1.0.0", Syntax: "key increment", Summary: "Adds to an integer. A missing key counts as 0."},
	{Name: "DECRBY", Arity: 3, Group: spec.StringGroup, Flags: writes | spec.Fast, Keys: updatedKey, Run: decrby,
		Since: "1.0.0", Syntax: "key decrement", Summary: "Takes from an integer. A missing key counts as 0."},
	{Name: "INCRBYFLOAT", Arity: 3, Group: spec.StringGroup, Flags: writes | spec.Fast, Keys: updatedKey, Run: incrbyfloat,
		Since: "2.6.0", Syntax: "key increment", Summary: "Adds to a decimal number, in 80-bit arithmetic. A missing key counts as 0."},
}

// maxFloatText is beyond the length of any number that ParseExtended takes.
const maxFloatText = 8 << 10

func incr(c *engine.Call) error { return add(c, 1) }
func decr(c *engine.Call) error { return add(c, -1) }

func incrby(c *engine.Call) error {
	increment, err := spec.Int(c.Args[2])
	if err != nil {
		return err
	}
	return add(c, increment)
}

func decrby(c *engine.Call) error {
	decrement, err := spec.Int(c.Args[2])
	if err != nil {
		return err
	}
	if decrement == math.MinInt64 {
		return spec.Error("ERR decrement would overflow")
	}
	return add(c, -decrement)
}

func add(c *engine.Call, increment int64) error {
	k, old, err := findInt(c)
	if err != nil {
		return err
	}
	sum := old + increment
	if (sum < old) != (increment < 0) {
		return spec.ErrOverflow
	}
	str.Of(&k.Value).SetInt(sum, intRoom(c))
	c.Store(k, "incrby")
	c.Out.Int(sum)
	return nil
}

func findInt(c *engine.Call) (*engine.Key, int64, error) {
	k, err := c.UseAs(c.Args[1], value.String)
	if err != nil || !k.Exists() {
		return k, 0, err
	}
	n, ok := str.Of(&k.Value).Int()
	if !ok {
		return k, 0, spec.ErrNotInteger
	}
	return k, n, nil
}

func findFloat(c *engine.Call) (k *engine.Key, x number.Extended, err error) {
	if k, err = c.UseAs(c.Args[1], value.String); err != nil || !k.Exists() {
		return k, x, err
	}
	if s := str.Of(&k.Value); s.Len() <= maxFloatText {
		if x, ok := number.ParseExtended(s.Bytes(nil)); ok {
			return k, x, nil
		}
	}
	return k, x, spec.ErrNotFloat
}

// floatText prints x in memory that lasts for the call.
func floatText(c *engine.Call, x number.Extended) []byte {
	var room [48]byte
	return engine.Arg(c, number.AppendExtended(room[:0], x))
}

func incrbyfloat(c *engine.Call) error {
	k, old, err := findFloat(c)
	if err != nil {
		return err
	}
	increment, ok := number.ParseExtended(c.Args[2])
	if !ok {
		return spec.ErrNotFloat
	}
	sum := old.Add(increment)
	if sum.IsInf() {
		return spec.Error("ERR increment would produce NaN or Infinity")
	}
	text := floatText(c, sum)
	str.Of(&k.Value).SetText(text, len(k.Name))
	c.Store(k, "incrbyfloat")
	c.LogAs(wordSET, k.Name, text, wordKEEPTTL)
	c.Out.Bulk(text)
	return nil
}
