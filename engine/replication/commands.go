package replication

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
)

const (
	syncFlags  = spec.Admin | spec.NoScript | spec.NoAsyncLoading | spec.NoMulti | spec.NoData
	roleFlags  = spec.Admin | spec.NoScript | spec.Stale | spec.NoAsyncLoading | spec.NoData
	roleSyntax = "<host port | NO ONE>"
)

// Commands are the family's rows.
var Commands = []engine.Command{
	{
		Name: "REPLICAOF", Arity: 3, Group: spec.ServerGroup, Flags: roleFlags, Serve: replicaOf,
		Since: "5.0.0", Syntax: roleSyntax, Summary: "Makes the server a replica of another, or a primary.",
	},
	{
		Name: "SLAVEOF", Arity: 3, Group: spec.ServerGroup, Flags: roleFlags, Serve: replicaOf,
		Since: "1.0.0", Syntax: roleSyntax, Summary: "The older name of REPLICAOF.",
	},
	{
		Name: "PSYNC", Arity: -3, Group: spec.ServerGroup, Flags: syncFlags, Serve: psync,
		Since: "2.8.0", Syntax: "replicationid offset", Summary: "Makes the connection a replica's, from where it left off if that is possible.",
	},
	{
		Name: "SYNC", Arity: 1, Group: spec.ServerGroup, Flags: syncFlags, Serve: syncAll,
		Since: "1.0.0", Summary: "Sends all the data as an RDB file, and then every write.",
	},
	{
		Name: "REPLCONF", Arity: -1, Group: spec.ServerGroup, Serve: replconf,
		Flags: spec.Admin | spec.NoScript | spec.Loading | spec.Stale | spec.AllowBusy | spec.NoData | spec.FromReplica,
		Since: "3.0.0", Syntax: "[option value ...]", Summary: "Tells a primary about a replica, and how far it has got.",
	},
	{
		Name: "FAILOVER", Arity: -1, Group: spec.ServerGroup, Flags: spec.Admin | spec.NoScript | spec.Stale | spec.NoData, Serve: failOver,
		Since: "6.2.0", Syntax: "[TO host port [FORCE]] [ABORT] [TIMEOUT milliseconds]",
		Summary: "Postpones writes until a replica has them all, and then changes places with it.",
	},
	{
		Name: "WAIT", Arity: 3, Group: spec.GenericGroup, Flags: spec.Blocking, Categories: spec.ConnectionCategory, Serve: waitForReplicas,
		Tips:  []string{spec.TipToAllShards, spec.TipMin},
		Since: "3.0.0", Syntax: "numreplicas timeout", Summary: "Waits for replicas to have the connection's writes, and counts those that do.",
	},
	{
		Name: "WAITAOF", Arity: 4, Group: spec.GenericGroup, Flags: spec.Blocking, Categories: spec.ConnectionCategory, Serve: waitForDisk,
		Tips:  []string{spec.TipToAllShards, spec.TipMin},
		Since: "7.2.0", Syntax: "numlocal numreplicas timeout", Summary: "Waits until the connection's writes are fsynced here, on so many replicas, or both.",
	},
}
