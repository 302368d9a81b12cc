package replication

import (
	"bytes"
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/replication/primary"
	"github.com/cairn/cairn/engine/spec"
)

func replicaOf(c *engine.ServerCall) error {
	n := Of(c.Engine())
	if n.group != nil {
		return errInGroup
	}
	if n.failover != nil {
		return spec.Error("ERR REPLICAOF not allowed while failing over.")
	}
	host := c.Args[1]
	if spec.Is(host, "NO") && spec.Is(c.Args[2], "ONE") {
		n.changeRole(config.Address{})
		c.Out.OK()
		return nil
	}
	port, err := spec.IntBetween(c.Args[2], 0, math.MaxUint16, "ERR Invalid master port")
	if err != nil {
		return err
	}
	// The host goes into INFO and the configuration file as it is.
	if len(host) == 0 || len(host) > primary.MaxHostLength || bytes.ContainsFunc(host, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\'' }) {
		return spec.Error("ERR Invalid master host")
	}
	if n.changeRole(config.Address{Host: string(host), Port: int(port)}) {
		c.Out.OK()
	} else {
		c.Out.Status("OK Already connected to specified master")
	}
	return nil
}
