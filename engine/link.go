package engine

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/replication"
)

// ErrUnlinked means that a link or its connection is no longer the engine's.
var ErrUnlinked = errors.New("the link has been closed")

// Link is the engine's end of a replica's link, from one REPLICAOF to the next.
// Options.Follow serves it, on one goroutine, over one connection after another.
type Link struct {
	Primary config.Address

	engine *Engine
	ctx    context.Context
	cancel context.CancelFunc

	// The engine lock guards these. client is nil while the link is down.
	client        *Client
	wantsFullSync bool

	shortage atomic.Pointer[shortage]

	mu     sync.Mutex
	status replication.LinkStatus
}

// markedPosition is the last position that the log has, in record seq.
type markedPosition struct {
	aof.Position
	seq uint64
}

func (e *Engine) newLink(primary config.Address) *Link {
	l := &Link{Primary: primary, engine: e, status: replication.LinkStatus{State: replication.LinkWaiting}}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	return l
}

// Engine is the replica.
func (l *Link) Engine() *Engine { return l.engine }

// Context ends when the link does.
func (l *Link) Context() context.Context { return l.ctx }

// Status describes the link. It needs no lock.
func (l *Link) Status() replication.LinkStatus {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.status
}

// Report changes the status. It is for any goroutine.
func (l *Link) Report(change func(*replication.LinkStatus)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.status)
}

// Position is the place in a stream that the data is at, unless it takes a full sync to get to one.
func (l *Link) Position() (at replication.Position, known bool) {
	e := l.engine
	e.lock()
	defer e.unlock()
	state := e.history.State()
	// The ID that a start or a promotion gave is of no use if nothing has been written under it, and nobody has learnt it.
	if logged := e.loggedPosition(); logged != nil && logged.Offset == state.Offset {
		state.ID = logged.ID
	}
	return state.Position, state.Active && !l.wantsFullSync
}

// Adopt ends a full sync. It takes the data of staged, which is at a position
// and has been published as a snapshot of that generation after record seq.
func (l *Link) Adopt(staged *Engine, at replication.Position, generation, seq uint64) error {
	e := l.engine
	e.lock()
	defer e.unlock()
	switch {
	case !l.isCurrent():
		return ErrUnlinked
	case e.appended != seq:
		return errors.New("the log has grown since the snapshot")
	}
	e.replaceData(staged, e.space.Succeed)
	e.batch.AddBreak(e.now, generation)
	e.markPosition(at)
	e.RestartHistory(at)
	e.savedChanges = e.changes
	l.wantsFullSync = false
	e.SetCharge(ForFullSync, 0)
	e.vacated.Store(false)
	return nil
}

func (l *Link) isCurrent() bool { return l.ctx.Err() == nil && !l.engine.stopping.Load() }

// replaceData takes the keys and libraries of another engine, and tells all who have an interest in the old ones.
func (e *Engine) replaceData(other *Engine, take func(*keyspace.Space)) {
	e.asServer(0, func(c *Call) {
		// No record has this flush, so no snapshot would ever come after it.
		lastFlush := e.lastFlush
		c.Flush(0, len(e.databases))
		e.lastFlush = lastFlush
		take(other.space)
		for db := range e.databases {
			c.spoilReplacedWatches(db, -1)
		}
		other.Locked(0, func(from *Call) { e.commands.TakeLibraries(c, from) })
	})
}

// markPosition logs that the records so far lead to a position. It ends the
// hold of the lock that made them, so one frame has both, and a crash keeps both or neither.
func (e *Engine) markPosition(at replication.Position) {
	e.batch.AddPosition(e.now, aof.Position(at))
	e.marked = markedPosition{aof.Position(at), e.openSeq() - 1}
}

// loggedPosition is the position that the log vouches for, or nil. Any record after a mark voids it.
func (e *Engine) loggedPosition() *aof.Position {
	if e.marked.ID == "" || e.marked.seq != e.openSeq()-1 || e.batch.Open() {
		return nil
	}
	return new(e.marked.Position)
}

// LoadPosition notes, before Start, that the records up to seq lead to a position.
func (e *Engine) LoadPosition(at aof.Position, seq uint64) {
	e.lock()
	defer e.unlock()
	e.marked = markedPosition{at, seq}
}

// Attach brings the link up, over a connection on which the stream goes on from
// the data's position under the given ID. hangUp must close it without waiting.
func (l *Link) Attach(id string, origin Origin, hangUp func()) (*Applier, error) {
	e := l.engine
	e.lock()
	defer e.unlock()
	if !l.isCurrent() {
		return nil, ErrUnlinked
	}
	if id != e.history.State().ID {
		e.RenameHistory(id)
	}
	at := e.history.State().Position
	if err := e.checkDB(at.DB); err != nil {
		return nil, err
	}
	if logged := e.loggedPosition(); logged == nil || *logged != aof.Position(at) {
		e.markPosition(at)
	}
	e.lastClientID++
	l.client = &Client{
		ID: e.lastClientID, Origin: origin, DB: at.DB, Created: e.now, LastActive: e.now,
		engine: e, peer: linkPeer{hangUp: hangUp}, replays: true, replaysAOF: true, follows: true,
	}
	e.clients[l.client.ID] = l.client
	l.Report(func(s *replication.LinkStatus) {
		*s = replication.LinkStatus{State: replication.LinkUp, Synced: true, LastIO: e.now, ReadOffset: at.Offset}
	})
	return &Applier{link: l, client: l.client, at: at, Applied: Applied{Offset: at.Offset, Data: e.marked.seq, Seq: e.marked.seq}}, nil
}

// Detach takes the link down, and forgets a transaction that has not all come.
func (l *Link) Detach() {
	l.engine.lock()
	defer l.engine.unlock()
	l.detach()
}

func (l *Link) detach() {
	if l.client == nil {
		return
	}
	l.client.leave()
	l.client = nil
	l.Report(func(s *replication.LinkStatus) { s.State, s.DownSince = replication.LinkWaiting, l.engine.now })
}

// linkPeer is woken only when its client is killed, since nothing is ever sent to that.
type linkPeer struct {
	noPeer
	hangUp func()
}

func (p linkPeer) Wake() { p.hangUp() }
