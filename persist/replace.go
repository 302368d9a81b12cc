package persist

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/persist/snapshot"
)

// Claim is the right to replace the engine's data with that of a full sync. It is the lock Snapshots.taking, so no
// snapshot is taken while it lasts, and it must be got before the engine lock and before the engine's cut.
//
// A replica loads the new data into a second engine. It gets the claim after that, or earlier if the old data
// must leave memory to make room: a snapshot would then take the emptiness for the data. Replace has these steps:
//
//  1. It writes the second engine as a snapshot at the log's last record.
//  2. It rotates and syncs the log, keeps the old state apart for an undo, and publishes the snapshot.
//  3. In one section of the engine lock, adopt swaps the data and logs a break that names the snapshot.
//  4. It syncs the break, and only then lets the history prune the old data.
//
// A rename and a record cannot be made durable together, so one of them must decide. These are always true:
//
//  1. The break decides. A start that finds the snapshot without its break takes it for Abandoned, and recovers the old data.
//  2. The break is the very next record after the snapshot's. If the log has grown meanwhile, adopt fails and the snapshot is removed.
//  3. The old files stay until the break is synced, so a crash at any step recovers all of the old data or all of the new.
type Claim struct{ snapshots *Snapshots }

// Claim waits for the snapshot that is being taken, if any.
func (s *Snapshots) Claim() Claim {
	s.taking.Lock()
	return Claim{s}
}

// Release lets snapshots be taken again.
func (c Claim) Release() { c.snapshots.taking.Unlock() }

// Replace publishes what staged holds as a snapshot at the end of the log, and
// calls adopt. That must put those keys in place of the engine's and log a break
// as record seq+1, or fail and do neither. The break alone decides which data a start recovers.
func (c Claim) Replace(ctx context.Context, staged *engine.Engine, adopt func(generation, seq uint64) error) error {
	s := c.snapshots
	if err := cmp.Or(ctx.Err(), s.ctx.Err()); err != nil {
		return err
	}
	began := s.Clock()
	s.change(func(st *status) { st.started = began })
	defer s.change(func(st *status) { st.started, st.ended = time.Time{}, s.Clock() })
	published, err := s.writeReplacement(ctx, staged)
	if err != nil {
		return err
	}
	if err := adopt(published.Generation, published.Seq); err != nil {
		return errors.Join(err, s.Directory.removeFolder(published.Path))
	}
	s.record(published, s.Log.Stats().Bytes, s.Clock().Sub(began), nil)
	s.change(func(st *status) {
		st.replacedAt = published.Since()
		if !s.dumps.keepsFile() {
			s.recordSave(nil)
		}
	})
	// Until the break is durable, the old files are all that a start can use.
	if err := s.syncLog(published.Since()); err != nil {
		return nil //nolint:nilerr // the data is replaced, and the server is stopping
	}
	s.history.add(published)
	s.history.prune()
	return nil
}

func (s *Snapshots) writeReplacement(ctx context.Context, staged *engine.Engine) (*snapshot.Descriptor, error) {
	before := s.currentStatus()
	old := s.Engine.Progress()
	hasRoom := s.spaceGuard(&before, staged)
	s.generation++
	return s.Directory.write(&job{
		engine: staged, generation: s.generation, clock: s.Clock, replaces: true,
		proceed: func() error { return cmp.Or(ctx.Err(), hasRoom()) },
		cut:     func(*engine.Cut) uint64 { return old.Seq },
		ready: func(d *snapshot.Descriptor) error {
			// With the break in a new segment, all of the old data's log can go.
			if err := s.beginSegment(false, old.Seq); err != nil {
				return err
			}
			var flushed time.Time
			// An engine that is loading had keys, which have left memory for the new ones.
			if old.Keys > 0 || s.Engine.Loading() || old.Libraries > 0 || old.LastFlush.Seq > orEmpty(before.newest).Since() {
				flushed = s.Clock()
			}
			return s.secure(d, flushed)
		},
	})
}

// Abandoned reports whether a snapshot is that of a full sync which never took
// effect: the log, read through fsys, does not go on with its break. Where the log cannot tell, it is not.
func (d *Directory) Abandoned(fsys disk.FS, g Generation) bool {
	if g.Err != nil || !g.Descriptor.Replaces {
		return false
	}
	log, err := aof.OpenReader(fsys, d.LogPath(), d.ID, g.Seq)
	if err != nil {
		return false
	}
	defer log.Close()
	frame, err := log.Next()
	return errors.Is(err, io.EOF) || err == nil && frame.First <= g.Seq+1 && frame.Break() != g.Number
}

// Newest returns the last of the generations that has been the directory's data.
//
// A break that is damaged just before a crash looks like one that was never written. But
// the old data is pruned only once the break is durable, so where that is gone, the full sync did take effect.
func (d *Directory) Newest(generations []Generation) (newest Generation, found bool) {
	for _, g := range slices.Backward(generations) {
		if !d.Abandoned(d.FS, g) {
			return g, true
		}
	}
	if len(generations) == 0 || d.logIsWhole() {
		return Generation{}, false
	}
	return generations[0], true
}

// logIsWhole reports whether the log starts at record 1, and so needs no snapshot.
func (d *Directory) logIsWhole() bool {
	segments, err := aof.List(d.FS, d.LogPath())
	return err == nil && len(segments) > 0 && segments[0].First == 1
}

// removeAbandoned comes before the log goes on, since nothing shows them for what they are once that part of it is pruned.
func (d *Directory) removeAbandoned() error {
	generations, err := d.Generations()
	for _, g := range generations {
		if d.Abandoned(d.FS, g) {
			err = errors.Join(err, d.removeFolder(g.Path))
		}
	}
	return err
}
