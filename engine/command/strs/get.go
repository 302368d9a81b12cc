package strs

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/str"
)

var getCommands = []engine.Command{
	{Name: "GET", Arity: 2, Group: spec.StringGroup, Flags: reads, Keys: readKey, Run: get,
		Since: "1.0.0", Syntax: "key", Summary: "Reads a string."},
	{Name: "STRLEN", Arity: 2, Group: spec.StringGroup, Flags: reads, Keys: spec.KeyAt(1, spec.RO), Run: strlen,
		Since: "2.2.0", Syntax: "key", Summary: "Counts the bytes of a string."},
	{Name: "GETDEL", Arity: 2, Group: spec.StringGroup, Flags: spec.Write | spec.Shrinks | spec.Fast,
		Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Delete), Run: getdel,
		Since: "6.2.0", Syntax: "key", Summary: "Reads a string and deletes it."},
	{Name: "GETEX", Arity: -2, Group: spec.StringGroup, Flags: spec.Write | spec.Fast, Keys: updatedKey, Run: getex,
		Since: "6.2.0", Syntax: "key [" + timeSyntax + " | PERSIST]", Summary: "Reads a string, and sets or clears its deadline."},
}

func get(c *engine.Call) error {
	k, err := c.UseAs(c.Args[1], value.String)
	if err == nil {
		reply(c, k)
	}
	return err
}

func strlen(c *engine.Call) error {
	k, err := c.UseAs(c.Args[1], value.String)
	if err == nil {
		c.Out.Count(str.Of(&k.Value).Len())
	}
	return err
}

func getdel(c *engine.Call) error {
	k, err := findToRead(c)
	if err == nil {
		reply(c, k)
		remove(c, k)
	}
	return err
}

func getex(c *engine.Call) error {
	var o options
	if err := o.parse(c.Args[2:], expires|persists); err != nil {
		return err
	}
	k, err := findToRead(c)
	if err != nil {
		return err
	}
	if !k.Exists() {
		c.Out.Null()
		return nil
	}
	deadline, err := o.deadline(c)
	if err != nil {
		return err
	}
	reply(c, k)
	switch {
	case o.has(expires) && c.AlreadyPast(deadline):
		remove(c, k)
	case o.has(expires):
		storeDeadline(c, k, deadline, "expire")
		c.LogAs(wordPEXPIREAT, k.Name, c.IntArg(deadline))
	case o.has(persists) && k.Deadline != value.NoDeadline:
		storeDeadline(c, k, value.NoDeadline, "persist")
		c.LogAs(wordPERSIST, k.Name)
	}
	return nil
}

func storeDeadline(c *engine.Call, k *engine.Key, deadline int64, event string) {
	c.Edit(k)
	k.Deadline = deadline
	c.Store(k, "")
	c.Notify(config.EventGeneric, event, k)
}
