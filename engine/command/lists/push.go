package lists

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/list"
)

const (
	pushes     = spec.Write | spec.Grows | spec.Fast
	pushSyntax = "key element [element ...]"
)

var pushCommands = []engine.Command{
	{Name: "LPUSH", Arity: -3, Group: spec.ListGroup, Flags: pushes, Keys: insertedKey, Run: push(list.Front, true),
		Since: "1.0.0", Syntax: pushSyntax, Summary: "Adds elements, one after another, at the front of a list."},
	{Name: "RPUSH", Arity: -3, Group: spec.ListGroup, Flags: pushes, Keys: insertedKey, Run: push(list.Back, true),
		Since: "1.0.0", Syntax: pushSyntax, Summary: "Adds elements at the back of a list."},
	{Name: "LPUSHX", Arity: -3, Group: spec.ListGroup, Flags: pushes, Keys: insertedKey, Run: push(list.Front, false),
		Since: "2.2.0", Syntax: pushSyntax, Summary: "Adds elements at the front of a list that exists."},
	{Name: "RPUSHX", Arity: -3, Group: spec.ListGroup, Flags: pushes, Keys: insertedKey, Run: push(list.Back, false),
		Since: "2.2.0", Syntax: pushSyntax, Summary: "Adds elements at the back of a list that exists."},
}

//go:noinline
func push(end list.End, creates bool) func(*engine.Call) error {
	return func(c *engine.Call) error {
		k, err := c.UseAs(c.Args[1], value.List)
		if err != nil {
			return err
		}
		if creates || k.Exists() {
			list.Of(c.Edit(k)).Push(end, c.Limits(), c.Args[2:]...)
			storeGrown(c, k, ends[end].pushEvent)
			c.CountChanges(len(c.Args) - 3)
		}
		c.Out.Count(list.Of(&k.Value).Len())
		return nil
	}
}
