package strs

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
)

var setCommands = []engine.Command{
	{Name: "SET", Arity: -3, Group: spec.StringGroup, Flags: writes | spec.Quick, Run: set,
		Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Update|spec.VariableFlags), FindKeys: setKeys,
		Since: "1.0.0", Syntax: "key value [NX | XX | " + comparisonSyntax + "] [GET] [" + timeSyntax + " | KEEPTTL]",
		Summary: "Stores a string in place of whatever the key held."},
	{Name: "SETNX", Arity: 3, Group: spec.StringGroup, Flags: writes | spec.Fast, Keys: spec.KeyAt(1, spec.OW|spec.Insert), Run: setnx,
		Since: "1.0.0", Syntax: "key value", Summary: "Stores a string if the key is missing."},
	{Name: "SETEX", Arity: 4, Group: spec.StringGroup, Flags: writes | spec.Quick, Keys: overwrittenKey, Run: setex(spec.EX),
		Since: "2.0.0", Syntax: "key seconds value", Summary: "Stores a string that lives for so many seconds."},
	{Name: "PSETEX", Arity: 4, Group: spec.StringGroup, Flags: writes | spec.Quick, Keys: overwrittenKey, Run: setex(spec.PX),
		Since: "2.6.0", Syntax: "key milliseconds value", Summary: "Stores a string that lives for so many milliseconds."},
	{Name: "GETSET", Arity: 3, Group: spec.StringGroup, Flags: writes | spec.Fast, Keys: updatedKey, Run: getset,
		Since: "1.0.0", Syntax: "key value", Summary: "Stores a string, and returns the one that it replaces."},
}

var (
	overwrittenKey = spec.KeyAt(1, spec.OW|spec.Update)

	setKeyRead        = []spec.KeyArg{{Index: 1, Flags: spec.RW | spec.Access | spec.Update}}
	setKeyCompared    = []spec.KeyArg{{Index: 1, Flags: spec.RW | spec.Update}}
	setKeyOverwritten = []spec.KeyArg{{Index: 1, Flags: spec.OW | spec.Update}}
)

// setKeys tells ACLs that SET needs leave to read only if it shows the old value.
func setKeys(args [][]byte) []spec.KeyArg {
	keys := setKeyOverwritten
	for _, arg := range args[3:] {
		if spec.Is(arg, "GET") {
			return setKeyRead
		}
		if comparisonNamed(arg) != 0 {
			keys = setKeyCompared
		}
	}
	return keys
}

func set(c *engine.Call) error {
	if len(c.Args) == 3 {
		overwrite(c, c.Use(c.Args[1]), c.Args[2], value.NoDeadline, "set")
		c.Out.OK()
		return nil
	}
	var o options
	if err := o.parse(c.Args[3:], ^persists); err != nil {
		return err
	}
	return setWith(c, &o, c.Args[2])
}

func setex(unit spec.TimeUnit) func(*engine.Call) error {
	return func(c *engine.Call) error {
		return setWith(c, &options{given: expires, unit: unit, time: c.Args[2]}, c.Args[3])
	}
}

func getset(c *engine.Call) error { return setWith(c, &options{given: returnsOld}, c.Args[2]) }

func setWith(c *engine.Call, o *options, text []byte) error {
	deadline, err := o.deadline(c)
	if err != nil {
		return err
	}
	k := c.Use(c.Args[1])
	if o.has(returnsOld) {
		c.CountRead(k)
	}
	admitted := o.admits(k)
	if (o.has(returnsOld) || (admitted && o.has(ifCompared))) && k.Exists() && k.Type() != value.String {
		return spec.ErrWrongType
	}
	if admitted && o.has(ifCompared) {
		if admitted, err = o.comparison.holds(k, o.operand); err != nil {
			return err
		}
	}

	switch {
	case o.has(returnsOld):
		reply(c, k)
	case admitted:
		c.Out.OK()
	default:
		c.Out.Null()
	}
	if admitted {
		store(c, o, k, text, deadline)
	}
	return nil
}

func store(c *engine.Call, o *options, k *engine.Key, text []byte, deadline int64) {
	if o.has(expires) && c.AlreadyPast(deadline) {
		remove(c, k)
		return
	}
	if o.has(keepsDeadline) {
		deadline = k.Deadline
	}
	overwrite(c, k, text, deadline, "set")
	if o.has(expires) {
		c.Notify(config.EventGeneric, "expire", k)
	}
	// A SET with nothing but an absolute deadline is its own effect.
	if o.given != expires || o.unit != spec.PXAT {
		o.logText(c, k.Name, text, k.Deadline)
	}
}

func setnx(c *engine.Call) error {
	k := c.Use(c.Args[1])
	missing := !k.Exists()
	if missing {
		overwrite(c, k, c.Args[2], value.NoDeadline, "set")
	}
	c.Out.Flag(missing)
	return nil
}
