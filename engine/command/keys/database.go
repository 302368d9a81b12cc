package keys

import (
	"math"

	"github.com/cairn/cairn/engine"
)

var databaseCommands = []engine.Command{
	{
		Name: "DBSIZE", Arity: 1, Group: engine.ServerGroup, Flags: engine.ReadOnly | engine.Fast, Categories: engine.KeyspaceCategory, Run: size,
		Tips:  []string{engine.TipToAllShards, engine.TipSum},
		Since: "1.0.0", Summary: "Counts the keys of the selected database.",
	},
	flushRow("FLUSHDB", "Deletes every key of the selected database.", func(c *engine.Call) { c.Flush(c.DB(), 1) }),
	flushRow("FLUSHALL", "Deletes every key of every database.", func(c *engine.Call) { c.Flush(0, c.Config().Databases) }),
	{
		Name: "SWAPDB", Arity: 3, Group: engine.ServerGroup, Flags: engine.Write | engine.Fast, Categories: dangerous, Run: swap,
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
		Name: name, Arity: -1, Group: engine.ServerGroup, Flags: engine.Write | engine.Shrinks, Categories: dangerous,
		Tips:  []string{engine.TipToAllShards, engine.TipAllSucceeded},
		Since: "1.0.0", Syntax: "[ASYNC | SYNC]", Summary: summary,
		Run: func(c *engine.Call) error {
			if len(c.Args) > 2 || len(c.Args) == 2 && !engine.Is(c.Args[1], "ASYNC") && !engine.Is(c.Args[1], "SYNC") {
				return engine.ErrSyntax
			}
			flush(c)
			c.Out.OK()
			return nil
		},
	}
}

func swap(c *engine.Call) error {
	a, err := engine.IntBetween(c.Args[1], math.MinInt32, math.MaxInt32, "ERR invalid first DB index")
	if err != nil {
		return err
	}
	b, err := engine.IntBetween(c.Args[2], math.MinInt32, math.MaxInt32, "ERR invalid second DB index")
	if err != nil {
		return err
	}
	if min(a, b) < 0 || max(a, b) >= int64(c.Config().Databases) {
		return engine.ErrNoSuchDB
	}
	c.Swap(int(a), int(b))
	c.Out.OK()
	return nil
}
