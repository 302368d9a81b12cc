package replication

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/spec"
)

func replconf(c *engine.ServerCall) error {
	if len(c.Args)%2 == 0 {
		return spec.ErrSyntax
	}
	n := Of(c.Engine())
	for args := c.Args[1:]; len(args) > 0; args = args[2:] {
		// These two belong to the feed, and get no reply.
		if spec.Is(args[0], "ACK") {
			n.acknowledge(c.Client(), args[1:])
			return nil
		}
		if spec.Is(args[0], "GETACK") {
			return nil
		}
		if err := n.Offer(c.Client()).Note(args[0], args[1]); err != nil {
			return err
		}
	}
	c.Out.OK()
	return nil
}

func (n *Node) acknowledge(client *engine.Client, args [][]byte) {
	applied, ok := number.ParseInt(args[0])
	var synced int64
	if ok && len(args) > 2 && spec.Is(args[1], "FACK") {
		synced, ok = number.ParseInt(args[2])
	}
	if r := n.Replica(client); ok && r != nil {
		r.Acknowledge(applied, synced)
		n.advanceFailover()
	}
}
