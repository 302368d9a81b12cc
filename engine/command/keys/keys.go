// Package keys holds the commands that work on keys of any type, and on whole databases.
package keys

import (
	"bytes"
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/spec"
)

// Commands are the family's rows.
var Commands = slices.Concat(basicCommands, expireCommands, searchCommands, objectCommands, dumpCommands, databaseCommands)

var (
	summedByKey = []string{spec.TipByKey, spec.TipSum}
	readAll     = spec.KeysFrom(1, -1, 1, spec.RO)
	removeAll   = spec.KeysFrom(1, -1, 1, spec.RM|spec.Delete)
	takeFirst   = spec.KeyAt(1, spec.RW|spec.Access|spec.Delete)
)

var basicCommands = []engine.Command{
	{
		Name: "DEL", Arity: -2, Flags: spec.Write | spec.Shrinks | spec.Quick, Keys: removeAll, Run: del, Tips: summedByKey,
		Since: "1.0.0", Syntax: "key [key ...]", Summary: "Deletes keys, and counts those that existed.",
	},
	{
		Name: "UNLINK", Arity: -2, Flags: spec.Write | spec.Shrinks | spec.Fast, Keys: removeAll, Run: del, Tips: summedByKey,
		Since: "4.0.0", Syntax: "key [key ...]", Summary: "Does the same as DEL, which never waits for memory to be freed either.",
	},
	{
		Name: "EXISTS", Arity: -2, Flags: spec.ReadOnly | spec.Fast, Keys: readAll, Run: countFound(inspect), Tips: summedByKey,
		Since: "1.0.0", Syntax: "key [key ...]", Summary: "Counts the keys that exist.",
	},
	{
		Name: "TOUCH", Arity: -2, Flags: spec.ReadOnly | spec.Fast | spec.Touches, Keys: readAll, Run: countFound((*engine.Call).Use), Tips: summedByKey,
		Since: "3.2.1", Syntax: "key [key ...]", Summary: "Marks keys as just used, and counts those that exist.",
	},
	{
		Name: "TYPE", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO), Run: typeOf,
		Since: "1.0.0", Syntax: "key", Summary: "Names the type of a key's value.",
	},
	{
		Name: "RENAME", Arity: 3, Flags: spec.Write, Keys: takeFirst.And(spec.KeyAt(2, spec.OW|spec.Update)), Run: rename,
		Since: "1.0.0", Syntax: "key newkey", Summary: "Gives a key a new name, replacing whatever had it.",
	},
	{
		Name: "RENAMENX", Arity: 3, Flags: spec.Write | spec.Fast, Keys: takeFirst.And(spec.KeyAt(2, spec.OW|spec.Insert)), Run: renameNX,
		Since: "1.0.0", Syntax: "key newkey", Summary: "Gives a key a new name, unless that is taken.",
	},
	{
		Name: "MOVE", Arity: 3, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Update), Run: move,
		Since: "1.0.0", Syntax: "key db", Summary: "Moves a key to another database, unless that has one of the same name.",
	},
	{
		Name: "COPY", Arity: -3, Flags: spec.Write | spec.Grows, Run: copyKey,
		Keys:  spec.KeyAt(1, spec.RO|spec.Access).And(spec.KeyAt(2, spec.OW|spec.Update)),
		Since: "6.2.0", Syntax: "source destination [DB destination-db] [REPLACE]", Summary: "Copies a key's value and TTL.",
	},
}

func del(c *engine.Call) error {
	deleted := 0
	for _, name := range c.Args[1:] {
		k := c.FindOrExpire(c.DB(), name)
		if remove(c, k) {
			deleted++
		}
		c.Done(k)
	}
	c.Out.Count(deleted)
	return nil
}

func remove(c *engine.Call, k *engine.Key) bool {
	if !c.Delete(k) {
		return false
	}
	c.Notify(config.EventGeneric, "del", k)
	return true
}

func countFound(find func(*engine.Call, []byte) *engine.Key) func(*engine.Call) error {
	return func(c *engine.Call) error {
		found := 0
		for _, name := range c.Args[1:] {
			k := find(c, name)
			if k.Exists() {
				found++
			}
			c.Done(k)
		}
		c.Out.Count(found)
		return nil
	}
}

// inspect finds a key for a command that reads only facts about it, which counts as no use.
func inspect(c *engine.Call, name []byte) *engine.Key {
	k := c.FindOrExpire(c.DB(), name)
	c.CountRead(k)
	return k
}

// destination finds the key that MOVE or COPY writes.
func destination(c *engine.Call, db int, name []byte) *engine.Key {
	k := c.FindOrExpire(db, name)
	c.Touch(k)
	return k
}

func typeOf(c *engine.Call) error {
	c.Out.Status(inspect(c, c.Args[1]).Type().String())
	return nil
}

func rename(c *engine.Call) error {
	_, err := renameKey(c, true)
	if err == nil {
		c.Out.OK()
	}
	return err
}

func renameNX(c *engine.Call) error {
	renamed, err := renameKey(c, false)
	if err == nil {
		c.Out.Flag(renamed)
	}
	return err
}

func renameKey(c *engine.Call, replace bool) (bool, error) {
	from := c.Use(c.Args[1])
	if !from.Exists() {
		return false, spec.ErrNoSuchKey
	}
	to := c.Use(c.Args[2])
	if bytes.Equal(from.Name, to.Name) || to.Exists() && !replace {
		return false, nil
	}
	transfer(c, from, to, "rename")
	return true, nil
}

// transfer moves a value with its deadline and its record of use.
func transfer(c *engine.Call, from, to *engine.Key, event string) {
	to.Access = from.Access
	c.Replace(to, from.Value, from.Deadline, "")
	c.Delete(from)
	c.Notify(config.EventGeneric, event+"_from", from)
	c.Notify(config.EventGeneric, event+"_to", to)
}

func move(c *engine.Call) error {
	db, err := spec.Database(c.Args[2], c.Config().Databases)
	switch {
	case err != nil:
		return err
	case db == c.DB():
		return spec.ErrSameObject
	}
	from := c.Use(c.Args[1])
	if !from.Exists() {
		c.Out.Int(0)
		return nil
	}
	to := destination(c, db, c.Args[1])
	c.Out.Flag(!to.Exists())
	if !to.Exists() {
		transfer(c, from, to, "move")
	}
	return nil
}

func copyKey(c *engine.Call) (err error) {
	db, replace := c.DB(), false
	for args := c.Args[3:]; len(args) > 0; args = args[1:] {
		switch {
		case spec.Is(args[0], "REPLACE"):
			replace = true
		case spec.Is(args[0], "DB") && len(args) > 1:
			args = args[1:]
			if db, err = spec.Database(args[0], c.Config().Databases); err != nil {
				return err
			}
		default:
			return spec.ErrSyntax
		}
	}
	if db == c.DB() && bytes.Equal(c.Args[1], c.Args[2]) {
		return spec.ErrSameObject
	}
	from := c.CountSource(c.Use(c.Args[1]))
	if !from.Exists() {
		c.Out.Int(0)
		return nil
	}
	to := destination(c, db, c.Args[2])
	copies := replace || !to.Exists()
	if copies {
		c.Replace(to, from.Value.Clone(), from.Deadline, "copy_to")
	}
	c.Out.Flag(copies)
	return nil
}
