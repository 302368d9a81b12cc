package lists

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/list"
	"github.com/cairn/cairn/engine/value/pack"
)

var readCommands = []engine.Command{
	{Name: "LLEN", Arity: 2, Group: spec.ListGroup, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO), Run: llen,
		Since: "1.0.0", Syntax: "key", Summary: "Counts the elements of a list."},
	{Name: "LINDEX", Arity: 3, Group: spec.ListGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readKey, Run: lindex,
		Since: "1.0.0", Syntax: "key index", Summary: "Reads one element. A negative index counts from the back."},
	{Name: "LRANGE", Arity: 4, Group: spec.ListGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readKey, Run: lrange,
		Since: "1.0.0", Syntax: "key start stop", Summary: "Reads the elements from one index to another."},
}

func llen(c *engine.Call) error {
	k, err := c.UseAs(c.Args[1], value.List)
	if err == nil {
		c.Out.Count(list.Of(&k.Value).Len())
	}
	return err
}

func lindex(c *engine.Call) error {
	k, err := c.UseAs(c.Args[1], value.List)
	l, index := list.Of(&k.Value), -1
	if err == nil && k.Exists() {
		index, err = parseIndex(c.Args[2], l)
	}
	switch {
	case err != nil:
		return err
	case index < 0:
		c.Out.Null()
	default:
		replyElements(c, l, index, 1)
	}
	return nil
}

func lrange(c *engine.Call) error {
	k, from, to, err := findRange(c)
	if err != nil {
		return err
	}
	c.Out.Array(to - from)
	if from < to {
		replyElements(c, list.Of(&k.Value), from, to-from)
	}
	return nil
}

func replyElements(c *engine.Call, l *list.List, from, count int) {
	if isLong(c, l, from, count) {
		replyLazily(c, l, from, count, list.Front)
		return
	}
	l.Runs(from, count, func(run []byte) bool {
		var scratch pack.Buffer
		for w := c.Out; len(run) > 0; {
			var e pack.Element
			e, run = pack.Next(run)
			w.Bulk(e.Text(&scratch))
		}
		return true
	})
}
