package group

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/pubsub"
	"github.com/cairn/cairn/engine/spec"
)

const errNoSuchGroup spec.Error = "ERR No such master with that name"

var sentinelRow = engine.Command{
	Name: "SENTINEL", Arity: -2, Group: spec.SentinelGroup, Since: "2.8.4", Summary: "Answers as a Sentinel that watches this group.",
	Sub: []engine.Command{
		question("GET-MASTER-ADDR-BY-NAME", 3, tellAddress, "2.8.4", "name", "Returns the primary's host and port, or a null if this node knows of none that serves."),
		question("GET-PRIMARY-ADDR-BY-NAME", 3, tellAddress, "8.0.0", "name", "Valkey's name for GET-MASTER-ADDR-BY-NAME."),
		question("MASTERS", 2, listPrimaries, "2.8.4", "", "Describes the primary, in a list of one."),
		question("PRIMARIES", 2, listPrimaries, "8.0.0", "", "Valkey's name for MASTERS."),
		question("MASTER", 3, named(describePrimary), "2.8.4", "name", "Describes the primary."),
		question("PRIMARY", 3, named(describePrimary), "8.0.0", "name", "Valkey's name for MASTER."),
		question("REPLICAS", 3, named(listReplicas), "5.0.0", "name", "Describes the replicas. One that is not in sync counts as down."),
		question("SLAVES", 3, named(listReplicas), "2.8.0", "name", "The old name for REPLICAS."),
		question("SENTINELS", 3, named(listSentinels), "2.8.4", "name", "Describes the other nodes, which answer these commands too."),
		question("MYID", 2, tellID, "6.2.0", "", "Returns this node's id."),
		question("CKQUORUM", 3, named(checkQuorum), "2.8.4", "name", "Tells whether the group would outlive the loss of a node."),
		{
			Name: "FAILOVER", Arity: 3, Flags: operates, Serve: withOperator(failOver), Since: "2.8.4", Syntax: "name",
			Summary: "Starts a switchover, which loses nothing. Only the primary takes it.",
		},
		helpRow("6.2.0"),
	},
}

// AnnounceSwitch tells this node's own subscribers of a new primary. Each node tells its own, so nothing goes to the feed.
// It needs the engine lock.
func AnnounceSwitch(e *engine.Engine, name string, from, to config.Address) {
	message := fmt.Appendf(nil, "%s %s %d %s %d", name, from.Host, from.Port, to.Host, to.Port)
	e.PubSub.Publish(pubsub.Channels, []byte("+switch-master"), message)
}

// named guards a subcommand whose argument is the group's name.
func named(answer func(*engine.ServerCall, *status.Group) error) func(*engine.ServerCall, *status.Group) error {
	return func(c *engine.ServerCall, g *status.Group) error {
		if !namesGroup(c, g) {
			return errNoSuchGroup
		}
		return answer(c, g)
	}
}

// namesGroup is false for any name until the group has been founded.
func namesGroup(c *engine.ServerCall, g *status.Group) bool {
	_, isFounded := g.Find(g.Primary)
	return isFounded && string(c.Args[2]) == g.Name
}

// tellAddress differs from Sentinel, which names the last primary even if that is down. A node that is cut off
// would so keep its clients from the new one. A null has them ask the next node.
func tellAddress(c *engine.ServerCall, g *status.Group) error {
	if !namesGroup(c, g) || g.State != status.OK {
		c.Out.NullArray()
		return nil
	}
	primary, _ := g.Find(g.Primary)
	c.Out.Strings(primary.Host, strconv.Itoa(primary.Port))
	return nil
}

func tellID(c *engine.ServerCall, g *status.Group) error {
	c.Out.BulkString(g.Self)
	return nil
}

func checkQuorum(c *engine.ServerCall, g *status.Group) error {
	usable := len(members(g, func(m status.Member) bool { return m.Up }))
	if g.State != status.OK || g.CanLose < 1 || !g.Etcd.Reachable {
		return spec.Errorf("NOQUORUM %d usable Sentinels. Not enough available Sentinels to reach the majority and authorize a failover", usable)
	}
	c.Out.Status(fmt.Sprintf("OK %d usable Sentinels. Quorum and failover authorization can be reached", usable))
	return nil
}

// failOver replies before the work is done, as Sentinel does. A later reply would be lost with the connection.
func failOver(c *engine.ServerCall, operator status.Operator) error {
	g := operator.Status()
	primary, _ := g.Find(g.Primary)
	switch {
	case !namesGroup(c, &g):
		return errNoSuchGroup
	case g.State != status.OK:
		return spec.Error("INPROG Failover already in progress")
	case !g.Leads():
		return spec.Errorf("ERR only the primary hands over: send this to %s", primary.Address())
	case !slices.ContainsFunc(replicas(&g), status.Member.IsCopy):
		return spec.Error("NOGOODSLAVE No suitable replica to promote")
	}
	logger := c.Engine().Logger()
	go func() {
		if err := runPatiently(func(ctx context.Context) error { return operator.Switchover(ctx, "") }); err != nil {
			logger.Warn("the switchover that SENTINEL FAILOVER asked for has failed", "error", err)
		}
	}()
	c.Out.OK()
	return nil
}
