package sets

import (
	"math/rand/v2"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/elements"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/set"
)

var wholeCommands = []engine.Command{
	{Name: "SMEMBERS", Arity: 2, Group: spec.SetGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readKey, Run: smembers, Tips: anyOrder,
		Since: "1.0.0", Syntax: "key", Summary: "Lists every member."},
	{Name: "SSCAN", Arity: -3, Group: spec.SetGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readKey, Run: sscan, Tips: anyReply,
		Since: "2.8.0", Syntax: "key cursor [MATCH pattern] [COUNT count]", Summary: "Goes through the members a few at a time."},
	{Name: "SRANDMEMBER", Arity: -2, Group: spec.SetGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readKey, Run: srandmember, Tips: anyReply,
		Since: "1.0.0", Syntax: "key [count]", Summary: "Picks members at random. With a negative count they may repeat."},
	{Name: "SPOP", Arity: -2, Group: spec.SetGroup, Flags: quickWrite | spec.Shrinks, Keys: takeKey, Run: spop, Tips: anyReply,
		Since: "1.0.0", Syntax: "key [count]", Summary: "Removes members picked at random, and replies with them."},
}

func smembers(c *engine.Call) error {
	k, _, err := open(c)
	if err == nil {
		replyMembers(c, &k.Value)
	}
	return err
}

func replyMembers(c *engine.Call, v *value.Value) {
	if n := set.Of(v).Len(); c.Long(elements.Work(v, n, n)) {
		elements.ReplyLazily(c, v, writeMembers)
	} else {
		writeMembers(c.Out, v)
	}
}

func writeMembers(w *resp.Writer, v *value.Value) {
	s := set.Of(v)
	n := s.Len()
	w.Set(n)
	if s.IsIntset() {
		ints := s.Ints()
		for rank := range n {
			w.BulkInt(ints.At(rank))
		}
		return
	}
	s.All(func(member pack.Element) bool {
		elements.Write(w, member)
		return true
	})
}

// collection is a set seen as keys without values.
type collection struct{ *set.Set }

func view(v *value.Value) elements.Collection { return collection{set.Of(v)} }

func (c collection) All(yield func(key, val pack.Element) bool) {
	c.Set.All(func(member pack.Element) bool { return yield(member, nil) })
}

func (c collection) Scan(cursor uint64, count int, visit func(key, val pack.Element)) uint64 {
	return c.Set.Scan(cursor, count, func(member pack.Element) { visit(member, nil) })
}

func (c collection) Random(rng *rand.Rand, room *pack.Buffer) (key, val pack.Element) {
	return c.Set.Random(rng, room), nil
}

func sscan(c *engine.Call) error { return elements.Scan(c, value.Set, view) }

func srandmember(c *engine.Call) error {
	if len(c.Args) > 3 {
		return spec.ErrSyntax
	}
	sample, err := elements.ParseSample(c)
	if err != nil {
		return err
	}
	k, s, err := open(c)
	switch {
	case err != nil:
	case sample.Bare && k.Exists():
		var room pack.Buffer
		elements.Write(c.Out, s.Random(c.Random(), &room))
	default:
		sample.Reply(c, &k.Value, view)
	}
	return err
}
