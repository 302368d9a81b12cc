package zsets

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/popping"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/zset"
)

const (
	pops    = spec.Write | spec.Shrinks
	takenBy = spec.RW | spec.Access | spec.Delete
)

var popCommands = []engine.Command{
	{Name: "ZPOPMIN", Arity: -2, Group: spec.SortedSetGroup, Flags: pops | spec.Fast, Keys: spec.KeyAt(1, takenBy), Run: bottom.pop,
		Since: "5.0.0", Syntax: "key [count]", Summary: "Removes and gives the members with the lowest scores."},
	{Name: "ZPOPMAX", Arity: -2, Group: spec.SortedSetGroup, Flags: pops | spec.Fast, Keys: spec.KeyAt(1, takenBy), Run: top.pop,
		Since: "5.0.0", Syntax: "key [count]", Summary: "Removes and gives the members with the highest scores."},
	{Name: "BZPOPMIN", Arity: -3, Group: spec.SortedSetGroup, Flags: pops | spec.Blocking | spec.Fast,
		Keys: spec.KeysFrom(1, -2, 1, takenBy), Run: bottom.popOrBlock,
		Since: "5.0.0", Syntax: "key [key ...] timeout", Summary: "Pops the lowest member of the first key that has one, or waits for one."},
	{Name: "BZPOPMAX", Arity: -3, Group: spec.SortedSetGroup, Flags: pops | spec.Blocking | spec.Fast,
		Keys: spec.KeysFrom(1, -2, 1, takenBy), Run: top.popOrBlock,
		Since: "5.0.0", Syntax: "key [key ...] timeout", Summary: "Pops the highest member of the first key that has one, or waits for one."},
	{Name: "ZMPOP", Arity: -4, Group: spec.SortedSetGroup, Flags: pops, Keys: spec.KeysCountedAt(1, takenBy), Run: zmpop,
		Since: "7.0.0", Syntax: inputsSyntax + " <MIN | MAX> [COUNT count]", Summary: "Pops members from the first key that has any."},
	{Name: "BZMPOP", Arity: -5, Group: spec.SortedSetGroup, Flags: pops | spec.Blocking, Keys: spec.KeysCountedAt(2, takenBy), Run: bzmpop,
		Since: "7.0.0", Syntax: "timeout " + inputsSyntax + " <MIN | MAX> [COUNT count]", Summary: "ZMPOP that waits while all the keys are empty."},
}

// side is the end of a set to pop from.
type side struct {
	highest bool
	command []byte
	event   string
}

var (
	bottom = &side{false, []byte("ZPOPMIN"), "zpopmin"}
	top    = &side{true, []byte("ZPOPMAX"), "zpopmax"}
)

func parseSide(arg []byte) (*side, error) {
	switch {
	case spec.Is(arg, "MIN"):
		return bottom, nil
	case spec.Is(arg, "MAX"):
		return top, nil
	}
	return nil, spec.ErrSyntax
}

func (s *side) span(k *engine.Key, count int64) span {
	return span{0, zset.Of(&k.Value).Len(), s.highest}.limit(0, count)
}

// take removes what has been replied with, and logs a plain pop.
func (s *side) take(c *engine.Call, k *engine.Key, taken span) {
	if taken.len() > 0 {
		taken.remove(c, k, s.event)
		c.LogAs(s.command, k.Name, c.IntArg(int64(taken.len())))
	}
}

func (s *side) pop(c *engine.Call) (err error) {
	count, l := int64(1), flat
	if len(c.Args) > 3 {
		return spec.ErrSyntax
	}
	if len(c.Args) == 3 {
		if count, err = spec.Positive(c.Args[2]); err != nil {
			return err
		}
		l = layoutFor(c, true)
	}
	k, z, err := Find(c, c.Args[1])
	if err != nil {
		return err
	}
	taken := s.span(k, count)
	taken.reply(c, z, l)
	s.take(c, k, taken)
	return nil
}

func (s *side) popOrBlock(c *engine.Call) error {
	names := c.Args[1 : len(c.Args)-1]
	timeout, err := spec.TimeoutSeconds(c.Args[len(c.Args)-1], c.Now)
	if err != nil {
		return err
	}
	k, err := popping.FindFirst(c, names, value.ZSet)
	if err != nil {
		return err
	}
	if k == nil {
		return c.Block(names, value.ZSet, timeout)
	}
	taken := s.span(k, 1)
	var room pack.Buffer
	e := zset.Of(&k.Value).At(taken.from, &room)
	c.Out.Array(3)
	c.Out.Bulk(k.Name)
	flat.write(c.Out, e.Member, e.Score)
	s.take(c, k, taken)
	return nil
}

// popFirst replies, unless all the keys are missing.
func popFirst(c *engine.Call, r popping.Request[*side]) (replied bool, err error) {
	k, err := popping.FindFirst(c, r.Names, value.ZSet)
	if k == nil {
		return false, err
	}
	taken := r.End.span(k, r.Count)
	c.Out.Array(2)
	c.Out.Bulk(k.Name)
	taken.reply(c, zset.Of(&k.Value), paired)
	r.End.take(c, k, taken)
	return true, nil
}

func zmpop(c *engine.Call) error {
	r, err := popping.Parse(c.Args[1:], parseSide)
	if err != nil {
		return err
	}
	if replied, err := popFirst(c, r); replied || err != nil {
		return err
	}
	c.Out.NullArray()
	return nil
}

func bzmpop(c *engine.Call) error {
	r, err := popping.Parse(c.Args[2:], parseSide)
	if err != nil {
		return err
	}
	timeout, err := spec.TimeoutSeconds(c.Args[1], c.Now)
	if err != nil {
		return err
	}
	if replied, err := popFirst(c, r); replied || err != nil {
		return err
	}
	return c.Block(r.Names, value.ZSet, timeout)
}
