package keys

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
)

var expireCommands = []engine.Command{
	expireRow("EXPIRE", "1.0.0", "seconds", spec.EX, "Gives a key so many seconds to live."),
	expireRow("PEXPIRE", "2.6.0", "milliseconds", spec.PX, "Gives a key so many milliseconds to live."),
	expireRow("EXPIREAT", "1.2.0", "unix-time-seconds", spec.EXAT, "Gives a key a deadline, the time at which its TTL ends, in Unix seconds."),
	expireRow("PEXPIREAT", "2.6.0", "unix-time-milliseconds", spec.PXAT, "Gives a key a deadline in Unix milliseconds."),
	deadlineRow("TTL", "1.0.0", spec.EX, "Returns the seconds that a key has left."),
	deadlineRow("PTTL", "2.6.0", spec.PX, "Returns the milliseconds that a key has left."),
	deadlineRow("EXPIRETIME", "7.0.0", spec.EXAT, "Returns a key's deadline in Unix seconds."),
	deadlineRow("PEXPIRETIME", "7.0.0", spec.PXAT, "Returns a key's deadline in Unix milliseconds."),
	{
		Name: "PERSIST", Arity: 2, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Run: persist,
		Since: "2.2.0", Syntax: "key", Summary: "Takes a key's deadline away.",
	},
}

func expireRow(name, since, argument string, unit spec.TimeUnit, summary string) engine.Command {
	return engine.Command{
		Name: name, Arity: -3, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update),
		Run:   func(c *engine.Call) error { return expire(c, unit) },
		Since: since, Syntax: "key " + argument + " [NX | XX | GT | LT]", Summary: summary,
	}
}

func deadlineRow(name, since string, unit spec.TimeUnit, summary string) engine.Command {
	row := engine.Command{
		Name: name, Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access),
		Run:   func(c *engine.Call) error { return replyDeadline(c, unit) },
		Since: since, Syntax: "key", Summary: summary,
	}
	if !unit.Absolute {
		row.Tips = []string{spec.TipUnpredictable}
	}
	return row
}

type expireConditions struct{ nx, xx, gt, lt bool }

func parseConditions(args [][]byte) (when expireConditions, err error) {
	for _, arg := range args {
		switch spec.Word(arg) {
		case "NX":
			when.nx = true
		case "XX":
			when.xx = true
		case "GT":
			when.gt = true
		case "LT":
			when.lt = true
		default:
			return when, spec.Errorf("ERR Unsupported option %s", resp.CutAtNUL(arg, len(arg)))
		}
	}
	switch {
	case when.nx && (when.xx || when.gt || when.lt):
		err = spec.Error("ERR NX and XX, GT or LT options at the same time are not compatible")
	case when.gt && when.lt:
		err = spec.Error("ERR GT and LT options at the same time are not compatible")
	}
	return when, err
}

// allow takes a key without a deadline as living for ever.
func (when expireConditions) allow(old, next int64) bool {
	if old == value.NoDeadline {
		return !when.xx && !when.gt
	}
	return !when.nx && (!when.gt || next > old) && (!when.lt || next < old)
}

func expire(c *engine.Call, unit spec.TimeUnit) error {
	when, err := parseConditions(c.Args[3:])
	if err != nil {
		return err
	}
	amount, err := spec.Int(c.Args[2])
	if err != nil {
		return err
	}
	deadline, ok := unit.Deadline(amount, c.Now)
	if !ok {
		return c.ExpireTimeError()
	}
	k := c.Use(c.Args[1])
	applies := k.Exists() && when.allow(k.Deadline, deadline)
	switch {
	case !applies:
	case c.AlreadyPast(deadline):
		remove(c, k)
		c.LogAs(engine.Arg(c, "DEL"), k.Name)
	default:
		// Zero would mean no deadline. Only a replay gets here with a time so early.
		k.Deadline = max(deadline, 1)
		c.Store(k, "expire")
		c.LogAs(engine.Arg(c, "PEXPIREAT"), k.Name, c.IntArg(deadline))
	}
	c.Out.Flag(applies)
	return nil
}

func replyDeadline(c *engine.Call, unit spec.TimeUnit) error {
	k := inspect(c, c.Args[1])
	millis := k.Deadline
	if !unit.Absolute {
		millis = max(millis-c.Now, 0)
	}
	switch {
	case !k.Exists():
		c.Out.Int(-2)
	case k.Deadline == value.NoDeadline:
		c.Out.Int(-1)
	default:
		c.Out.Int(int64((uint64(millis) + uint64(unit.Millis/2)) / uint64(unit.Millis)))
	}
	return nil
}

func persist(c *engine.Call) error {
	k := c.Use(c.Args[1])
	had := k.Deadline != value.NoDeadline
	if had {
		k.Deadline = value.NoDeadline
		c.Store(k, "persist")
	}
	c.Out.Flag(had)
	return nil
}
