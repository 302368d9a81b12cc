package connection

import (
	"math"
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
)

type filter func(*engine.Client) bool

func kill(c *engine.ServerCall) error {
	if len(c.Args) == 3 {
		if killAll(c, []filter{func(client *engine.Client) bool { return client.Address == string(c.Args[2]) }}) == 0 {
			return spec.Error("ERR No such client")
		}
		c.Out.OK()
		return nil
	}
	var filters []filter
	skipsSelf := true
	for args := c.Args[2:]; len(args) > 0; args = args[2:] {
		if len(args) == 1 {
			return spec.ErrSyntax
		}
		if spec.Is(args[0], "SKIPME") {
			choice, err := choose(args[1], spec.ErrSyntax, "NO", "YES")
			skipsSelf = choice == 1
			if err != nil {
				return err
			}
			continue
		}
		next, err := parseFilter(c, spec.Word(args[0]), args[1])
		if err != nil {
			return err
		}
		filters = append(filters, next)
	}
	c.Out.Count(killAll(c, append(filters, func(client *engine.Client) bool { return !skipsSelf || client != c.Client() })))
	return nil
}

func killAll(c *engine.ServerCall, filters []filter) (killed int) {
	for _, client := range c.Engine().Clients() {
		if !slices.ContainsFunc(filters, func(passes filter) bool { return !passes(client) }) {
			client.Kill()
			killed++
		}
	}
	return killed
}

func parseFilter(c *engine.ServerCall, name string, arg []byte) (filter, error) {
	switch name {
	case "ID":
		id, err := spec.IntBetween(arg, 1, math.MaxInt64, "ERR client-id should be greater than 0")
		return func(client *engine.Client) bool { return client.ID == id }, err
	case "MAXAGE":
		age, err := spec.IntBetween(arg, math.MinInt64, math.MaxInt64, "ERR maxage is not an integer or out of range")
		if err == nil && age <= 0 {
			err = spec.Error("ERR maxage should be greater than 0")
		}
		return func(client *engine.Client) bool { return (c.Now-client.Created)/1000 >= age }, err
	case "TYPE":
		return typeFilter(arg)
	case "ADDR":
		return func(client *engine.Client) bool { return client.Address == string(arg) }, nil
	case "LADDR":
		return func(client *engine.Client) bool { return client.LocalAddress == string(arg) }, nil
	case "USER":
		if guard := c.Engine().Guard(); guard == nil || !guard.HasUser(string(arg)) {
			return nil, spec.Errorf("ERR No such user '%s'", resp.CutAtNUL(arg, len(arg)))
		}
		return func(client *engine.Client) bool { return UserName(client) == string(arg) }, nil
	}
	return nil, spec.ErrSyntax
}

func typeFilter(arg []byte) (filter, error) {
	choice, err := choose(arg, spec.Errorf("ERR Unknown client type '%s'", spec.Quote(arg)), "NORMAL", "PUBSUB", "MASTER", "REPLICA", "SLAVE")
	return func(client *engine.Client) bool {
		if client.IsReplica() {
			return choice >= 3
		}
		return choice == 0 && !client.IsSubscriber() && client.Source() != spec.FromPrimary || choice == 1 && client.IsSubscriber() || choice == 2 && client.Source() == spec.FromPrimary
	}, err
}
