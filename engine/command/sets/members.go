package sets

import (
	"bytes"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/set"
)

var memberCommands = []engine.Command{
	{Name: "SADD", Arity: -3, Group: spec.SetGroup, Flags: quickWrite | spec.Grows, Keys: spec.KeyAt(1, spec.RW|spec.Insert), Run: sadd, Warm: warm,
		Since: "1.0.0", Syntax: "key member [member ...]", Summary: "Adds members, and counts the new ones."},
	{Name: "SREM", Arity: -3, Group: spec.SetGroup, Flags: quickWrite | spec.Shrinks, Keys: spec.KeyAt(1, spec.RW|spec.Delete), Run: srem, Warm: warm,
		Since: "1.0.0", Syntax: "key member [member ...]", Summary: "Removes members, and the key with the last of them."},
	{Name: "SMOVE", Arity: 4, Group: spec.SetGroup, Flags: quickWrite, Keys: takeKey.And(spec.KeyAt(2, spec.RW|spec.Insert)), Run: smove,
		Since: "1.0.0", Syntax: "source destination member", Summary: "Takes a member out of one set and puts it into another."},
	{Name: "SISMEMBER", Arity: 3, Group: spec.SetGroup, Flags: quickRead | spec.Lookup, Keys: spec.KeyAt(1, spec.RO), Run: sismember, Warm: warm,
		Since: "1.0.0", Syntax: "key member", Summary: "Tells whether a member is there."},
	{Name: "SMISMEMBER", Arity: -3, Group: spec.SetGroup, Flags: quickRead | spec.Lookup, Keys: readKey, Run: smismember, Warm: warm,
		Since: "6.2.0", Syntax: "key member [member ...]", Summary: "Tells for each of several members whether it is there."},
	{Name: "SCARD", Arity: 2, Group: spec.SetGroup, Flags: quickRead, Keys: spec.KeyAt(1, spec.RO), Run: scard,
		Since: "1.0.0", Syntax: "key", Summary: "Counts the members."},
}

func sadd(c *engine.Call) error {
	k, _, err := open(c)
	if err == nil {
		c.Out.Count(add(c, k, c.Args[2:]))
	}
	return err
}

// add adds members, stores the set, and counts the new members.
func add(c *engine.Call, k *engine.Key, members [][]byte) (added int) {
	s := set.Of(c.Edit(k))
	kind := k.Value.Kind
	var room pack.Buffer
	for i, text := range members {
		member := room.Encode(text)
		if i == 0 {
			s.Expect(member, len(members), c.Limits())
		}
		if s.Add(member, c.Limits()) {
			added++
		}
	}
	if added > 0 {
		c.Store(k, "sadd")
		c.CountChanges(added - 1)
	} else if s.Kind != kind {
		c.StoreQuietly(k)
	}
	return added
}

func srem(c *engine.Call) error {
	k, s, err := open(c)
	if err != nil {
		return err
	}
	c.Edit(k)
	var room pack.Buffer
	removed := 0
	for _, text := range c.Args[2:] {
		if s.Remove(room.Encode(text)) {
			removed++
		}
	}
	if removed > 0 {
		c.Store(k, "srem")
		c.CountChanges(removed - 1)
	}
	c.Out.Count(removed)
	return nil
}

func smove(c *engine.Call) error {
	source, s, err := open(c)
	destination, destinationErr := c.UseAs(c.Args[2], value.Set)
	if err == nil && source.Exists() {
		err = destinationErr
	}
	if err != nil {
		return err
	}
	var room pack.Buffer
	member := room.Encode(c.Args[3])
	found := s.Has(member)
	if found && !bytes.Equal(source.Name, destination.Name) {
		set.Of(c.Edit(source)).Remove(member)
		c.Store(source, "srem")
		add(c, destination, c.Args[3:])
	}
	c.Out.Flag(found)
	return nil
}

func sismember(c *engine.Call) error {
	_, s, err := open(c)
	if err == nil {
		var room pack.Buffer
		c.Out.Flag(s.Has(room.Encode(c.Args[2])))
	}
	return err
}

func smismember(c *engine.Call) error {
	_, s, err := open(c)
	if err != nil {
		return err
	}
	var room pack.Buffer
	c.Out.Array(len(c.Args) - 2)
	for _, text := range c.Args[2:] {
		c.Out.Flag(s.Has(room.Encode(text)))
	}
	return nil
}

func scard(c *engine.Call) error {
	_, s, err := open(c)
	if err == nil {
		c.Out.Count(s.Len())
	}
	return err
}
