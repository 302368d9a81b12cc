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
	"github.com/cairn/cairn/aof/disk"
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

// Snapshots takes a node's snapshots, one at a time, and looks after their history.
// It implements engine.Snapshots.
type Snapshots struct {
	Options
	history *history
	dumps   *dumper

	ctx        context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
	wake       chan struct{}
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
	s := &Snapshots{Options: o, wake: make(chan struct{}, 1)}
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

// syncLog does not keep the server from stopping while the log waits for room.
func (s *Snapshots) syncLog(seq uint64) error {
	return syncUnless(s.Log, seq, func() error {
		if s.stopping.Load() {
			return s.Log.AdmitDeletion()
		}
		return s.checkRunning()
	})
}

// attempted is what a snapshot's cut has shown.
type attempted struct {
	logAtCut int64
	changes  int64
	flush    engine.Flush
}

func (s *Snapshots) attempt(a aims, lastSeq uint64) (at attempted, published *snapshot.Descriptor, err error) {
	if s.ctx.Err() != nil {
		return at, nil, ErrStopped
	}
	erases := a.has(toErase) || s.history.erasureDue(lastSeq)
	before := s.currentStatus()
	s.generation++
	memory := s.Engine.Progress().Bytes
	l := s.ledger(&before, memory)
	j := &job{engine: s.Engine, generation: s.generation, clock: s.Clock}
	size := l.likely()
	frees := l.snapshot + l.log
	if !erases && !l.wantsFull() && s.canExtend(a, &before) {
		j.base = before.newest
		size = min(size, l.log)
		frees = l.log
	} else if l.fits() {
		size = min(l.need(), l.Free+l.history)
	}
	j.wrote, j.proceed = s.beginTask(l, size, frees-l.promised())
	defer s.endTask()
	if a.has(onCommand) {
		err = s.mendIdentity()
	}
	if err == nil {
		err = s.beginSegment(erases, lastSeq)
	}
	if err != nil {
		return at, nil, err
	}
	j.cut = func(cut *engine.Cut) uint64 {
		at = attempted{s.Log.Stats().Bytes, cut.Changes, cut.LastFlush}
		return cut.Seq
	}
	j.ready = func(d *snapshot.Descriptor) error {
		if at.flush.Seq <= orEmpty(before.newest).Since() {
			at.flush = engine.Flush{}
		}
		return s.secure(d, at.flush.Time)
	}
	published, err = s.Directory.write(j)
	if err == nil {
		s.history.add(published)
	}
	if err != nil && j.base != nil && !disk.IsFull(err) {
		s.checkLayers(j.base, snapshot.FromCache, s.checkRunning) // A stop must know if they are the cause.
	}
	if err == nil && j.base == nil && memory >= leastGrowth {
		s.change(func(st *status) { st.ratio = float64(published.Size()) / float64(memory) })
	}
	return at, published, err
}

// canExtend reports whether the next snapshot may be a layer on the newest.
func (s *Snapshots) canExtend(a aims, before *status) bool {
	if before.newest == nil || before.rotten || before.failures > 0 || !worthExtending(before.newest, s.Engine.Progress()) {
		return false
	}
	isRead := a.has(toSave) && s.dumps.keepsFile()
	return !a.has(onCommand) && !isRead || s.checkLayers(before.newest, a.checkSource(), s.checkRunning)
}

// beginSegment comes before a cut, or before the break of a full sync. The snapshot then covers all earlier
// segments, which can be compressed or removed. Only an erasure waits until that is possible.
func (s *Snapshots) beginSegment(erases bool, lastSeq uint64) error {
	if erases {
		if err := s.syncLog(lastSeq); err != nil {
			return err
		}
		s.Log.MakeSpare()
	}
	return s.Log.Rotate()
}

// secure is the last step before a snapshot is published. flushed is the time of a flush that it would put out of reach, or zero.
func (s *Snapshots) secure(d *snapshot.Descriptor, flushed time.Time) error {
	err := s.syncLog(d.Seq)
	if err == nil {
		err = s.history.keepApart(d, flushed)
	}
	return err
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
