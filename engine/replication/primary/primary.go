// Package primary holds the commands with which a replica asks for the stream, and the full sync.
package primary

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/engine/spec"
)

const syncFlags = spec.Admin | spec.NoScript | spec.NoAsyncLoading | spec.NoMulti | spec.NoData

// Commands are the family's rows.
var Commands = []engine.Command{
	{
		Name: "PSYNC", Arity: -3, Group: spec.ServerGroup, Flags: syncFlags, Run: psync,
		Since: "2.8.0", Syntax: "replicationid offset", Summary: "Makes the connection a replica's, from where it left off if that is possible.",
	},
	{
		Name: "SYNC", Arity: 1, Group: spec.ServerGroup, Flags: syncFlags, Run: syncAll,
		Since: "1.0.0", Summary: "Sends all the data as an RDB file, and then every write.",
	},
	{
		Name: "REPLCONF", Arity: -1, Group: spec.ServerGroup, Run: replconf,
		Flags: spec.Admin | spec.NoScript | spec.Loading | spec.Stale | spec.AllowBusy | spec.NoData,
		Since: "3.0.0", Syntax: "[option value ...]", Summary: "Tells a primary about a replica, and how far it has got.",
	},
	{
		Name: "FAILOVER", Arity: -1, Group: spec.ServerGroup, Flags: spec.Admin | spec.NoScript | spec.Stale | spec.NoData, Run: failover,
		Since: "6.2.0", Syntax: "[TO host port [FORCE]] [ABORT] [TIMEOUT milliseconds]",
		Summary: "Postpones writes until a replica has them all, and then changes places with it.",
	},
}

func checkSource(c *engine.Call) error {
	e := c.Engine()
	if e.FailingOver() {
		return spec.Error("NOMASTERLINK Can't SYNC while failing over")
	}
	if link := e.Upstream(); link != nil && (link.Status().State != replication.LinkUp || !e.History().State().Active) {
		return spec.Error("NOMASTERLINK Can't SYNC while not connected with my master")
	}
	return nil
}

func syncAll(c *engine.Call) error {
	if err := checkSource(c); err != nil {
		return err
	}
	beginFullSync(c).Silent = true
	return nil
}

func psync(c *engine.Call) error {
	next, err := spec.Int(c.Args[2])
	if err == nil && len(c.Args) > 3 && spec.Is(c.Args[3], "FAILOVER") {
		err = takeOver(c)
	}
	if err == nil {
		err = checkSource(c)
	}
	if err != nil {
		return err
	}
	e := c.Engine()
	id := string(c.Args[1])
	if reader := e.History().Continue(id, next-1); reader != nil {
		resume(c, reader)
		return nil
	}
	if id != "?" {
		e.Stats().RefusedPartialSyncs++
	}
	beginFullSync(c)
	return nil
}

func resume(c *engine.Call, reader *replication.Reader) {
	e := c.Engine()
	r := c.BecomeReplica()
	e.Stats().PartialSyncs++
	e.Logger().Info("a replica continues", "address", c.Client.Address, "bytes_behind", reader.Behind())
	r.Tail(reader)
	if r.TakesNewID {
		c.Out.Status("CONTINUE " + e.History().State().ID)
	} else {
		c.Out.Status("CONTINUE")
	}
}
