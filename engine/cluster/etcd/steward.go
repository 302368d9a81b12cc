package etcd

import (
	"context"
	"net"
	"slices"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// History is compacted when it has grown by so many revisions. Nobody reads it, but a watch that is behind must start anew.
const keptRevisions = 50

// steward does a member's chores and, while it leads, those of the whole etcd.
type steward struct {
	*member
	client    *clientv3.Client
	compacted int64

	// Absences count only while this member has led without a break: before that, it may have been the one that was away.
	lastRound time.Time
	lastSeen  map[uint64]time.Time
	// lastBalanced is when there were last no more members than wanted.
	lastBalanced time.Time
}

func (s *steward) run(ctx context.Context) {
	own := server{name: s.node.NodeID, dial: func(ctx context.Context) (net.Conn, error) { return s.inside.DialContext(ctx) }}
	client, err := own.connect(ctx, s.node.timing)
	if err != nil {
		s.node.Logger.Error("this node cannot look after etcd", "error", err)
		return
	}
	defer client.Close()
	s.client = client
	for !s.hasStopped() {
		pause := s.node.timing.beat
		if s.round(ctx) {
			pause = retryPause
		}
		if !doze(ctx, pause, s.node.wakeSteward) {
			return
		}
	}
}

// round reports whether there is more to do soon.
func (s *steward) round(ctx context.Context) (busy bool) {
	ctx, cancel := context.WithTimeout(ctx, s.node.timing.answer)
	defer cancel()
	current := s.roster()
	s.node.learn(current)
	s.defragment()
	if !s.leads() {
		return current.Seats == nil
	}
	// The read also makes sure that the membership is up to date.
	forgotten, err := s.readForgotten(ctx)
	if err != nil {
		return false
	}
	s.compact(ctx, current.Revision)
	next, whom := s.assess(forgotten).plan()
	err = s.carryOut(ctx, next, whom)
	if err != nil {
		s.node.Logger.Debug("a change of etcd's members must wait", "node", whom.Node, "error", err)
	}
	return next != rest && (err == nil || next == promote) // a learner catches up in a moment
}

func (s *steward) readForgotten(ctx context.Context) (map[string]bool, error) {
	prefix := s.node.keys.forgotten()
	reply, err := s.client.Get(ctx, prefix, clientv3.WithPrefix())
	if err != nil {
		return nil, err
	}
	nodes := map[string]bool{}
	for _, pair := range reply.Kvs {
		nodes[strings.TrimPrefix(string(pair.Key), prefix)] = true
	}
	return nodes, nil
}

func (s *steward) assess(forgotten map[string]bool) situation {
	now := time.Now()
	if now.Sub(s.lastRound) > s.node.timing.absence/2 {
		s.lastSeen = map[uint64]time.Time{}
		s.lastBalanced = now
	}
	s.lastRound = now
	heard := s.node.directory.survey()
	seats := s.roster().Seats
	state := situation{leader: uint64(s.server.MemberID()), spare: s.spareNodes(heard, seats, forgotten)}
	for _, taken := range seats {
		m := standing{seat: taken, live: heard.absenceOf(taken) == "", forgotten: forgotten[taken.Node]}
		if m.live || s.lastSeen[m.Member].IsZero() {
			s.lastSeen[m.Member] = now
		}
		m.overdue = now.Sub(s.lastSeen[m.Member]) > s.node.timing.absence
		m.lost = isLost(taken, heard, state.spare)
		state.members = append(state.members, m)
	}
	if !state.hasSurplus() {
		s.lastBalanced = now
	}
	state.settled = now.Sub(s.lastBalanced) > s.node.timing.absence
	return state
}

func (s *steward) spareNodes(heard survey, seats []seat, forgotten map[string]bool) (spare []seat) {
	for _, shown := range heard.cards() {
		isSame := func(other seat) bool { return other.Node == shown.Node }
		isCounted := slices.ContainsFunc(seats, isSame) || slices.ContainsFunc(spare, isSame)
		if shown.Willing && shown.sharesEtcdWith(s.node.card()) && !forgotten[shown.Node] && !isCounted {
			spare = append(spare, shown.seat())
		}
	}
	return spare
}

// isLost reports whether the member's node has given up its id, or a new node has come up at its address.
func isLost(member seat, heard survey, spare []seat) bool {
	if shown := heard.cardOf(member.Node); shown != nil {
		return shown.Member != member.Member
	}
	return slices.ContainsFunc(spare, func(other seat) bool { return other.Address == member.Address })
}

func (s *steward) carryOut(ctx context.Context, next action, whom seat) (err error) {
	var done string
	switch next {
	case rest:
		return nil
	case abdicate:
		s.handOver()
		return nil
	case addLearner:
		whom.Learner = true
		done = "a node joins etcd, and will vote once it has caught up"
		_, err = s.server.AddMember(ctx, whom.describe())
	case promote:
		done = "a node now votes in etcd"
		_, err = s.server.PromoteMember(ctx, whom.Member)
	case remove:
		done = "a node is no longer a member of etcd"
		_, err = s.server.RemoveMember(ctx, whom.Member)
	}
	if err == nil {
		s.node.Logger.Info(done, "node", whom.Node, "address", whom.Address)
	}
	return err
}

// compact goes by revisions, where etcd's own compactor looks only every five minutes, which the reserved space might not last.
func (s *steward) compact(ctx context.Context, revision int64) {
	if revision-s.compacted < 2*keptRevisions {
		return
	}
	s.compacted = revision - keptRevisions
	_, _ = s.client.Compact(ctx, s.compacted) // an earlier leader may have done it, and the next compaction covers this one
}

// defragment shrinks a database that has outgrown its reserved space and is mostly empty.
func (s *steward) defragment() {
	database := s.server.Backend()
	if database.Size() <= databaseBytes || database.Size() < 4*database.SizeInUse() || !s.space.files.hasRoom() {
		return
	}
	if err := s.server.Defragment(); err != nil {
		s.node.Logger.Debug("etcd's database cannot be defragmented", "error", err)
	}
}
