package persist

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/persist/snapshot"
)

// ErrStopped is the outcome of a snapshot that the server's stop cut short.
var ErrStopped = errors.New("the server is stopping")

// logHeadroom is the space that a snapshot leaves to the log: two of its largest segments.
const logHeadroom = 64 << 20

// Options is what Snapshots works with.
type Options struct {
	Directory *Directory
	Engine    *engine.Engine
	Log       *aof.Writer
	Logger    *slog.Logger
	Clock     func() time.Time
	// Loaded is the snapshot that the engine started from, or nil.
	Loaded *snapshot.Descriptor
	// Damaged lists the generations that were found unusable.
	Damaged []Generation
	// Replayed is the size of the log after Loaded, in bytes.
	Replayed int64
}

// Snapshots takes a node's snapshots, one at a time, and looks after their history.
// It implements engine.Snapshots.
type Snapshots struct {
	Options
	history *history

	ctx        context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
	wake       chan struct{}
	throttled  atomic.Bool

	taking     sync.Mutex // held while a snapshot is taken; guards generation
	generation uint64

	mu       sync.Mutex // never held while the disk or the engine is used
	requests []func(error)
	status   status
}

// status is the state of the last snapshots.
type status struct {
	newest    *snapshot.Descriptor // nil before the first
	rotten    bool                 // newest is damaged, or is not the newest on the disk
	logAtCut  int64                // the log's appended bytes when newest was cut
	saved     time.Time            // when newest was published, or else the start
	started   time.Time            // of the running snapshot; zero if there is none
	ended     time.Time            // of the last attempt
	took      time.Duration        // by the last attempt; negative before the first
	published int64
	rotFound  int64
	failures  int64 // in a row
}

// NewSnapshots answers requests from now on. See Schedule.
func NewSnapshots(o Options) (*Snapshots, error) {
	s := &Snapshots{Options: o, wake: make(chan struct{}, 1)}
	var err error
	if s.history, s.generation, err = newHistory(&s.Options); err != nil {
		return nil, err
	}
	s.status = status{newest: o.Loaded, rotten: len(o.Damaged) > 0, logAtCut: -o.Replayed, saved: o.Clock(), took: -1}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.background.Go(s.serveRequests)
	return s, nil
}

// Close abandons a running snapshot, and ends all work in the background.
func (s *Snapshots) Close() {
	s.stop()
	s.background.Wait()
	s.taking.Lock()
	defer s.taking.Unlock()
	s.throttled.Store(false)
}

// Request implements engine.Snapshots.
func (s *Snapshots) Request(done func(error)) {
	if done == nil {
		done = func(error) {}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		go done(ErrStopped)
		return
	}
	s.requests = append(s.requests, done)
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *Snapshots) serveRequests() {
	for stopping := false; !stopping; {
		select {
		case <-s.wake:
		case <-s.ctx.Done():
			stopping = true
		}
		if s.InProgress() {
			_ = s.Take() // it tells those who asked, and the logger
		}
	}
}

// Take takes a snapshot, which also answers the requests so far, and prunes what that makes needless.
func (s *Snapshots) Take() error {
	s.taking.Lock()
	defer s.taking.Unlock()

	s.mu.Lock()
	requests, before := s.requests, s.status
	s.requests, s.status.started = nil, s.Clock()
	s.mu.Unlock()

	published, logAtCut, err := s.attempt(&before)
	s.record(published, logAtCut, err)
	for _, done := range requests {
		done(err)
	}
	if err == nil {
		// In a segment of their own, the records that are covered can be compressed or removed.
		_ = s.Log.Rotate() // the log reports its own failure
		s.history.prune()
	}
	return err
}

// syncLog does not keep the server from stopping while the log waits for room.
func (s *Snapshots) syncLog(seq uint64) error {
	synced := make(chan error, 1)
	go func() { synced <- s.Log.Sync(seq) }()
	select {
	case err := <-synced:
		return err
	case <-s.ctx.Done():
		return ErrStopped
	}
}

func (s *Snapshots) attempt(before *status) (published *snapshot.Descriptor, logAtCut int64, err error) {
	if s.ctx.Err() != nil {
		return nil, 0, ErrStopped
	}
	s.generation++
	j := &job{engine: s.Engine, generation: s.generation, clock: s.Clock, proceed: s.spaceGuard(before, s.Engine), durable: s.syncLog}
	if before.newest != nil && !before.rotten && before.failures == 0 && worthExtending(before.newest, s.Engine.Progress()) {
		j.base = before.newest
	}
	j.cut = func(seq uint64) uint64 {
		logAtCut = s.Log.Stats().Bytes
		return seq
	}
	published, err = s.Directory.write(j)
	if err == nil {
		s.history.add(published)
	}
	return published, logAtCut, err
}

// spaceGuard returns the check that stops a snapshot before it takes the last of
// the disk from the log. One that fits, and replaces more than it takes, may have
// it all: after deletions it is the only way out of a disk that the log has filled.
func (s *Snapshots) spaceGuard(before *status, source *engine.Engine) func() error {
	replaced := orEmpty(before.newest).Size() + s.Log.Stats().Bytes - before.logAtCut
	frees := source.Progress().Bytes < min(s.history.makeRoom().Free, replaced)
	return func() error {
		if s.ctx.Err() != nil {
			return ErrStopped
		}
		if space := s.history.makeRoom(); !frees && space.Free < min(space.Total/16, logHeadroom) {
			return fmt.Errorf("%s has only %d bytes free, which the log needs: %w", s.Directory.Path, space.Free, syscall.ENOSPC)
		}
		return nil
	}
}

func (s *Snapshots) record(published *snapshot.Descriptor, logAtCut int64, err error) {
	s.mu.Lock()
	now, st := s.Clock(), &s.status
	took := now.Sub(st.started)
	st.started, st.ended, st.took = time.Time{}, now, took
	if err == nil {
		st.newest, st.logAtCut, st.saved, st.failures = published, logAtCut, now, 0
		st.rotten = st.rotten && !published.Full()
		st.published++
	} else {
		st.failures++
	}
	s.mu.Unlock()

	switch {
	case err == nil:
		s.Logger.Info("snapshot published", "generation", published.Generation, "seq", published.Seq, "full", published.Full(),
			"keys", published.KeyCount(), "bytes", published.Size(), "took", took.Round(time.Millisecond))
	case !errors.Is(err, ErrStopped):
		s.Logger.Error("snapshot failed; the log still holds every write", "error", err)
	}
}

func (s *Snapshots) currentStatus() status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status
}

// InProgress implements engine.Snapshots.
func (s *Snapshots) InProgress() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.requests) > 0 || !s.status.started.IsZero()
}

// LastSave implements engine.Snapshots.
func (s *Snapshots) LastSave() int64 { return s.currentStatus().saved.Unix() }
