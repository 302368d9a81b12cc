package persist

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/bell"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/persist/snapshot"
)

// ErrStopped is the outcome of a snapshot that the server's stop cut short.
var ErrStopped = errors.New("the server is stopping")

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
	// Dumps is the directory's record of RDB files.
	Dumps DumpRecord
}

// Snapshots takes a node's snapshots, one at a time, and looks after their history. It implements engine.Snapshots.
//
// Commands and Steer only queue a request, so that neither waits for the snapshot. One goroutine serves
// the queue with take, which Take and TakeLast also run for themselves:
//
//  1. It takes all requests so far, and joins their aims.
//  2. It chooses between a full snapshot and a layer on the newest, plans the room for that, and rotates the log.
//  3. It cuts the keyspace and writes the snapshot under a temporary name, while clients go on.
//  4. It syncs the log up to the cut, keeps the state before any flush apart, and publishes the snapshot by a rename.
//  5. It writes the RDB file if that is an aim, prunes the history, and answers the requests.
//
// These are always true:
//
//  1. A request succeeds only through a snapshot that was cut after it was made.
//  2. No snapshot is published before the log is synced up to its cut. Otherwise a power cut
//     could leave a snapshot that is ahead of the log.
//  3. The history hears only of published snapshots, and never gives up the newest one or the log after it.
//     So a failed snapshot loses no write.
//  4. A layer is built only on the snapshot of the cut just before its own, since a cut knows only what has
//     changed since that one. After a failure, or rot, the next snapshot is full.
//
// Locks are taken in this order:
//
//  1. Volatile.working, on a server that began as memory-only.
//  2. taking, for a whole snapshot or a Claim.
//  3. The right to the engine's one cut.
//  4. The engine lock, for a moment at a time. So whoever has it must never wait for a snapshot.
//  5. mending, or history.yielding and then history.working. Their owners use the disk, but never take the engine lock,
//     because a writer that has it may be waiting in the log's Reserve for history to be given up.
//  6. mu, history.news, Volatile.mu or volatileLog.mu, which guard only memory.
//  7. The locks of aof.Writer.
type Snapshots struct {
	Options
	history *history
	dumps   *dumper

	ctx        context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
	wake       bell.Bell
	throttled  atomic.Bool
	saveFailed atomic.Bool
	pace       pace
	stopping   atomic.Bool // set during TakeLast

	taking     sync.Mutex // held while a snapshot is taken; guards generation
	generation uint64
	mending    sync.Mutex // held while the identity is checked

	mu       sync.Mutex // never held while the disk or the engine is used
	requests []request
	status   status
}

// status is the state of the last snapshots.
type status struct {
	newest    *snapshot.Descriptor // nil before the first
	rotten    bool                 // newest is damaged, or is not the newest on the disk
	logAtCut  int64                // the log's appended bytes when newest was cut
	started   time.Time            // of the running snapshot; zero if there is none
	ended     time.Time            // of the last attempt
	took      time.Duration        // by the last attempt; negative before the first
	published int64
	rotFound  int64
	failures  int64 // in a row
	saveStatus
	diskStatus
}

// NewSnapshots answers requests from now on. See Schedule.
func NewSnapshots(o Options) (*Snapshots, error) {
	s := &Snapshots{Options: o, wake: bell.New()}
	var err error
	if s.history, s.generation, err = newHistory(&s.Options); err != nil {
		return nil, err
	}
	s.status = status{newest: o.Loaded, rotten: len(o.Damaged) > 0, logAtCut: -o.Replayed, took: -1}
	s.status.saveStatus = saveStatus{saved: o.Clock(), lastSave: o.Clock(), saveTook: -1}
	s.dumps = newDumper(o.Directory, o.Dumps, o.Engine.Config())
	s.loadDump()
	s.status.ratio = firstRatio(o.Loaded, o.Replayed, o.Engine.Progress().Bytes)
	s.pace.grant(math.MaxInt64)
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

// take takes a snapshot, which also answers the requests so far, and prunes what that makes needless.
func (s *Snapshots) take(a aims) error {
	s.taking.Lock()
	defer s.taking.Unlock()
	s.mu.Lock()
	requests := s.requests
	if a == 0 && len(requests) == 0 {
		s.mu.Unlock()
		return nil
	}
	s.requests, s.status.started = nil, s.Clock()
	hasDump := s.status.dump != nil
	s.mu.Unlock()
	for _, r := range requests {
		a |= r.aims
	}
	if !s.dumps.keepsFile() || a.has(toErase) && hasDump {
		a |= toSave
	}

	lastSeq := s.Engine.Progress().Seq
	published, err := s.pursue(a, lastSeq)
	var erasure error
	if published && a.has(toErase) {
		erasure = s.history.erase(lastSeq)
	}
	// Until the history has heard of the snapshot, the files that it replaces are in no account of the disk.
	s.history.prune()
	s.change(func(st *status) {
		if a.has(toSave) {
			s.recordSave(err)
		}
		st.started, st.ended = time.Time{}, s.Clock()
	})
	err = errors.Join(err, erasure)
	for _, r := range requests {
		r.answer(err)
	}
	return err
}

// pursue takes the snapshot, and completes a save.
func (s *Snapshots) pursue(a aims, lastSeq uint64) (isPublished bool, err error) {
	began := s.Clock()
	j, published, err := s.attempt(a, lastSeq)
	s.record(published, j.logAtCut, s.Clock().Sub(began), err)
	if err != nil {
		return false, err
	}
	if a.has(toSave) && s.dumps.keepsFile() {
		s.history.prune() // The file may need the room.
		err = s.writeDump(a, published)
	}
	if a.has(toSave) && err == nil {
		s.Engine.NoteSaved(j.changes)
	}
	return true, err
}

func (s *Snapshots) checkRunning() error {
	if s.ctx.Err() != nil {
		return ErrStopped
	}
	return nil
}

func (s *Snapshots) record(published *snapshot.Descriptor, logAtCut int64, took time.Duration, err error) {
	s.change(func(st *status) {
		st.took = took
		if err != nil {
			st.failures++
			return
		}
		st.newest = published
		st.logAtCut = logAtCut
		st.failures = 0
		st.rotten = st.rotten && !published.Full()
		st.published++
	})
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

func (s *Snapshots) change(edit func(*status)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(&s.status)
}
