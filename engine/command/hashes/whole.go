package hashes

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/elements"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/hash"
	"github.com/cairn/cairn/engine/value/pack"
)

var (
	anyOrder = []string{"nondeterministic_output_order"}
	anyReply = []string{"nondeterministic_output"}
)

var wholeCommands = []engine.Command{
	{Name: "HGETALL", Arity: 2, Group: spec.HashGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readKey, Run: (fieldPart | valuePart).list, Tips: anyOrder,
		Since: "2.0.0", Syntax: "key", Summary: "Lists every field with its value."},
	{Name: "HKEYS", Arity: 2, Group: spec.HashGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readKey, Run: fieldPart.list, Tips: anyOrder,
		Since: "2.0.0", Syntax: "key", Summary: "Lists every field's name."},
	{Name: "HVALS", Arity: 2, Group: spec.HashGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readKey, Run: valuePart.list, Tips: anyOrder,
		Since: "2.0.0", Syntax: "key", Summary: "Lists every field's value."},
	{Name: "HSCAN", Arity: -3, Group: spec.HashGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readKey, Run: hscan, Tips: anyReply,
		Since: "2.8.0", Syntax: "key cursor [MATCH pattern] [COUNT count] [NOVALUES]", Summary: "Goes through the fields a few at a time."},
	{Name: "HRANDFIELD", Arity: -2, Group: spec.HashGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readKey, Run: hrandfield, Tips: anyReply,
		Since: "6.2.0", Syntax: "key [count [WITHVALUES]]", Summary: "Picks fields at random. With a negative count they may repeat."},
}

// parts says what a listing shows of each field.
type parts uint8

const (
	fieldPart parts = 1 << iota
	valuePart
)

func (p parts) list(c *engine.Call) error {
	t, err := open(c)
	if err != nil {
		return err
	}
	t.expireForListing()
	now := cutoff(c)
	if n := t.hash().Len(); c.Long(elements.Work(&t.k.Value, n, n)) {
		elements.ReplyLazily(c, &t.k.Value, func(w *resp.Writer, frozen *value.Value) { p.write(w, hash.Of(frozen), now) })
	} else {
		p.write(c.Out, t.hash(), now)
	}
	return nil
}

func (p parts) write(w *resp.Writer, h *hash.Hash, now int64) {
	due := h.CountBefore(now)
	if p == fieldPart|valuePart {
		w.Map(h.Len() - due)
	} else {
		w.Array(h.Len() - due)
	}
	show := func(field, val pack.Element) bool {
		if p&fieldPart != 0 {
			elements.Write(w, field)
		}
		if p&valuePart != 0 {
			elements.Write(w, val)
		}
		return true
	}
	if due == 0 {
		h.All(show)
		return
	}
	h.AllTimed(func(field, val pack.Element, deadline int64) bool {
		return keyspace.IsPast(deadline, now) || show(field, val)
	})
}

// collection is a hash whose scans skip the fields that are due at a time.
type collection struct {
	*hash.Hash
	now int64
}

func view(v *value.Value) elements.Collection { return hash.Of(v) }

func viewAt(now int64) elements.View {
	return func(v *value.Value) elements.Collection { return collection{hash.Of(v), now} }
}

func (c collection) Scan(cursor uint64, count int, visit func(field, val pack.Element)) uint64 {
	return c.Hash.Scan(cursor, count, func(field, val pack.Element) {
		if !isDue(c.Hash, field, c.now) {
			visit(field, val)
		}
	})
}

func hscan(c *engine.Call) error {
	if c.MustLogMisses() {
		if k := c.FindOrExpire(c.DB(), c.Args[1]); k.Type() == value.Hash {
			target{c: c, k: k}.expireForListing()
		}
	}
	return elements.Scan(c, value.Hash, viewAt(cutoff(c)))
}

func hrandfield(c *engine.Call) error {
	sample, err := elements.ParseSampleWith(c, "WITHVALUES")
	if err != nil {
		return err
	}
	t, err := open(c)
	if err != nil {
		return err
	}
	t.expireForListing()
	ExpireFields(c, t.k)
	switch now := cutoff(c); {
	case t.hasDue(): // Too many are due to remove them under the lock.
		sample.ReplyLazily(c, &t.k.Value, func(frozen *value.Value) elements.Collection {
			dropDue(hash.Of(frozen), now)
			return view(frozen)
		})
	case sample.Bare && t.k.Exists():
		var room pack.Buffer
		field, _ := t.hash().Random(c.Random(), &room)
		elements.Write(c.Out, field)
	default:
		sample.Reply(c, &t.k.Value, view)
	}
	return nil
}
