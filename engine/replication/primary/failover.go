package primary

import (
	"math"
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/engine/spec"
)

func failover(c *engine.Call) error {
	e := c.Engine()
	if len(c.Args) == 2 && spec.Is(c.Args[1], "ABORT") {
		if !e.FailingOver() {
			return spec.Error("ERR No failover in progress.")
		}
		e.AbortFailover("FAILOVER ABORT")
		c.Out.OK()
		return nil
	}
	f, err := parseFailover(c)
	if err != nil {
		return err
	}
	if err := checkFailover(e, &f); err != nil {
		return err
	}
	e.BeginFailover(f)
	c.Out.OK()
	return nil
}

func parseFailover(c *engine.Call) (f engine.Failover, err error) {
	for args := c.Args[1:]; len(args) > 0 && err == nil; {
		var n int64
		switch {
		case len(args) > 1 && spec.Is(args[0], "TIMEOUT") && f.Deadline == 0:
			if n, err = spec.Int(args[1]); err == nil && n <= 0 {
				err = spec.Error("ERR FAILOVER timeout must be greater than 0")
			}
			f.Deadline = c.Now + min(n, math.MaxInt64-c.Now)
			args = args[2:]
		case len(args) > 2 && spec.Is(args[0], "TO") && f.Target == config.Address{}:
			n, err = spec.Int(args[2])
			f.Target = config.Address{Host: string(args[1]), Port: int(n)}
			args = args[3:]
		case spec.Is(args[0], "FORCE") && !f.Force:
			f.Force = true
			args = args[1:]
		default:
			err = spec.ErrSyntax
		}
	}
	return f, err
}

func checkFailover(e *engine.Engine, f *engine.Failover) error {
	hasTarget := f.Target != config.Address{}
	target := slices.IndexFunc(e.Replicas(), func(r *engine.Replica) bool { return r.Address() == f.Target })
	switch {
	case e.FailingOver():
		return spec.Error("ERR FAILOVER already in progress.")
	case e.Upstream() != nil:
		return spec.Error("ERR FAILOVER is not valid when server is a replica.")
	case len(e.Replicas()) == 0:
		return spec.Error("ERR FAILOVER requires connected replicas.")
	case f.Force && (f.Deadline == 0 || !hasTarget):
		return spec.Error("ERR FAILOVER with force option requires both a timeout and target HOST and IP.")
	case hasTarget && target < 0:
		return spec.Error("ERR FAILOVER target HOST and PORT is not a replica.")
	case hasTarget && e.Replicas()[target].State != replication.Online:
		return spec.Error("ERR FAILOVER target replica is not online.")
	}
	return nil
}

// takeOver serves the FAILOVER of PSYNC, with which a primary tells its replica that they change places.
func takeOver(c *engine.Call) error {
	switch e := c.Engine(); {
	case e.Upstream() == nil:
		return spec.Error("ERR PSYNC FAILOVER can't be sent to a master.")
	case string(c.Args[1]) != e.History().State().ID:
		return spec.Error("ERR PSYNC FAILOVER replid must match my replid.")
	}
	c.Follow(config.Address{})
	return nil
}
