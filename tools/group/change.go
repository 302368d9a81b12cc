package group

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/tools/live"
)

// Handover is the result of a switchover or a promotion. From and To are the same if there was nothing to do.
type Handover struct {
	From  status.Member `json:"from"`
	To    status.Member `json:"to"`
	Epoch uint64        `json:"epoch"`

	wasSoAlready bool
}

// WriteText is for people.
func (h *Handover) WriteText(w io.Writer) {
	if h.wasSoAlready {
		fmt.Fprintf(w, "%s is the primary already.\n", addressOf(h.To))
		return
	}
	fmt.Fprintf(w, "%s is the primary now, in epoch %d.\n", addressOf(h.To), h.Epoch)
}

func handover(before, after *Status) *Handover {
	from, _ := before.Find(before.Primary)
	to, _ := after.Find(after.Primary)
	return &Handover{From: from, To: to, Epoch: after.Epoch, wasSoAlready: before == after}
}

// Switchover has the primary of a node's group hand over to a member, or to any for an empty name, and waits until that serves.
func Switchover(ctx context.Context, node *live.Server, to string) (*Handover, error) {
	before, err := Look(ctx, node)
	if err != nil {
		return nil, err
	}
	if before.State != status.OK {
		return nil, fmt.Errorf("there is no primary to hand over: the group is %s", before.stateText())
	}
	request := []string{"SWITCHOVER"}
	var wanted status.Member
	if to != "" {
		wanted, err = before.find(to)
		if err != nil {
			return nil, err
		}
		request = append(request, nameOf(wanted))
	}
	if before.IsPrimary(wanted) {
		return handover(before, before), nil
	}
	primary, _ := before.Find(before.Primary)
	// A primary that steps down closes its connections, perhaps before it has answered.
	if _, err := ask(ctx, before.reach(primary), request...); err != nil && !errors.Is(err, live.ErrHungUp) {
		return nil, warnIfOpen(err)
	}
	return awaitSuccessor(ctx, before, wanted.ID)
}

func awaitSuccessor(ctx context.Context, before *Status, wantedID string) (*Handover, error) {
	var nodes []*live.Server
	for _, m := range before.Members {
		nodes = append(nodes, before.reach(m))
	}
	after, err := awaitPrimary(ctx, nodes, before.Epoch)
	if err != nil {
		return nil, err
	}
	done := handover(before, after)
	if after.Primary == before.Primary || wantedID != "" && after.Primary != wantedID {
		return nil, fmt.Errorf("a failover came between, and %s is the primary: try again", addressOf(done.To))
	}
	return done, nil
}

// Promote makes a node the primary of a group that is down, whatever it lacks, and waits until it serves.
func Promote(ctx context.Context, node *live.Server) (*Handover, error) {
	before, err := Look(ctx, node)
	if err != nil {
		return nil, err
	}
	if _, err := ask(ctx, node, "PROMOTE", "ACCEPT-LOSS"); err != nil && !errors.Is(err, live.ErrHungUp) {
		return nil, warnIfOpen(err)
	}
	after, err := awaitPrimary(ctx, []*live.Server{node}, 0)
	if err != nil {
		return nil, err
	}
	return handover(before, after), nil
}

// Removal is the result of Remove.
type Removal struct {
	Removed status.Member `json:"removed"`
	// MinCopies is how many copies writes need now.
	MinCopies int `json:"min_copies"`
}

// WriteText is for people.
func (r *Removal) WriteText(w io.Writer) {
	fmt.Fprintf(w, "%s is no longer a member.\n", addressOf(r.Removed))
	if r.MinCopies == 1 {
		fmt.Fprintln(w, "Warning: the group may now acknowledge writes that only one node has. Add a node, or set cluster-min-copies.")
	}
}

// Remove takes a member out of a node's group. It asks the primary, if there is one.
func Remove(ctx context.Context, node *live.Server, name string) (*Removal, error) {
	s, err := Look(ctx, node)
	if err != nil {
		return nil, err
	}
	member, err := s.find(name)
	if err != nil {
		return nil, err
	}
	if primary, ok := s.Find(s.Primary); ok && s.State == status.OK {
		node = s.reach(primary)
	}
	if _, err := ask(ctx, node, "REMOVE", nameOf(member)); err != nil {
		return nil, warnIfOpen(err)
	}
	after, err := poll(ctx, node, func(s *Status) bool {
		_, isListed := s.Find(member.ID)
		return !isListed
	})
	if err != nil {
		return nil, fmt.Errorf("%s is removed, but the node tells no more: %w", addressOf(member), err)
	}
	return &Removal{member, after.MinCopies}, nil
}

// nameOf is what a node calls a member. A founding peer that never joined has no id.
func nameOf(m status.Member) string { return cmp.Or(m.ID, m.Address().String()) }

// warnIfOpen adds to the error of a change that may have been made even so.
func warnIfOpen(err error) error {
	if errors.Is(err, live.ErrHungUp) || errors.Is(err, live.ErrNoAnswer) {
		return fmt.Errorf("%w. The change may be made even so: see `cairn cluster status`", err)
	}
	return err
}
