package admin

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
)

const (
	noCluster    = "Replies that cluster support is disabled."
	asksAdmin    = spec.Admin | anyTime
	changesNodes = spec.Admin | spec.Stale | spec.NoAsyncLoading
)

// ClusterCommands answer as a Redis that is not part of a cluster does. Libraries probe with them.
var ClusterCommands = inGroup(spec.ClusterGroup, []engine.Command{
	{
		Name: "CLUSTER", Arity: -2, Since: "3.0.0", Summary: noCluster,
		Sub: []engine.Command{
			clusterRow("ADDSLOTS", "slot [slot ...]", -3, "3.0.0", changesNodes),
			clusterRow("ADDSLOTSRANGE", "start end [start end ...]", -4, "7.0.0", changesNodes),
			clusterRow("BUMPEPOCH", "", 2, "3.0.0", changesNodes, unpredictable...),
			clusterRow("COUNT-FAILURE-REPORTS", "node-id", 3, "3.0.0", asksAdmin, unpredictable...),
			clusterRow("COUNTKEYSINSLOT", "slot", 3, "3.0.0", spec.Stale),
			clusterRow("DELSLOTS", "slot [slot ...]", -3, "3.0.0", changesNodes),
			clusterRow("DELSLOTSRANGE", "start end [start end ...]", -4, "7.0.0", changesNodes),
			clusterRow("FAILOVER", "[FORCE | TAKEOVER]", -2, "3.0.0", changesNodes),
			clusterRow("FLUSHSLOTS", "", 2, "3.0.0", changesNodes),
			clusterRow("FORGET", "node-id", 3, "3.0.0", changesNodes),
			clusterRow("GETKEYSINSLOT", "slot count", 4, "3.0.0", spec.Stale, unpredictable...),
			clusterRow("INFO", "", 2, "3.0.0", anyTime, unpredictable...),
			clusterRow("KEYSLOT", "key", 3, "3.0.0", anyTime),
			clusterRow("LINKS", "", 2, "7.0.0", anyTime, unpredictable...),
			clusterRow("MEET", "ip port [bus-port]", -4, "3.0.0", changesNodes),
			clusterRow("MIGRATION", "action argument [argument ...]", -4, "8.4.0", changesNodes),
			clusterRow("MYID", "", 2, "3.0.0", anyTime),
			clusterRow("MYSHARDID", "", 2, "7.2.0", anyTime, unpredictable...),
			clusterRow("NODES", "", 2, "3.0.0", anyTime, unpredictable...),
			clusterRow("REPLICAS", "node-id", 3, "5.0.0", asksAdmin, unpredictable...),
			clusterRow("REPLICATE", "node-id", 3, "3.0.0", changesNodes),
			clusterRow("RESET", "[HARD | SOFT]", -2, "3.0.0", spec.Admin|spec.NoScript|spec.Stale),
			clusterRow("SAVECONFIG", "", 2, "3.0.0", changesNodes),
			clusterRow("SET-CONFIG-EPOCH", "epoch", 3, "3.0.0", changesNodes),
			clusterRow("SETSLOT", "slot state [node-id]", -4, "3.0.0", changesNodes),
			clusterRow("SHARDS", "", 2, "7.0.0", anyTime, unpredictable...),
			clusterRow("SLAVES", "node-id", 3, "3.0.0", asksAdmin, unpredictable...),
			clusterRow("SLOT-STATS", "filter argument [argument ...]", -4, "8.2.0", anyTime, unpredictable...),
			clusterRow("SLOTS", "", 2, "3.0.0", anyTime, unpredictable...),
			clusterRow("SYNCSLOTS", "action [argument ...]", -3, "8.4.0", changesNodes, unpredictable...),
			clusterRow("HELP", "", 2, "5.0.0", anyTime),
		},
	},
	connectionRow("READONLY", anyTime), connectionRow("READWRITE", anyTime), connectionRow("ASKING", 0),
})

func clusterRow(name, syntax string, arity int, since string, flags spec.Flag, tips ...string) engine.Command {
	return engine.Command{
		Name: name, Syntax: syntax, Arity: arity, Flags: flags | spec.NoData, Tips: tips, Since: since, Summary: noCluster,
		Serve: func(*engine.ServerCall) error { return spec.Error("ERR This instance has cluster support disabled") },
	}
}

func connectionRow(name string, flags spec.Flag) engine.Command {
	row := clusterRow(name, "", 1, "3.0.0", flags|spec.Fast)
	row.Categories = spec.ConnectionCategory
	return row
}
