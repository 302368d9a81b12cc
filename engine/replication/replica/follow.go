package replica

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/rdb"
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = time.Second
	// A group's writes may be waiting for the member.
	firstMemberPause = 2 * time.Millisecond
	// A full sync costs the primary much, so failed ones are repeated ever more slowly.
	longestSyncPause = 30 * time.Second
)

// Store is where a full sync goes.
type Store interface {
	// NewEngine returns an empty engine, beside the one that serves.
	NewEngine() *engine.Engine
	// Load fills such an engine from an RDB file.
	Load(staged *engine.Engine, file io.Reader, facts *rdb.Facts) error
	// Claim waits for the snapshot that is being taken, if any.
	Claim() Claim
	// Probe makes a small change to the disk, and so waits for as long as that is frozen.
	Probe() error
}

// Claim is the right to replace a node's data. No snapshot is taken while it is held.
type Claim interface {
	// Replace publishes what staged holds as a snapshot, and calls adopt to make that the node's data.
	Replace(ctx context.Context, staged *engine.Engine, adopt func(generation, seq uint64) error) error
	Release()
}

// dataError is a failure that another connection would meet again.
type dataError struct{ error }

// refused classifies an error of the engine's.
func refused(err error) error {
	if errors.Is(err, errUnlinked) {
		return err
	}
	return dataError{err}
}

type follower struct {
	*Link
	store  Store
	logger *slog.Logger
	// reached is how far the last connection got.
	reached LinkState
}

// Follow serves the link until it ends, or until the primary sends what cannot be applied.
func (l *Link) Follow(store Store) {
	f := &follower{Link: l, store: store, logger: l.engine.Logger().With("primary", l.primary.String())}
	f.logger.Info("this server is now a replica")
	ctx := l.ctx
	for pause := time.Duration(0); sleep(ctx, pause); pause = f.nextPause(pause) {
		err := f.connect(ctx)
		l.detach()
		if ctx.Err() != nil {
			return
		}
		if f.noteFailure(err) {
			return
		}
	}
}

func (f *follower) noteFailure(err error) (stopped bool) {
	_, stopped = errors.AsType[dataError](err)
	if stopped && f.route != nil {
		f.logger.Error("this member cannot apply its primary's writes; mend the cause, and restart it", "error", err)
	} else if stopped {
		f.logger.Error("replication has stopped, and the data is served as it is; REPLICAOF tries again with a full sync", "error", err)
	} else if err.Error() != f.Status().Failure {
		f.logger.Warn("the link to the primary is down; trying again", "error", err)
	}
	f.report(func(s *LinkStatus) {
		s.State = LinkWaiting
		s.Failure = err.Error()
		s.Stopped = stopped
		s.SyncTotal = 0
		s.SyncRead = 0
	})
	return stopped
}

func (f *follower) nextPause(last time.Duration) time.Duration {
	first := firstPause
	if f.route != nil {
		first = firstMemberPause
	}
	longer := max(2*last, first)
	switch f.reached {
	case LinkUp:
		return first
	case LinkSyncing:
		return min(longer, longestSyncPause)
	default:
		return min(longer, longestPause, 50*first)
	}
}

func (f *follower) enter(state LinkState) {
	f.reached = state
	f.report(func(s *LinkStatus) { s.State = state })
}

// awaitDisk returns once the replica can log. A primary counts a replica that has
// just connected as good, and a full sync would cost it much for nothing. A primary
// that hands its role over does not wait: its disk may be the very reason.
func (f *follower) awaitDisk(ctx context.Context) error {
	for !f.engine.Health().KeepsUp() && !f.handsOver() {
		f.report(func(s *LinkStatus) { s.Failure = "this replica waits until it can write" })
		if !sleep(ctx, firstPause) {
			return ctx.Err()
		}
	}
	return nil
}

// connect serves one connection, and returns why it ended.
func (f *follower) connect(ctx context.Context) error {
	if err := f.awaitDisk(ctx); err != nil {
		return err
	}
	f.enter(LinkConnecting)
	at, known := f.position()
	c, err := dial(ctx, f.Link, at, known)
	if err != nil {
		f.endHandshake(err)
		return err
	}
	defer c.close()
	f.enter(LinkHandshake)
	answer, err := c.handshake(f.engine.Config(), at, known, f.handsOver())
	f.endHandshake(err)
	if err != nil {
		return err
	}
	if answer.full {
		f.enter(LinkSyncing)
		if err := f.syncFully(ctx, c, answer.Position); err != nil {
			return err
		}
	} else {
		f.logger.Info("the primary goes on from where this replica is", "id", answer.ID, "offset", at.Offset)
	}
	applier, err := f.attach(answer.ID, c.origin(), c.hangUp)
	if err != nil {
		return refused(err)
	}
	f.reached = LinkUp
	return c.applyFeed(applier)
}

// sleep reports whether ctx has lasted.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
