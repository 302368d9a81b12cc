// Package following holds REPLICAOF.
package following

import (
	"bytes"
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/spec"
)

const (
	flags  = spec.Admin | spec.NoScript | spec.Stale | spec.NoAsyncLoading | spec.NoData
	syntax = "<host port | NO ONE>"
	// maxHost is the length of the longest name in DNS.
	maxHost = 255
)

// Commands are the family's rows.
var Commands = []engine.Command{
	{Name: "REPLICAOF", Arity: 3, Group: spec.ServerGroup, Flags: flags, Run: replicaOf,
		Since: "5.0.0", Syntax: syntax, Summary: "Makes the server a replica of another, or a primary."},
	{Name: "SLAVEOF", Arity: 3, Group: spec.ServerGroup, Flags: flags, Run: replicaOf,
		Since: "1.0.0", Syntax: syntax, Summary: "The older name of REPLICAOF."},
}

func replicaOf(c *engine.Call) error {
	if c.Engine().FailingOver() {
		return spec.Error("ERR REPLICAOF not allowed while failing over.")
	}
	host := c.Args[1]
	if spec.Is(host, "NO") && spec.Is(c.Args[2], "ONE") {
		c.Follow(config.Address{})
		c.Out.OK()
		return nil
	}
	port, err := spec.IntBetween(c.Args[2], 0, math.MaxUint16, "ERR Invalid master port")
	if err != nil {
		return err
	}
	// The host goes into INFO and the configuration file as it is.
	if len(host) == 0 || len(host) > maxHost || bytes.ContainsFunc(host, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\'' }) {
		return spec.Error("ERR Invalid master host")
	}
	if c.Follow(config.Address{Host: string(host), Port: int(port)}) {
		c.Out.OK()
	} else {
		c.Out.Status("OK Already connected to specified master")
	}
	return nil
}
