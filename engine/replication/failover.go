package replication

import (
	"math"
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/replication/primary"
	"github.com/cairn/cairn/engine/spec"
)

func failOver(c *engine.ServerCall) error {
	n := Of(c.Engine())
	if n.group != nil {
		return errInGroup
	}
	if len(c.Args) == 2 && spec.Is(c.Args[1], "ABORT") {
		if n.failover == nil {
			return spec.Error("ERR No failover in progress.")
		}
		n.abortFailover("FAILOVER ABORT")
		c.Out.OK()
		return nil
	}
	f, err := parseFailover(c)
	if err != nil {
		return err
	}
	if err := n.checkFailover(&f); err != nil {
		return err
	}
	n.beginFailover(&f)
	c.Out.OK()
	return nil
}

func parseFailover(c *engine.ServerCall) (f failover, err error) {
	for args := c.Args[1:]; len(args) > 0 && err == nil; {
		var n int64
		switch {
		case len(args) > 1 && spec.Is(args[0], "TIMEOUT") && f.deadline == 0:
			if n, err = spec.Int(args[1]); err == nil && n <= 0 {
				err = spec.Error("ERR FAILOVER timeout must be greater than 0")
			}
			f.deadline = c.Now + min(n, math.MaxInt64-c.Now)
			args = args[2:]
		case len(args) > 2 && spec.Is(args[0], "TO") && f.target == config.Address{}:
			n, err = spec.Int(args[2])
			f.target = config.Address{Host: string(args[1]), Port: int(n)}
			args = args[3:]
		case spec.Is(args[0], "FORCE") && !f.force:
			f.force = true
			args = args[1:]
		default:
			err = spec.ErrSyntax
		}
	}
	return f, err
}

func (n *Node) checkFailover(f *failover) error {
	hasTarget := f.target != config.Address{}
	target := slices.IndexFunc(n.Replicas(), func(r *primary.Replica) bool { return r.Address() == f.target })
	switch {
	case n.failover != nil:
		return spec.Error("ERR FAILOVER already in progress.")
	case n.engine.Role() == engine.Replica:
		return spec.Error("ERR FAILOVER is not valid when server is a replica.")
	case len(n.Replicas()) == 0:
		return spec.Error("ERR FAILOVER requires connected replicas.")
	case f.force && (f.deadline == 0 || !hasTarget):
		return spec.Error("ERR FAILOVER with force option requires both a timeout and target HOST and IP.")
	case hasTarget && target < 0:
		return spec.Error("ERR FAILOVER target HOST and PORT is not a replica.")
	case hasTarget && n.Replicas()[target].State != primary.Online:
		return spec.Error("ERR FAILOVER target replica is not online.")
	}
	return nil
}

// takeOver serves the FAILOVER of PSYNC, with which a primary tells its replica that they change places.
func (n *Node) takeOver(id []byte) error {
	switch {
	case n.group != nil:
		return errInGroup
	case n.engine.Role() == engine.Primary:
		return spec.Error("ERR PSYNC FAILOVER can't be sent to a master.")
	case string(id) != n.Backlog().State().ID:
		return spec.Error("ERR PSYNC FAILOVER replid must match my replid.")
	}
	n.changeRole(config.Address{})
	return nil
}
