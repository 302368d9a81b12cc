package recovery

import (
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/cairn/cairn/engine/cluster"
	"github.com/cairn/cairn/engine/cluster/protocol"
	"github.com/cairn/cairn/engine/replication/feed"
	"github.com/cairn/cairn/persist"
)

// prepareMember opens the port of a group's member, and keeps a member's directory from being served alone.
func (n *Node) prepareMember() error {
	d := n.Directory
	membership, err := d.ReadMembership()
	switch {
	case err != nil:
		return fmt.Errorf("%w; give the node an empty directory, and it gets its data from the group", err)
	case n.options.Config.InGroup():
	case membership.Record != nil:
		return fmt.Errorf("%s belongs to a member of a group: start it with cluster-peers or cluster-etcd, "+
			"or take it out of the group for good with `cairn cluster detach %[1]s`", d.Path)
	case d.InGroup:
		return d.Detach() // it never came to join
	default:
		return nil
	}
	if n.options.OpenStore == nil {
		return errors.New("only `cairn serve` can be a member of a group: take out cluster-peers and cluster-etcd")
	}
	// Without its data, the node must not pass for the one that had it.
	if membership.ID == "" || n.fresh {
		membership = persist.Membership{ID: protocol.ID(feed.NewID())}
		if err := d.ForgetMembership(); err != nil {
			return err
		}
	}
	// On a full disk the node goes on under its last run.
	if next := membership.WithRun(rand.Text()); membership.Record == nil || d.WriteMembership(next) == nil {
		membership = next
	}
	n.Member, err = cluster.New(n.Engine, cluster.Options{
		ID: membership.ID, Runs: membership.Runs, Saved: membership.Record, EtcdDir: d.EtcdPath(), OpenStore: n.options.OpenStore,
		NoteCommitted: d.NoteCommitted,
		Save: func(record *protocol.Record) error {
			return d.WriteMembership(persist.Membership{ID: membership.ID, Runs: membership.Runs, Record: record})
		},
	})
	return err
}

// startMember is Engine.Start for a member.
func (n *Node) startMember() error {
	if err := n.Directory.EnterGroup(); err != nil {
		return err
	}
	return n.Member.Start(n.Snapshots.PacedLog(), n.Snapshots, n.Seq)
}

// Refused delivers the reason why the node can be no member of its group, and must stop.
func (n *Node) Refused() <-chan error {
	if n.Member == nil {
		return nil
	}
	return n.Member.Refused()
}

// LeaveGroup ends a stopped engine's part in its group, if it has one, and all waiting for that. It may be repeated.
func (n *Node) LeaveGroup() {
	if n.Member != nil {
		n.Member.Close()
	}
}

// undoRefusedJoin follows LeaveGroup. A directory that was refused for its data must be able to found a group of its own.
func (n *Node) undoRefusedJoin() error {
	if n.Member == nil || !errors.Is(n.Member.Refusal(), protocol.ErrOtherData) {
		return nil
	}
	return n.Directory.Detach()
}
