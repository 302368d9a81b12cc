package strs

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/str"
)

var rangeCommands = []engine.Command{
	{Name: "APPEND", Arity: 3, Group: spec.StringGroup, Flags: writes | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Insert), Run: appendText,
		Since: "2.0.0", Syntax: "key value", Summary: "Adds bytes to the end of a string, which may be missing."},
	{Name: "SETRANGE", Arity: 4, Group: spec.StringGroup, Flags: writes, Keys: spec.KeyAt(1, spec.RW|spec.Update), Run: setrange,
		Since: "2.2.0", Syntax: "key offset value", Summary: "Writes bytes at an offset, padding the string with zeros to reach it."},
	{Name: "GETRANGE", Arity: 4, Group: spec.StringGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readKey, Run: getrange,
		Since: "2.4.0", Syntax: "key start end", Summary: "Reads part of a string."},
	{Name: "SUBSTR", Arity: 4, Group: spec.StringGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readKey, Run: getrange,
		Since: "1.0.0", Syntax: "key start end", Summary: "The old name of GETRANGE."},
}

func appendText(c *engine.Call) error {
	k, err := c.UseAs(c.Args[1], value.String)
	switch {
	case err != nil:
		return err
	case k.Exists():
		return writeAt(c, k, int64(str.Of(&k.Value).Len()), c.Args[2], "append")
	}
	overwrite(c, k, c.Args[2], value.NoDeadline, "append")
	c.Out.Count(len(c.Args[2]))
	return nil
}

func setrange(c *engine.Call) error {
	offset, err := spec.Int(c.Args[2])
	if err != nil {
		return err
	}
	if offset < 0 {
		return spec.Error("ERR offset is out of range")
	}
	k, err := c.UseAs(c.Args[1], value.String)
	switch {
	case err != nil:
		return err
	case len(c.Args[3]) > 0:
		return writeAt(c, k, offset, c.Args[3], "setrange")
	}
	c.Out.Count(str.Of(&k.Value).Len())
	return nil
}

func writeAt(c *engine.Call, k *engine.Key, offset int64, text []byte, event string) error {
	if offset > min(c.MaxStringSize(), str.MaxLen)-int64(len(text)) {
		return spec.Error("ERR string exceeds maximum allowed size (proto-max-bulk-len)")
	}
	s := str.Of(c.Edit(k))
	s.Write(text, int(offset))
	c.Out.Count(s.Len())
	c.Store(k, event)
	return nil
}

func getrange(c *engine.Call) error {
	start, err := spec.Int(c.Args[2])
	if err != nil {
		return err
	}
	end, err := spec.Int(c.Args[3])
	if err != nil {
		return err
	}
	k, err := c.UseAs(c.Args[1], value.String)
	if err != nil {
		return err
	}
	s := str.Of(&k.Value)
	from, to := str.Range(start, end, s.Len())
	if end < start && start < 0 {
		to = from
	}
	replyRange(c, s, from, to)
	return nil
}
