package aof

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/aof/disk"
)

// A commit has no goroutine of its own, because handing work to one and back would cost more than the write.
// Whoever needs a record to be safe or synced repeats these steps until it is:
//
//  1. If the record is not written and nobody is writing, it writes all that is pending as one frame.
//  2. If the record is written and nobody is syncing, it syncs all that is written.
//  3. Otherwise it waits for the one who is at work. Records gather meanwhile, and that makes the group commit.
//
// Under Always, a direct write usually does the first two steps in one. What no client waits for is left to keep.
//
// These are always true:
//
//  1. appended >= written >= safe >= synced, and none of them goes back.
//  2. One goroutine at most is writing, and one is syncing. Under Always no write begins during a sync.
//  3. A frame has all the records that were pending, so a crash keeps all or none of those from one Append.
//  4. A sync counts only for the frames that were written before it began.
//  5. A frame's header names the last record that was synced when the frame was begun. That is
//     the witness by which a Reader tells damage from a torn tail.
//  6. A failed sync ends the log for good, and so does a write that fails for any reason but a full disk.
//
// Everything in this file but put is called with the Writer's lock held, and lets go of it around I/O.

// reach writes, syncs or waits until a stage has got to record seq.
func (w *Writer) reach(stage *atomic.Uint64, seq uint64) error {
	for stage.Load() < seq {
		switch {
		case w.err != nil:
			return w.err
		case w.written.seq < seq && w.canWrite():
			w.write(false)
		case w.written.seq >= seq && !w.syncing:
			w.sync()
		default:
			w.changed.Wait()
		}
	}
	return nil
}

// syncFrames returns once the first n frames of this run are synced. They have been written.
func (w *Writer) syncFrames(n uint64) error {
	for w.synced.frames < n {
		switch {
		case w.err != nil:
			return w.err
		case !w.syncing:
			w.sync()
		default:
			w.changed.Wait()
		}
	}
	return nil
}

// canWrite lets records gather under Always while a sync runs: they would have to wait for the next one anyway.
func (w *Writer) canWrite() bool {
	return w.active != nil && w.err == nil && !w.writing && (w.policy != Always || !w.syncing)
}

func (w *Writer) dirty() bool { return w.synced.frames < w.written.frames }

// write writes all that is pending as one frame, which may be empty.
func (w *Writer) write(newSegment bool) {
	if w.pendingSize() == 0 {
		w.pending = append(w.pending, blankHeader[:]...)
	}
	size := w.pendingSize()
	parts := w.parts
	frame := w.pending
	w.parts = nil
	w.pending = w.unused[:0]
	w.unused = nil
	w.writing = true
	w.writeBegan = w.opts.Clock()
	w.timeMs = max(w.timeMs, w.writeBegan.UnixMilli())
	head := frameHeader{
		first: w.written.seq + 1, count: uint32(w.appended.seq - w.written.seq), synced: w.synced.seq, timeMs: w.timeMs,
	}
	target := progress{w.appended.seq, w.appended.bytes, w.written.frames + 1}
	if newSegment || size > w.active.room() {
		w.rotate()
	}
	s := w.active
	offset := w.active.end
	s.end += size
	w.writersMemory = 2*parts.Size() + cap(frame) + len(w.stage.buf)
	w.noteRoom()
	how := w.wayFor(size)
	put := func() error { return w.put(s, offset, frame, how) }

	w.mu.Unlock()
	frame = parts.Join(frame)
	head.put(frame, s.seed(offset))
	err := put()
	w.mu.Lock()

	if err != nil {
		err = w.retryWhileFull(err, put)
	}
	if cap(frame) <= keptBuffer || len(frame) > cap(frame)/4 {
		w.unused = frame
	}
	w.writing = false
	w.writersMemory = len(w.stage.buf)
	if err != nil {
		w.fail(fmt.Errorf("write the log at byte %d: %w", offset, err))
		return
	}
	w.written = target
	w.witnessed = head.synced
	w.noteRoom()
	w.advance(target, how == direct)
}

// way is how a frame gets into its file.
type way uint8

const (
	cached      way = iota // into allocated space, through the page cache
	direct                 // past the page cache, so that it is synced when the write returns
	lengthening            // through the page cache, and beyond the allocated space
)

// wayFor is for a frame that the active segment's end already includes.
func (w *Writer) wayFor(size int64) way {
	s := w.active
	// A direct write syncs only itself, so all before it must be synced already, and so must the space that it takes.
	restIsSynced := !w.dirty() && s.end+frameHeaderSize <= s.size
	switch {
	case s.room() < 0:
		return lengthening
	case w.policy == Always && s.direct != nil && restIsSynced && size <= maxDirect:
		return direct
	}
	return cached
}

func (w *Writer) put(s *segment, offset int64, frame []byte, how way) error {
	switch how {
	case direct:
		return w.stage.write(s, offset, frame)
	case lengthening:
		return s.writeBeyond(offset, frame)
	}
	_, err := s.file.WriteAt(frame, offset)
	return err
}

// retryWhileFull repeats a write for as long as the disk is full, and the frame is stuck
// meanwhile. Its records have been applied, so they cannot be refused any more; their replies wait.
func (w *Writer) retryWhileFull(err error, retry func() error) error {
	for pause := time.Millisecond; disk.IsFull(err) && !w.closing && w.err == nil; pause = min(2*pause, tickInterval) {
		w.stuck = err
		w.noteTrouble()
		w.changed.Broadcast()
		w.mu.Unlock()
		time.Sleep(pause)
		err = retry()
		w.mu.Lock()
	}
	w.stuck = nil
	w.noteTrouble()
	return err
}

// sync syncs all that has been written. Writing goes on meanwhile.
func (w *Writer) sync() {
	target := w.written
	files := make([]disk.File, 0, 2)
	for _, s := range w.retired {
		if s.to.frames > w.synced.frames {
			files = append(files, s.file)
		}
	}
	files = append(files, w.active.file)
	w.syncing = true
	w.dirtyTicks = 0
	w.syncBegan = w.opts.Clock()

	w.mu.Unlock()
	var err error
	for _, f := range files {
		err = errors.Join(err, f.Sync())
	}
	w.mu.Lock()

	w.syncing = false
	if err != nil {
		// A second try could succeed though the kernel has dropped the pages.
		w.fail(fmt.Errorf("sync the log: %w", err))
		return
	}
	w.advance(target, true)
	w.rouse() // for the witness
}

// advance announces that the log is written, and perhaps synced, up to target.
func (w *Writer) advance(target progress, synced bool) {
	if synced {
		w.synced = target
		w.syncedSeq.Store(target.seq)
	}
	if (synced || w.policy != Always) && target.seq > w.safe.seq {
		w.safe = target
		w.unsafeBytes.Store(w.appended.bytes - target.bytes)
		w.safeSeq.Store(target.seq)
	}
	w.changed.Broadcast()
}

func (w *Writer) fail(err error) {
	if w.err == nil {
		w.err = err
		w.noteTrouble()
		if w.opts.Fatal != nil && !w.closing {
			go w.opts.Fatal(err)
		}
	}
	w.changed.Broadcast()
}
