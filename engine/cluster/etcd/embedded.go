package etcd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/aof/bell"
	"github.com/cairn/cairn/engine/cluster/mesh"
)

// embedded is a node's part in an etcd that runs inside the nodes.
//
// Nodes show each other cards, which say who they are and to which etcd they belong. All else follows from those:
//
//   - The keeper founds the etcd with the other nodes of cluster-peers, or learns that there is one. It runs
//     this node's member whenever the node has a seat, and drops its files when etcd has removed it.
//   - The steward, on etcd's leader, gives seats to nodes that have none, and takes them from those that are gone.
//   - The scout keeps the directory and the routes in step with the membership. It never waits for the disk.
//
// Cards decide nothing that etcd's safety rests on, except the founding. Every change of membership goes through etcd's log.
type embedded struct {
	Options
	keys      keys
	timing    timing
	routes    *routes
	directory *directory
	// peers has the addresses of cluster-peers.
	peers  []string
	opened time.Time

	wakeKeeper, wakeScout, wakeSteward bell.Bell

	// member is nil while none runs.
	member atomic.Pointer[member]
	// obstacle is what keeps the keeper from going on, if anything.
	obstacle atomic.Pointer[error]

	// own is replaced under the lock, never changed.
	own atomic.Pointer[card]
	mu  sync.Mutex
}

func (s *Store) embed(options Options) error {
	id, err := loadIdentity(options.Dir, options.NodeID)
	if err != nil {
		return err
	}
	e := &embedded{
		Options: options, keys: s.keys, timing: s.timing, routes: s.routes, opened: time.Now(),
		wakeKeeper: bell.New(), wakeScout: bell.New(), wakeSteward: bell.New(),
	}
	for _, peer := range options.Settings.Peers() {
		e.peers = append(e.peers, peer.Bus().String())
	}
	e.own.Store(&card{identity: id, Address: options.Self.Bus().String()})
	e.directory = &directory{
		mesh: options.Mesh, timing: s.timing, own: e.card, cardFor: e.cardFor, onNews: e.wake,
		contacts: map[string]*contact{}, callers: map[string]time.Time{},
	}
	s.embedded = e
	// The scout outlives the keeper, whose member needs its connections to hand over the lead.
	scouting, stopScouting := context.WithCancel(context.Background())
	e.directory.serve(scouting)
	s.running.Go(func() { e.scout(scouting) })
	s.running.Go(func() {
		defer stopScouting()
		(&keeper{embedded: e}).run(s.life)
	})
	return nil
}

func (e *embedded) wake() {
	e.wakeKeeper.Ring()
	e.wakeScout.Ring()
	e.wakeSteward.Ring()
}

func (e *embedded) card() *card { return e.own.Load() }

func (e *embedded) cardFor(caller *card) *card {
	own := *e.card()
	if running := e.member.Load(); running != nil && own.sharesEtcdWith(caller) && running.hasRemoved(caller.Member) {
		own.Removed = caller.Member
	}
	return &own
}

// amend changes this node's card, and tells those who act upon it.
func (e *embedded) amend(change func(*card)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	before := e.card()
	after := *before
	change(&after)
	e.own.Store(&after)
	if !after.isLike(before) {
		e.directory.announce()
		e.wake()
	}
}

// learn keeps the roster if it is the newest so far.
func (e *embedded) learn(news roster) {
	e.amend(func(own *card) {
		if news.Index > own.Roster.Index || own.Roster.Seats == nil {
			own.Roster = news
		}
	})
}

func (e *embedded) scout(ctx context.Context) {
	defer e.directory.running.Wait()
	for {
		for _, shown := range e.directory.survey().cards() {
			if shown.sharesEtcdWith(e.card()) {
				e.learn(shown.Roster)
			}
		}
		e.directory.follow(ctx, e.addresses())
		e.routes.set(e.voters())
		if !doze(ctx, e.timing.beat, e.wakeScout) {
			return
		}
	}
}

func (e *embedded) addresses() (all []string) {
	all = append(all, e.peers...)
	for _, s := range e.card().Roster.Seats {
		all = append(all, s.Address)
	}
	if e.Others != nil {
		for _, other := range e.Others() {
			all = append(all, other.Bus().String())
		}
	}
	return all
}

func (e *embedded) voters() (all []server) {
	for _, node := range e.card().Roster.voters() {
		all = append(all, server{name: node, dial: func(ctx context.Context) (net.Conn, error) { return e.dialVoter(ctx, node) }})
	}
	return all
}

func (e *embedded) dialVoter(ctx context.Context, node string) (net.Conn, error) {
	if running := e.member.Load(); running != nil && node == e.NodeID {
		return running.inside.DialContext(ctx)
	}
	return e.directory.dial(ctx, node, e.channel("client", node))
}

// channel names both the etcd and the node, so that a connection cannot reach another that has taken over the address.
// That member would turn Raft's messages down in words that make the sender believe that it has been removed.
func (e *embedded) channel(purpose, node string) mesh.Channel {
	return mesh.Channel(fmt.Sprintf("etcd-%s/%x/%s", purpose, e.card().Founding.Token, node))
}

// awaited says why etcd does not answer.
func (e *embedded) awaited() error {
	own := e.card()
	var reasons []string
	if obstacle := e.obstacle.Load(); obstacle != nil && *obstacle != nil {
		if !own.Established {
			return *obstacle
		}
		reasons = append(reasons, (*obstacle).Error())
	}
	heard := e.directory.survey()
	for _, s := range own.Roster.Seats {
		if absence := heard.absenceOf(s); absence != "" && !s.Learner {
			reasons = append(reasons, absence)
		}
	}
	if err := heard.missing(e.peers); err != nil && own.Roster.Seats == nil {
		reasons = append(reasons, err.Error())
	}
	for _, shown := range heard.cards() {
		if own.Established && shown.Established && !shown.sharesEtcdWith(own) {
			reasons = append(reasons, shown.Address+" belongs to a group that was founded apart from this node's")
		}
	}
	if reasons == nil {
		return errors.New("waiting for etcd's voters to elect a leader")
	}
	return errors.New("waiting for a majority of etcd's voters: " + strings.Join(reasons, "; "))
}
