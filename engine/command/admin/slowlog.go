package admin

import (
	"math"
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
)

const watches = spec.Admin | anyTime

var slowlogRow = engine.Command{
	Name: "SLOWLOG", Arity: -2, Since: "2.2.12", Summary: "Looks at the commands that took long.",
	Sub: []engine.Command{
		{
			Name: "GET", Arity: -2, Flags: watches, Serve: getSlow, Tips: []string{spec.TipToAllNodes, spec.TipUnpredictable},
			Since: "2.2.12", Syntax: "[count]", Summary: "Returns the latest slow commands: ten, or all for -1.",
		},
		{
			Name: "LEN", Arity: 2, Flags: watches, Serve: countSlow, Tips: []string{spec.TipToAllNodes, spec.TipSum, spec.TipUnpredictable},
			Since: "2.2.12", Summary: "Counts the entries.",
		},
		{
			Name: "RESET", Arity: 2, Flags: watches, Serve: resetSlow, Tips: []string{spec.TipToAllNodes, spec.TipAllSucceeded},
			Since: "2.2.12", Summary: "Forgets the entries.",
		},
		engine.HelpRow("6.2.0"),
	},
}

func getSlow(c *engine.ServerCall) (err error) {
	count := int64(10)
	switch {
	case len(c.Args) > 3:
		return c.SubcommandError()
	case len(c.Args) == 3:
		if count, err = spec.IntBetween(c.Args[2], -1, math.MaxInt64, "ERR count should be greater than or equal to -1"); err != nil {
			return err
		}
	}
	entries := c.Engine().Stats.Slowlog.Entries
	w := c.Out
	if count >= 0 && count < int64(len(entries)) {
		entries = entries[len(entries)-int(count):]
	}
	w.Array(len(entries))
	for _, entry := range slices.Backward(entries) {
		w.Array(6)
		w.Int(entry.ID)
		w.Int(entry.Time)
		w.Int(entry.Took.Microseconds())
		w.Array(len(entry.Args))
		for _, arg := range entry.Args {
			w.Bulk(arg)
		}
		w.BulkString(entry.Address)
		w.BulkString(entry.ClientName)
	}
	return nil
}

func countSlow(c *engine.ServerCall) error {
	c.Out.Count(len(c.Engine().Stats.Slowlog.Entries))
	return nil
}

func resetSlow(c *engine.ServerCall) error {
	c.Engine().Stats.Slowlog.Trim(0)
	c.Out.OK()
	return nil
}
