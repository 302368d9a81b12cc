package replication

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/replication/primary"
	"github.com/cairn/cairn/engine/replication/replica"
	"github.com/cairn/cairn/engine/spec"
)

// checkSource refuses a new replica while the node has no feed to give it.
func (n *Node) checkSource() error {
	if n.failover != nil {
		return spec.Error("NOMASTERLINK Can't SYNC while failing over")
	}
	if refusal := n.Access().Reads; refusal != nil {
		return refusal
	}
	if link := n.Link(); link != nil && (link.Status().State != replica.LinkUp || !n.Backlog().State().Active) {
		return spec.Error("NOMASTERLINK Can't SYNC while not connected with my master")
	}
	return nil
}

func syncAll(c *engine.ServerCall) error {
	n := Of(c.Engine())
	if err := n.checkSource(); err != nil {
		return err
	}
	n.BeginFullSync(c.Client()).Silent = true
	return nil
}

func psync(c *engine.ServerCall) error {
	n := Of(c.Engine())
	next, err := spec.Int(c.Args[2])
	if err == nil && len(c.Args) > 3 && spec.Is(c.Args[3], "FAILOVER") {
		err = n.takeOver(c.Args[1])
	}
	if err == nil {
		err = n.checkSource()
	}
	if err != nil {
		return err
	}
	n.feed(c.Client(), string(c.Args[1]), next-1)
	return nil
}

// feed answers a client that has a feed up to an offset or, if the id is "?", has none. It is a replica from then on.
func (n *Node) feed(client *engine.Client, id string, offset int64) *primary.Replica {
	r := n.Continue(client, id, offset)
	switch {
	case r == nil:
		if id != "?" {
			n.engine.Stats.RefusedPartialSyncs++
		}
		r = n.BeginFullSync(client)
	case r.TakesNewID:
		client.Writer().Status("CONTINUE " + n.Backlog().State().ID)
	default:
		client.Writer().Status("CONTINUE")
	}
	return r
}
