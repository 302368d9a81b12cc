// Package group shows and changes a replicated group from outside, through the GROUP commands of its nodes.
package group

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/tools/live"
)

// ask makes an error of a refusal, and names the node in every error.
func ask(ctx context.Context, node *live.Server, words ...string) (resp.Reply, error) {
	reply, err := node.Ask(ctx, append([]string{"GROUP"}, words...)...)
	switch text := string(reply.Text); {
	case err != nil:
		return reply, fmt.Errorf("%s: %w", node.Address(), err)
	case !reply.IsError():
		return reply, nil
	case strings.HasPrefix(text, "ERR unknown command"):
		return reply, fmt.Errorf("%s is no member of a group: a member is started with cluster-peers or cluster-etcd", node.Address())
	default:
		return reply, fmt.Errorf("%s: %s", node.Address(), oneLine(strings.TrimPrefix(text, "ERR ")))
	}
}

// Look returns what a node knows of its group.
func Look(ctx context.Context, node *live.Server) (*Status, error) {
	reply, err := ask(ctx, node, "STATUS")
	if err != nil {
		return nil, err
	}
	s := &Status{node: node}
	if err := json.Unmarshal(reply.Text, &s.Group); err != nil || s.State == "" {
		return nil, fmt.Errorf("%s answers GROUP STATUS with %.60q", node.Address(), reply.String())
	}
	return s, nil
}

// reach keeps the address by which the node that was asked is known to work, as through a forwarded port.
func (s *Status) reach(m status.Member) *live.Server {
	if m.ID == s.Self {
		return s.node
	}
	return s.node.At(m.Address().String())
}

// find takes a member's address, its id, or the start of that.
func (s *Status) find(name string) (status.Member, error) {
	const shortestPrefix = 4
	var found []status.Member
	for _, m := range s.Members {
		if name == m.Address().String() || len(name) >= shortestPrefix && strings.HasPrefix(m.ID, name) {
			found = append(found, m)
		}
	}
	switch len(found) {
	case 0:
		return status.Member{}, fmt.Errorf("the group has no member %q: `cairn cluster status` lists their addresses and ids", name)
	case 1:
		return found[0], nil
	}
	return status.Member{}, fmt.Errorf("%q fits %d members: give the id, which `cairn cluster status --json` has in full", name, len(found))
}
