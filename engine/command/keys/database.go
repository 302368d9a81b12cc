package keys

import (
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
)

var databaseCommands = []engine.Command{
	{
		Name: "DBSIZE", Arity: 1, Group: spec.ServerGroup, Flags: spec.ReadOnly | spec.Fast, Categories: spec.KeyspaceCategory, Run: size,
		Tips:  []string{spec.TipToAllShards, spec.TipSum},
		Since: "1.0.0", Summary: "Counts the keys of the selected database.",
	},
	flushRow("FLUSHDB", "Deletes every key of the selected database.", func(c *engine.Call) { c.Flush(c.DB(), 1) }),
	flushRow("FLUSHALL", "Deletes every key of every database.", func(c *engine.Call) { c.Flush(0, c.Config().Databases) }),
	{
		Name: "SWAPDB", Arity: 3, Group: spec.ServerGroup, Flags: spec.Write | spec.Fast, Categories: dangerous, Run: swap,
		Since: "4.0.0", Syntax: "index1 index2", Summary: "Exchanges the keys of two databases.",
	},
}

func size(c *engine.Call) error {
	c.Out.Int(c.Keyspace(c.DB()).Len())
	return nil
}

// flushRow takes ASYNC and SYNC alike, since a flush takes no time.
func flushRow(name, summary string, flush func(*engine.Call)) engine.Command {
	return engine.Command{
		Name: name, Arity: -1, Group: spec.ServerGroup, Flags: spec.Write | spec.Shrinks, Categories: dangerous,
		Tips:  []string{spec.TipToAllShards, spec.TipAllSucceeded},
		Since: "1.0.0", Syntax: "[ASYNC | SYNC]", Summary: summary,
		Run: func(c *engine.Call) error {
			if len(c.Args) > 2 || len(c.Args) == 2 && !spec.Is(c.Args[1], "ASYNC") && !spec.Is(c.Args[1], "SYNC") {
				return spec.ErrSyntax
			}
			flush(c)
			c.Out.OK()
			return nil
		},
	}
}

func swap(c *engine.Call) error {
	a, err := spec.IntBetween(c.Args[1], math.MinInt32, math.MaxInt32, "ERR invalid first DB index")
	if err != nil {
		return err
	}
	b, err := spec.IntBetween(c.Args[2], math.MinInt32, math.MaxInt32, "ERR invalid second DB index")
	if err != nil {
		return err
	}
	if min(a, b) < 0 || max(a, b) >= int64(c.Config().Databases) {
		return spec.ErrNoSuchDB
	}
	c.Swap(int(a), int(b))
	c.Out.OK()
	return nil
}
