package admin

import (
	"github.com/cairn/cairn/engine"
)

// ClusterCommands answer as a Redis that is not part of a cluster does. Libraries probe with them.
var ClusterCommands = inGroup(engine.ClusterGroup, []engine.Command{
	{
		Name: "CLUSTER", Arity: -2, Since: "3.0.0", Summary: noCluster,
		Sub: []engine.Command{
			clusterRow("INFO", 2, "3.0.0", anyTime, unpredictable),
			keySlotRow(),
			clusterRow("MYID", 2, "3.0.0", anyTime, nil),
			clusterRow("NODES", 2, "3.0.0", anyTime, unpredictable),
			clusterRow("SHARDS", 2, "7.0.0", anyTime, unpredictable),
			clusterRow("SLOTS", 2, "3.0.0", anyTime, unpredictable),
			clusterRow("HELP", 2, "5.0.0", anyTime, nil),
		},
	},
	connectionRow("READONLY", anyTime), connectionRow("READWRITE", anyTime), connectionRow("ASKING", 0),
})

const noCluster = "Replies that cluster support is disabled."

func clusterRow(name string, arity int, since string, flags engine.Flag, tips []string) engine.Command {
	return engine.Command{
		Name: name, Arity: arity, Flags: flags | engine.NoData, Tips: tips, Since: since, Summary: noCluster,
		Run: func(*engine.Call) error { return engine.Error("ERR This instance has cluster support disabled") },
	}
}

func keySlotRow() engine.Command {
	row := clusterRow("KEYSLOT", 3, "3.0.0", anyTime, nil)
	row.Syntax = "key"
	return row
}

func connectionRow(name string, flags engine.Flag) engine.Command {
	row := clusterRow(name, 1, "3.0.0", flags|engine.Fast, nil)
	row.Categories = engine.ConnectionCategory
	return row
}
