package hashes

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/elements"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/hash"
	"github.com/cairn/cairn/engine/value/pack"
)

const quickRead = spec.ReadOnly | spec.Fast

var (
	readKey    = spec.KeyAt(1, spec.RO|spec.Access)
	inspectKey = spec.KeyAt(1, spec.RO)
)

var readCommands = []engine.Command{
	{Name: "HGET", Arity: 3, Group: spec.HashGroup, Flags: quickRead | spec.Lookup, Keys: readKey, Run: hget, Warm: warm,
		Since: "2.0.0", Syntax: "key field", Summary: "Reads one field."},
	{Name: "HMGET", Arity: -3, Group: spec.HashGroup, Flags: quickRead | spec.Lookup, Keys: readKey, Run: hmget, Warm: warm,
		Since: "2.0.0", Syntax: "key field [field ...]", Summary: "Reads several fields, with a null for each missing one."},
	{Name: "HEXISTS", Arity: 3, Group: spec.HashGroup, Flags: quickRead | spec.Lookup, Keys: inspectKey, Run: hexists, Warm: warm,
		Since: "2.0.0", Syntax: "key field", Summary: "Tells whether a field is there."},
	{Name: "HSTRLEN", Arity: 3, Group: spec.HashGroup, Flags: quickRead | spec.Lookup, Keys: inspectKey, Run: hstrlen, Warm: warm,
		Since: "3.2.0", Syntax: "key field", Summary: "Counts the bytes of a field's value."},
	{Name: "HLEN", Arity: 2, Group: spec.HashGroup, Flags: quickRead, Keys: inspectKey, Run: hlen,
		Since: "2.0.0", Syntax: "key", Summary: "Counts the fields, with those that have expired but are not yet removed."},
}

func hget(c *engine.Call) error {
	t, err := openLive(c, each(c.Args[2:]))
	if err == nil {
		t.replyValues(c.Args[2:])
	}
	return err
}

func hmget(c *engine.Call) error {
	t, err := openLive(c, each(c.Args[2:]))
	if err == nil {
		c.Out.Array(len(c.Args) - 2)
		t.replyValues(c.Args[2:])
	}
	return err
}

// replyValues writes each field's value. Once that gets long, it streams the rest.
func (t target) replyValues(fields [][]byte) {
	written := 0
	for i, name := range fields {
		val := t.get(name)
		written += len(val)
		if t.c.Long(written / elements.BytesPerElement) {
			t.replyValuesLazily(fields[i:])
			return
		}
		elements.Write(t.c.Out, val)
	}
}

func (t target) replyValuesLazily(fields [][]byte) {
	now := cutoff(t.c)
	encoded := []byte(nil)
	for _, name := range fields {
		encoded = pack.Append(encoded, name)
	}
	elements.ReplyLazily(t.c, &t.k.Value, func(w *resp.Writer, frozen *value.Value) {
		for h := hash.Of(frozen); len(encoded) > 0; {
			var field pack.Element
			field, encoded = pack.Next(encoded)
			if isDue(h, field, now) {
				w.Null()
			} else {
				elements.Write(w, h.Get(field))
			}
		}
	})
}

func hexists(c *engine.Call) error {
	t, err := openLive(c, each(c.Args[2:]))
	if err == nil {
		c.Out.Flag(t.get(c.Args[2]) != nil)
	}
	return err
}

func hstrlen(c *engine.Call) error {
	t, err := openLive(c, each(c.Args[2:]))
	if err != nil {
		return err
	}
	length := 0
	if val := t.get(c.Args[2]); val != nil {
		length = val.Len()
	}
	c.Out.Count(length)
	return nil
}

func hlen(c *engine.Call) error {
	t, err := open(c)
	if err == nil {
		c.Out.Count(t.hash().Len())
	}
	return err
}
