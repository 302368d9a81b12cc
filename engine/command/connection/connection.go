// Package connection holds the commands about a client's own connection, and about other clients'.
package connection

import (
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/version"
)

// Commands are the family's rows.
var Commands = append(slices.Clip(basicCommands), clientRow)

const (
	anyTime = spec.Loading | spec.Stale | spec.NoData
	// Opening is the flags of the commands that a client may send whatever state it is in.
	Opening = anyTime | spec.NoScript | spec.Fast | spec.NoAuth | spec.AllowBusy
)

var basicCommands = []engine.Command{
	{
		Name: "PING", Arity: -1, Group: spec.ConnectionGroup, Flags: spec.Fast | spec.NoData | spec.Subscribed | spec.Probes | spec.FromReplica | spec.InFeed, Serve: ping,
		Tips:  []string{spec.TipToAllShards, spec.TipAllSucceeded},
		Since: "1.0.0", Syntax: "[message]", Summary: "Replies PONG, or with the message.",
	},
	{
		Name: "ECHO", Arity: 2, Group: spec.ConnectionGroup, Flags: anyTime | spec.Fast, Serve: echo,
		Since: "1.0.0", Syntax: "message", Summary: "Replies with the message.",
	},
	{
		Name: "SELECT", Arity: 2, Group: spec.ConnectionGroup, Flags: anyTime | spec.Fast | spec.InFeed, Serve: selectDB,
		Since: "1.0.0", Syntax: "index", Summary: "Chooses the connection's database.",
	},
	{
		Name: "HELLO", Arity: -1, Group: spec.ConnectionGroup, Flags: Opening, Serve: hello,
		Since: "6.0.0", Syntax: "[protover [AUTH username password] [SETNAME clientname]]", Summary: "Chooses the protocol, and describes the server.",
	},
	{
		Name: "QUIT", Arity: -1, Group: spec.ConnectionGroup, Flags: Opening | spec.Immediate | spec.Subscribed, Serve: quit,
		Since: "1.0.0", Summary: "Closes the connection after its replies.",
	},
	{
		Name: "RESET", Arity: 1, Group: spec.ConnectionGroup, Flags: Opening | spec.Immediate | spec.Subscribed, Serve: reset,
		Since: "6.2.0", Summary: "Makes the connection as it was when new.",
	},
}

func ping(c *engine.ServerCall) error {
	switch {
	case len(c.Args) > 2:
		return c.ArityError()
	case c.Client().IsSubscriber() && !c.Out.RESP3:
		c.Out.Array(2)
		c.Out.BulkString("pong")
		c.Out.Bulk(slices.Concat(c.Args[1:]...))
	case len(c.Args) == 2:
		c.Out.Bulk(c.Args[1])
	default:
		c.Out.Status("PONG")
	}
	return nil
}

func echo(c *engine.ServerCall) error {
	c.Out.Bulk(c.Args[1])
	return nil
}

func selectDB(c *engine.ServerCall) error {
	db, err := spec.Database(c.Args[1], c.Config().Databases)
	if err == nil {
		c.Client().DB = db
		c.Out.OK()
	}
	return err
}

func quit(c *engine.ServerCall) error {
	c.Client().Quit()
	c.Out.OK()
	return nil
}

func reset(c *engine.ServerCall) error {
	c.Client().Reset()
	c.Out.Status("RESET")
	return nil
}

type greeting struct {
	protocol             int64
	user, password, name []byte
}

func parseGreeting(c *engine.ServerCall) (g greeting, err error) {
	// Whatever else is wrong, a password must not reach the slow log.
	args := slices.Clone(c.Args)
	if at := slices.IndexFunc(args, func(arg []byte) bool { return spec.Is(arg, "AUTH") }); at > 0 {
		for secret := at + 1; secret < min(at+3, len(args)); secret++ {
			c.Redact(secret)
		}
	}
	if len(args) == 1 {
		return g, nil
	}
	var ok bool
	g.protocol, ok = number.ParseInt(args[1])
	if !ok {
		return g, spec.Error("ERR Protocol version is not an integer or out of range")
	}
	if g.protocol != 2 && g.protocol != 3 {
		return g, spec.Error("NOPROTO unsupported protocol version")
	}
	for at := 2; at < len(args) && err == nil; at++ {
		switch {
		case spec.Is(args[at], "AUTH") && at+2 < len(args):
			g.user = append([]byte{}, args[at+1]...)
			g.password = args[at+2]
			c.Redact(at + 1)
			c.Redact(at + 2)
			at += 2
		case spec.Is(args[at], "SETNAME") && at+1 < len(args):
			at++
			g.name, err = append([]byte{}, args[at]...), checkName(args[at])
		default:
			err = spec.Errorf("ERR Syntax error in HELLO option '%s'", spec.Quote(args[at]))
		}
	}
	return g, err
}

func hello(c *engine.ServerCall) error {
	g, err := parseGreeting(c)
	if err != nil {
		return err
	}
	if guard := c.Engine().Guard(); g.user != nil && guard != nil {
		if err := guard.Authenticate(c.Client(), g.user, g.password); err != nil {
			return err
		}
	}
	if c.Client().Unauthenticated {
		return spec.Error("NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> " +
			"AUTH <user> <pass> option can be used to authenticate the client and select the RESP protocol version at the same time")
	}
	if g.name != nil {
		c.Client().Name = string(g.name)
	}
	w := c.Out
	if g.protocol != 0 {
		w.RESP3 = g.protocol == 3
	}
	w.Map(7)
	w.TextField("server", "redis")
	w.TextField("version", version.Redis)
	w.IntField("proto", protocolOf(c.Client()))
	w.IntField("id", c.Client().ID)
	w.TextField("mode", "standalone")
	if c.Engine().Role() == engine.Replica {
		w.TextField("role", "replica")
	} else {
		w.TextField("role", "master")
	}
	w.BulkString("modules")
	w.Array(0)
	return nil
}

func protocolOf(client *engine.Client) int64 {
	if client.RESP3() {
		return 3
	}
	return 2
}
