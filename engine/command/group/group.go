// Package group has the commands that only a member of a replicated group knows: SENTINEL, by which
// clients find the primary, and GROUP, which is behind `cairn cluster`.
package group

import (
	"context"
	"encoding/json"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
)

const (
	anyTime = spec.NoData | spec.Loading | spec.Stale | spec.NoScript
	// Clients ask for the primary just when things go wrong, so the answer waits for neither a disk nor a script.
	tells    = anyTime | spec.Observes
	operates = anyTime | spec.Admin | spec.NoMulti

	ownSince = "8.8.0"

	// patience bounds an operation, which would otherwise outlive its client for as long as etcd is away.
	patience = time.Minute
)

// Commands are the rows of the family.
var Commands = []engine.Command{sentinelRow, groupRow}

var groupRow = engine.Command{
	Name: "GROUP", Arity: -2, Group: spec.SentinelGroup, Since: ownSince, Summary: "Shows and changes a replicated group. Cairn's own.",
	Sub: []engine.Command{
		question("STATUS", 2, tellStatus, ownSince, "", "Returns what this node knows of its group, as JSON."),
		{
			Name: "SWITCHOVER", Arity: -2, Flags: operates, Serve: withOperator(switchOver), Since: ownSince, Syntax: "[member]",
			Summary: "Has the primary hand over to a replica that is in sync. The connection may be closed in place of a reply.",
		},
		{
			Name: "REMOVE", Arity: 3, Flags: operates, Serve: withOperator(remove), Since: ownSince, Syntax: "member",
			Summary: "Takes a member, named by its id or its host:port, out of the group for good.",
		},
		{
			Name: "PROMOTE", Arity: -2, Flags: operates, Serve: withOperator(promote), Since: ownSince, Syntax: "ACCEPT-LOSS",
			Summary: "Makes this node the primary of a group that is down. Acknowledged writes that it lacks are lost.",
		},
		helpRow(ownSince),
	},
}

// question is the row of a command that only tells. Sentinel has them in @admin, but here an application's own user must ask them.
func question(name string, arity int, answer func(*engine.ServerCall, *status.Group) error, since, syntax, summary string) engine.Command {
	return engine.Command{
		Name: name, Arity: arity, Flags: tells, Categories: spec.ConnectionCategory, Since: since, Syntax: syntax, Summary: summary,
		Serve: withOperator(func(c *engine.ServerCall, operator status.Operator) error { return answer(c, new(operator.Status())) }),
	}
}

func helpRow(since string) engine.Command {
	row := engine.HelpRow(since)
	row.Flags |= spec.Observes
	row.Categories = spec.ConnectionCategory
	return row
}

func withOperator(serve func(*engine.ServerCall, status.Operator) error) func(*engine.ServerCall) error {
	return func(c *engine.ServerCall) error {
		operator := replication.Of(c.Engine()).Operator()
		if operator == nil {
			// The engine is not part of a running node.
			return spec.ErrLoading
		}
		return serve(c, operator)
	}
}

func tellStatus(c *engine.ServerCall, g *status.Group) error {
	text, err := json.Marshal(g)
	if err != nil {
		return err
	}
	c.Out.Bulk(text)
	return nil
}

func switchOver(c *engine.ServerCall, operator status.Operator) error {
	if len(c.Args) > 3 {
		return spec.ErrSyntax
	}
	var to string
	if len(c.Args) == 3 {
		to = string(c.Args[2])
	}
	return await(c, func(ctx context.Context) error { return operator.Switchover(ctx, to) })
}

func remove(c *engine.ServerCall, operator status.Operator) error {
	member := string(c.Args[2])
	return await(c, func(ctx context.Context) error { return operator.Remove(ctx, member) })
}

func promote(c *engine.ServerCall, operator status.Operator) error {
	if len(c.Args) != 3 || !spec.Is(c.Args[2], "ACCEPT-LOSS") {
		return spec.Error("ERR acknowledged writes that this node lacks would be lost for good: say GROUP PROMOTE ACCEPT-LOSS to go on")
	}
	return await(c, operator.Promote)
}

// await runs an operation without the lock, while its client waits.
func await(c *engine.ServerCall, operation func(context.Context) error) error {
	if !c.CanBlock() {
		return spec.Error("ERR this command needs a client that can wait")
	}
	wait := c.AwaitOutcome()
	go func() {
		err := runPatiently(operation)
		wait.Finish(func(w *resp.Writer) {
			if err != nil {
				w.Error("ERR " + err.Error())
			} else {
				w.OK()
			}
		})
	}()
	return nil
}

func runPatiently(operation func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return operation(ctx)
}
