package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/tools/group"
	"github.com/cairn/cairn/tools/live"
)

type clusterCommand struct {
	Status     clusterStatusCommand     `cmd:"" help:"Show a group's members, and how many more it can lose."`
	Switchover clusterSwitchoverCommand `cmd:"" help:"Make another member the primary, and lose nothing."`
	Remove     clusterRemoveCommand     `cmd:"" help:"Take a member out of its group for good."`
	Promote    clusterPromoteCommand    `cmd:"" help:"Make a node the primary of a group that is down, and accept a loss."`
	Detach     clusterDetachCommand     `cmd:"" help:"Make a stopped member's directory that of a lone server."`
}

const addressHelp = `ADDRESS is host[:port], or redis[s]://[user:password@]host[:port] with the options of a source's URL. ` +
	`REDISCLI_AUTH keeps the password out of ps.`

// nodeFlags are part of every subcommand that asks a member of a group.
type nodeFlags struct {
	Address string        `arg:"" help:"Where a node's clients connect."`
	Timeout time.Duration `default:"30s" help:"How long to wait in all."`
	jsonFlag
}

// askNode prints the result of work, and returns it.
func askNode[R result](f nodeFlags, work func(context.Context, *live.Server) (R, error)) (outcome R, _ error) {
	node, err := live.ParseAddress(f.Address)
	if err != nil {
		return outcome, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), f.Timeout)
	defer cancel()
	outcome, err = work(ctx, node)
	if err != nil {
		return outcome, err
	}
	return outcome, f.print(outcome)
}

type clusterStatusCommand struct {
	nodeFlags
	Wait bool `help:"Wait until the node answers, every member is in sync, and the group can lose one. The exit status is 1 if time runs out first."`
}

func (*clusterStatusCommand) Help() string {
	return `It shows what that one node knows. The exit status is 1 unless the group takes writes.

` + addressHelp + `

Examples:

  cairn cluster status 10.0.0.1:6379
  cairn cluster status 10.0.0.1:6379 --wait --timeout 10m
  cairn cluster status 'rediss://cairn-0?tls-ca-cert-file=ca.crt' --json`
}

func (c *clusterStatusCommand) Run() error {
	look := group.Look
	if c.Wait {
		look = group.AwaitWhole
	}
	switch found, err := askNode(c.nodeFlags, look); {
	case err != nil:
		return err
	case c.Wait && !found.IsWhole() && len(found.Members) < 3:
		return fmt.Errorf("after %v, the group still has fewer than the three members that it needs to bear a loss", c.Timeout)
	case c.Wait && !found.IsWhole():
		return fmt.Errorf("after %v, a member is still not in sync, or the group cannot lose one", c.Timeout)
	case found.State != status.OK:
		return exitStatus(1)
	}
	return nil
}

type clusterSwitchoverCommand struct {
	nodeFlags
	To string `placeholder:"MEMBER" help:"The new primary's host:port or id. Without it, any replica that is in sync."`
}

func (*clusterSwitchoverCommand) Help() string {
	return `Any node's address will do. It ends once the new primary serves. The old one closes its clients' connections, and stays as a replica.

` + addressHelp + `

Examples:

  cairn cluster switchover 10.0.0.1:6379
  cairn cluster switchover 10.0.0.1:6379 --to 10.0.0.3:6379`
}

func (c *clusterSwitchoverCommand) Run() error {
	_, err := askNode(c.nodeFlags, func(ctx context.Context, node *live.Server) (*group.Handover, error) {
		return group.Switchover(ctx, node, c.To)
	})
	return err
}

type clusterRemoveCommand struct {
	nodeFlags
	Member string `arg:"" help:"The host:port or id of the member to remove."`
}

func (*clusterRemoveCommand) Help() string {
	return `The address of any node that stays will do. No data is deleted.

` + addressHelp + `

Examples:

  cairn cluster remove 10.0.0.1:6379 10.0.0.3:6379`
}

func (c *clusterRemoveCommand) Run() error {
	_, err := askNode(c.nodeFlags, func(ctx context.Context, node *live.Server) (*group.Removal, error) {
		return group.Remove(ctx, node, c.Member)
	})
	return err
}

type clusterPromoteCommand struct {
	nodeFlags
	AcceptLoss bool `help:"Go on although acknowledged writes may be lost."`
}

const promotionRisks = `  - Acknowledged writes that this node lacks are lost for good.
  - The data of the other nodes is replaced with this node's.
  - If the old primary is in fact alive behind a partition, it may go on acknowledging writes, and those will be lost too.`

func (*clusterPromoteCommand) Help() string {
	return `It makes the node at ADDRESS the primary and the only copy. It is the last resort, for when the other nodes will not come back:

` + promotionRisks + `

` + addressHelp + `

Examples:

  cairn cluster promote 10.0.0.2:6379 --accept-loss`
}

func (c *clusterPromoteCommand) Run() error {
	if !c.AcceptLoss {
		return errors.New("nothing was done, because a promotion can lose data:\n" + promotionRisks +
			"\nBring the other nodes back if you can. If not, make sure that they are stopped, and add --accept-loss")
	}
	_, err := askNode(c.nodeFlags, group.Promote)
	return err
}

type clusterDetachCommand struct {
	Dir        string `arg:"" help:"The data directory of a member that is stopped."`
	AcceptLoss bool   `help:"Go on although the directory may lack acknowledged writes."`
	jsonFlag
}

const detachmentRisks = `  - Unless the member was in sync when the group last took a write, its data lacks acknowledged writes.
  - It can never rejoin its group with that data. If the group still serves, there are two sets of data from then on.`

func (*clusterDetachCommand) Help() string {
	return `The data stays as it is, and can then be served alone or found a new group. Use it to go back to one server, ` +
		`or when the nodes' own etcd has lost its majority for good:

` + detachmentRisks + `

Examples:

  cairn cluster detach /var/lib/cairn --accept-loss`
}

func (c *clusterDetachCommand) Run() error {
	if !c.AcceptLoss {
		return errors.New("nothing was done, because detaching can lose data:\n" + detachmentRisks + "\nTo go on, add --accept-loss")
	}
	detached, err := group.Detach(disk.OS, c.Dir)
	if err != nil {
		return err
	}
	return c.print(detached)
}
