package lists

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/elements"
	"github.com/cairn/cairn/engine/command/popping"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/list"
	"github.com/cairn/cairn/engine/value/pack"
)

const (
	blocks         = spec.Write | spec.Shrinks | spec.Blocking
	multiPopSyntax = "numkeys key [key ...] <LEFT | RIGHT> [COUNT count]"
)

var popCommands = []engine.Command{
	{Name: "LPOP", Arity: -2, Group: spec.ListGroup, Flags: spec.Write | spec.Shrinks | spec.Fast, Keys: poppedKey, Run: pop(list.Front),
		Since: "1.0.0", Syntax: "key [count]", Summary: "Takes elements from the front of a list."},
	{Name: "RPOP", Arity: -2, Group: spec.ListGroup, Flags: spec.Write | spec.Shrinks | spec.Fast, Keys: poppedKey, Run: pop(list.Back),
		Since: "1.0.0", Syntax: "key [count]", Summary: "Takes elements from the back of a list."},
	{Name: "BLPOP", Arity: -3, Group: spec.ListGroup, Flags: blocks | spec.Quick, Keys: spec.KeysFrom(1, -2, 1, popped), Run: blockingPop(list.Front),
		Since: "2.0.0", Syntax: "key [key ...] timeout", Summary: "Takes the front element of the first list that has one, or waits for one."},
	{Name: "BRPOP", Arity: -3, Group: spec.ListGroup, Flags: blocks | spec.Quick, Keys: spec.KeysFrom(1, -2, 1, popped), Run: blockingPop(list.Back),
		Since: "2.0.0", Syntax: "key [key ...] timeout", Summary: "Takes the back element of the first list that has one, or waits for one."},
	{Name: "LMPOP", Arity: -4, Group: spec.ListGroup, Flags: spec.Write | spec.Shrinks | spec.Quick, Keys: spec.KeysCountedAt(1, popped), Run: lmpop,
		Since: "7.0.0", Syntax: multiPopSyntax, Summary: "Takes elements from the first list that has any."},
	{Name: "BLMPOP", Arity: -5, Group: spec.ListGroup, Flags: blocks | spec.Quick, Keys: spec.KeysCountedAt(2, popped), Run: blmpop,
		Since: "7.0.0", Syntax: "timeout " + multiPopSyntax, Summary: "Takes elements from the first list that has any, or waits for some."},
}

//go:noinline
func pop(end list.End) func(*engine.Call) error {
	return func(c *engine.Call) error {
		if len(c.Args) > 2 {
			return popCounted(c, end)
		}
		k, err := c.UseAs(c.Args[1], value.List)
		switch {
		case err != nil:
			return err
		case k.Exists():
			takeOne(c, k, end)
		default:
			c.Out.Null()
		}
		return nil
	}
}

func popCounted(c *engine.Call, end list.End) error {
	if len(c.Args) > 3 {
		return c.ArityError()
	}
	count, err := spec.Positive(c.Args[2])
	if err != nil {
		return err
	}
	k, err := c.UseAs(c.Args[1], value.List)
	switch {
	case err != nil:
		return err
	case !k.Exists():
		c.Out.NullArray()
	case count == 0:
		c.Out.Array(0)
	default:
		takeSome(c, k, end, count)
	}
	return nil
}

// takeOne pops an element into the reply.
func takeOne(c *engine.Call, k *engine.Key, end list.End) {
	list.Of(c.Edit(k)).Pop(end, c.Limits(), func(e pack.Element) { elements.Write(c.Out, e) })
	c.Store(k, ends[end].popEvent)
}

// takeSome pops at least one element and at most limit into an array, and returns their number.
func takeSome(c *engine.Call, k *engine.Key, end list.End, limit int64) int64 {
	l := list.Of(c.Edit(k))
	count := int(min(limit, int64(l.Len())))
	front := count
	back := 0
	from := 0
	if end == list.Back {
		front, back, from = 0, count, l.Len()-count
	}
	c.Out.Array(count)
	if isLong(c, l, from, count) {
		replyLazily(c, l, from, count, end)
		l.Trim(front, back, c.Limits())
	} else {
		for range count {
			l.Pop(end, c.Limits(), func(e pack.Element) { elements.Write(c.Out, e) })
		}
	}
	c.Store(k, ends[end].popEvent)
	c.CountChanges(count - 1)
	return int64(count)
}

func blockingPop(end list.End) func(*engine.Call) error {
	return func(c *engine.Call) error {
		names := c.Args[1 : len(c.Args)-1]
		timeout, err := spec.TimeoutSeconds(c.Args[len(c.Args)-1], c.Now)
		if err != nil {
			return err
		}
		k, err := popping.FindFirst(c, names, value.List)
		if err != nil {
			return err
		}
		if k == nil {
			return c.Block(names, value.List, timeout)
		}
		c.Out.Array(2)
		c.Out.Bulk(k.Name)
		takeOne(c, k, end)
		c.LogAs(ends[end].popCommand, k.Name)
		return nil
	}
}

// popFirst replies, unless all the lists are missing.
func popFirst(c *engine.Call, p popping.Request[list.End]) (replied bool, err error) {
	k, err := popping.FindFirst(c, p.Names, value.List)
	if k == nil || err != nil {
		return false, err
	}
	c.Out.Array(2)
	c.Out.Bulk(k.Name)
	c.LogAs(ends[p.End].popCommand, k.Name, c.IntArg(takeSome(c, k, p.End, p.Count)))
	return true, nil
}

func lmpop(c *engine.Call) error {
	p, err := popping.Parse(c.Args[1:], parseEnd)
	if err != nil {
		return err
	}
	if replied, err := popFirst(c, p); replied || err != nil {
		return err
	}
	c.Out.NullArray()
	return nil
}

func blmpop(c *engine.Call) error {
	p, err := popping.Parse(c.Args[2:], parseEnd)
	if err != nil {
		return err
	}
	timeout, err := spec.TimeoutSeconds(c.Args[1], c.Now)
	if err != nil {
		return err
	}
	if replied, err := popFirst(c, p); replied || err != nil {
		return err
	}
	return c.Block(p.Names, value.List, timeout)
}
