package replication

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/replication/replica"
	"github.com/cairn/cairn/engine/spec"
)

// checkSource refuses a new replica while the node has no feed to give it.
func (n *Node) checkSource() error {
	if n.failover != nil {
		return spec.Error("NOMASTERLINK Can't SYNC while failing over")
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
	id := string(c.Args[1])
	switch r := n.Continue(c.Client(), id, next-1); {
	case r == nil:
		if id != "?" {
			c.Engine().Stats.RefusedPartialSyncs++
		}
		n.BeginFullSync(c.Client())
	case r.TakesNewID:
		c.Out.Status("CONTINUE " + n.Backlog().State().ID)
	default:
		c.Out.Status("CONTINUE")
	}
	return nil
}
