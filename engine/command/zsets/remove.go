package zsets

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/zset"
)

var deletesFromKey = spec.KeyAt(1, spec.RW|spec.Delete)

var removalCommands = []engine.Command{
	{Name: "ZREM", Arity: -3, Group: spec.SortedSetGroup, Flags: spec.Write | spec.Shrinks | spec.Fast,
		Keys: deletesFromKey, Run: zrem, Warm: warm(zset.ToChange),
		Since: "1.2.0", Syntax: "key member [member ...]", Summary: "Removes the members named."},
	{Name: "ZREMRANGEBYRANK", Arity: 4, Group: spec.SortedSetGroup, Flags: spec.Write | spec.Shrinks, Keys: deletesFromKey,
		Run:   removeRange(byRank, "zremrangebyrank"),
		Since: "2.0.0", Syntax: "key start stop", Summary: "Removes the members between two ranks."},
	{Name: "ZREMRANGEBYSCORE", Arity: 4, Group: spec.SortedSetGroup, Flags: spec.Write | spec.Shrinks, Keys: deletesFromKey,
		Run:   removeRange(byScore, "zremrangebyscore"),
		Since: "1.2.0", Syntax: "key min max", Summary: "Removes the members between two scores."},
	{Name: "ZREMRANGEBYLEX", Arity: 4, Group: spec.SortedSetGroup, Flags: spec.Write | spec.Shrinks, Keys: deletesFromKey,
		Run:   removeRange(byLex, "zremrangebylex"),
		Since: "2.8.9", Syntax: "key min max", Summary: "Removes the members between two names, where all scores are equal."},
}

func zrem(c *engine.Call) error {
	k, z, err := Find(c, c.Args[1])
	if err != nil {
		return err
	}
	removed := 0
	for _, member := range c.Args[2:] {
		if p := z.Find(member); p.Found {
			removed++
			if removed == 1 {
				c.Edit(k)
			}
			z.Remove(p)
		}
	}
	if removed > 0 {
		c.Store(k, "zrem")
		c.CountChanges(removed - 1)
	}
	c.Out.Count(removed)
	return nil
}

func removeRange(m measure, event string) func(*engine.Call) error {
	return func(c *engine.Call) error {
		k, s, err := findSpan(c, m)
		switch {
		case err != nil:
		case c.ShouldOffload(min(s.len(), 4*(zset.Of(&k.Value).Len()-s.len()))): // If few stay, they make a new set.
			rest := k.Value.Clone()
			c.Offload(c.Args[1:2], func() (value.Value, bool) {
				zset.Of(&rest).RemoveRanks(s.from, s.to)
				return rest, true
			})
		default:
			s.remove(c, k, event)
			c.Out.Count(s.len())
		}
		return err
	}
}

func (s span) remove(c *engine.Call, k *engine.Key, event string) {
	if s.len() == 0 {
		return
	}
	if rest, made := c.Offloaded(); made {
		k.Value = rest
	} else {
		zset.Of(c.Edit(k)).RemoveRanks(s.from, s.to)
	}
	c.Store(k, event)
	c.CountChanges(s.len() - 1)
}
