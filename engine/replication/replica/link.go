// Package replica is the side of a node that has a primary. A Link connects to it,
// takes a full sync if it must, and has the engine replay the feed.
package replica

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/memory"
	"github.com/cairn/cairn/engine/replication/feed"
)

// errUnlinked means that a link or its connection is no longer the node's.
var errUnlinked = errors.New("the link has been closed")

// Node is the rest of the node's replication, as a link needs it. Its methods run under the engine lock.
type Node interface {
	// These keep the feed for the node's own replicas; see package primary.
	Backlog() *feed.Backlog
	Relay(units []byte, db int)
	RestartFeed(at aof.Position)
	RenameFeed(id string)
	ForgetFeed()
	DropReplicas()

	// HandsOver reports whether the link must ask its primary, a replica until now, to take that role.
	HandsOver() bool
	// EndHandover is told the outcome of each handshake.
	EndHandover(err error)
}

// Route is a group's way to its primary. It takes the place of the address and the handshake.
type Route interface {
	// Open asks for the feed from a position, if that is known. What the connection then gives begins with the answer to PSYNC.
	Open(ctx context.Context, at aof.Position, known bool) (net.Conn, error)

	// These run under the engine lock.

	// Replaced says that this section's records put a full sync in the place of the data.
	Replaced(at aof.Position)
	// Attach says that the log is now the start of the primary's, on the connection that was opened last.
	Attach()
	// IsInSync reports whether the primary waits for this node.
	IsInSync() bool
}

// Link is a replica's tie to its primary, from one REPLICAOF to the next. Follow serves it, on one goroutine, over one
// connection after another. That goroutine calls the unexported methods, which take the engine lock as they need it.
type Link struct {
	primary config.Address
	engine  *engine.Engine
	node    Node
	// route is nil unless the primary is that of the node's group.
	route  Route
	ctx    context.Context
	cancel context.CancelFunc

	// The engine lock guards these. client is nil while the link is down.
	client        *engine.Client
	wantsFullSync bool

	shortage atomic.Pointer[shortage]

	mu     sync.Mutex
	status LinkStatus
}

// NewLink returns a link that is down. The route may be nil.
func NewLink(e *engine.Engine, primary config.Address, node Node, route Route) *Link {
	l := &Link{primary: primary, engine: e, node: node, route: route, status: LinkStatus{State: LinkWaiting}}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	return l
}

// Succeed takes over what is known from the link before. It needs the lock.
func (l *Link) Succeed(old *Link) {
	was := old.Status()
	// What stopped the old link would come again with the same feed.
	l.wantsFullSync = was.Stopped || old.wantsFullSync
	l.report(func(s *LinkStatus) {
		s.DownSince = was.DownSince
		s.Synced = was.Synced
	})
}

// Resume starts from the position that the log vouches for, unless the node has a feed already. It needs the lock.
func (l *Link) Resume() {
	if at := l.engine.Journal.Position(); at != nil && !l.node.Backlog().State().Active {
		l.node.RestartFeed(*at)
		l.NoteSynced(true)
	}
}

// NoteSynced says whether the data is that of some place in a primary's feed.
func (l *Link) NoteSynced(synced bool) { l.report(func(s *LinkStatus) { s.Synced = synced }) }

// Close ends the link, and Follow soon after. It needs the lock.
func (l *Link) Close() {
	l.cancel()
	l.dropClient()
}

// IsUp reports whether the feed is being applied. It needs the lock.
func (l *Link) IsUp() bool { return l.client != nil }

func (l *Link) isCurrent() bool { return l.ctx.Err() == nil && !l.engine.Journal.Stopped() }

// position is the place in a feed that the data is at, unless it takes a full sync to get to one.
func (l *Link) position() (at aof.Position, known bool) {
	l.engine.Lock()
	defer l.engine.Unlock()
	state := l.node.Backlog().State()
	// The ID that a start or a promotion gave is of no use if nothing has been written under it, and nobody has learnt it.
	if logged := l.engine.Journal.Position(); logged != nil && logged.Offset == state.Offset {
		state.ID = logged.ID
	}
	return state.Position, state.Active && !l.wantsFullSync
}

func (l *Link) handsOver() bool {
	l.engine.Lock()
	defer l.engine.Unlock()
	return l.isCurrent() && l.node.HandsOver()
}

func (l *Link) endHandshake(err error) {
	l.engine.Lock()
	defer l.engine.Unlock()
	if l.isCurrent() {
		l.node.EndHandover(err)
	}
}

// adopt ends a full sync. It takes the data of staged, which is at a position
// and has been published as a snapshot of that generation after record seq.
func (l *Link) adopt(staged *engine.Engine, at aof.Position, generation, seq uint64) error {
	e := l.engine
	e.Lock()
	defer e.Unlock()
	switch {
	case !l.isCurrent():
		return errUnlinked
	case e.Journal.Appended() != seq:
		return errors.New("the log has grown since the snapshot")
	}
	e.ReplaceData(staged, true)
	e.Journal.AddBreak(e.Clock.Ms, generation)
	e.Journal.MarkPosition(e.Clock.Ms, at)
	l.node.RestartFeed(at)
	if l.route != nil {
		l.route.Replaced(at)
	}
	l.wantsFullSync = false
	e.Memory.SetCharge(memory.ForFullSync, 0)
	e.SetVacated(false)
	return nil
}

// attach brings the link up, over a connection on which the feed goes on from
// the data's position under the given ID. hangUp must close it without waiting.
func (l *Link) attach(id string, origin conn.Origin, hangUp func()) (*applier, error) {
	e := l.engine
	e.Lock()
	defer e.Unlock()
	if !l.isCurrent() {
		return nil, errUnlinked
	}
	if id != l.node.Backlog().State().ID {
		l.node.RenameFeed(id)
	}
	at := l.node.Backlog().State().Position
	if err := e.Space().CheckDB(at.DB); err != nil {
		return nil, err
	}
	if logged := e.Journal.Position(); logged == nil || *logged != at {
		l.mark(at, nil)
	}
	if l.route != nil {
		l.route.Attach()
	}
	runner := e.NewFeedRunner(linkPeer{hangUp: hangUp}, origin, at.DB)
	l.client = runner.Client
	l.report(func(s *LinkStatus) {
		*s = LinkStatus{State: LinkUp, Synced: true, LastIO: e.Clock.Ms, ReadOffset: at.Offset}
	})
	_, seq := e.Journal.LastMark()
	return &applier{link: l, runner: runner, id: at.ID, applied: applied{offset: at.Offset, data: seq, seq: seq}}, nil
}

// mark logs, under the lock, that some units have led to a position.
func (l *Link) mark(at aof.Position, units []byte) {
	if e := l.engine; l.route == nil {
		e.Journal.MarkPosition(e.Clock.Ms, at)
	} else {
		// Any member may have to feed the others after a restart.
		e.Journal.MarkFeed(e.Clock.Ms, feed.RelayMark(at, units))
	}
}

// detach takes the link down, and forgets a transaction that has not all come.
func (l *Link) detach() {
	l.engine.Lock()
	defer l.engine.Unlock()
	l.dropClient()
}

func (l *Link) dropClient() {
	if l.client == nil {
		return
	}
	l.client.Leave()
	l.client = nil
	l.report(func(s *LinkStatus) {
		s.State = LinkWaiting
		s.DownSince = l.engine.Clock.Ms
	})
}

// linkPeer is woken only when its client is killed, since nothing is ever sent to that.
type linkPeer struct {
	conn.NoPeer
	hangUp func()
}

func (p linkPeer) Wake() { p.hangUp() }
