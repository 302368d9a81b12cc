package aof

import (
	"cmp"
	"fmt"
	"time"

	"github.com/cairn/cairn/aof/disk"
)

// Rotation takes the log from one segment to the next, and costs a commit no I/O. A segment passes through four states:
//
//	spare    supply has made it in the background. It has no frame yet.
//	active   Frames go to it. write made it so, because a frame did not fit in the one before, or because Rotate asked.
//	retired  It has all its frames, but they may not be synced, so sync still covers it.
//	sealed   retire has synced it, written its seal, cut off its unused space and closed it.
//
// These are always true:
//
//  1. A frame lies in one segment. If it does not fit and there is no spare, the active segment's file grows.
//  2. A segment's name, header and space are durable before it gets a record, so a commit never syncs a directory.
//  3. A segment is retired only if it has a record, so no two segments of one run begin with the same one.
//  4. While the log is open, a segment is sealed only after the first frame of the next is synced. That frame
//     says where the log goes on, so the log stays whole if the sealed segment is pruned.
//  5. Prune and Compress touch only segments that retire has finished with, or that an earlier run left.

const (
	smallestSegment = 4 << 20
	largestSegment  = 32 << 20
	// A segment is sized to last about this long, and to take no more than this part of a small disk.
	segmentLife = time.Minute
	diskShare   = 64
	// Writing zeros first doubles the traffic, which pays only while frames are smaller than this.
	zeroingLimit = 64 << 10
	// A restart reads the log, so it is worth its place in the page cache. But at floodRate, in bytes a millisecond,
	// finding new pages costs more than all the rest of a write, and a disk that keeps up is quick to read too.
	floodRate = 200 << 10
)

// sizeSegments sets the bounds of a segment's size.
func (w *Writer) sizeSegments() {
	w.smallest = smallestSegment
	w.largest = largestSegment
	space, err := w.dir.fs.Space(w.dir.path)
	w.copiesOnWrite = space.CopiesOnWrite
	if size := roundUp(w.opts.SegmentSize); size > 0 {
		w.smallest = size
		w.largest = size
	} else if err == nil && space.Total > 0 {
		share := roundUp(space.Total / diskShare)
		w.smallest = min(w.smallest, share)
		w.largest = min(w.largest, share)
	}
	w.wantedSize = w.smallest
	w.smallFrames = true
}

// planSpare asks for a spare that suits the way in which old was written. The lock is held.
func (w *Writer) planSpare(old *segment) {
	w.wantedSize = min(max(roundUp(old.end*segmentLife.Milliseconds()/old.lastedMs()), w.smallest), w.largest)
	w.smallFrames = old.end/int64(old.to.frames-old.from.frames) < zeroingLimit
	w.spareWanted.Ring()
}

// supply makes the segments that are lacking. Nothing acknowledged is in them,
// so a failure loses nothing: it is noted for Admit, and tried again later.
func (w *Writer) supply() error {
	w.supplying.Lock()
	defer w.supplying.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil || w.closing || w.spare != nil {
		return nil
	}
	err := w.stuck // space that turns up goes to the stuck frame first
	if w.active == nil {
		err = w.begin()
	}
	if err == nil {
		w.spare, err = w.makeSegment(w.active.number+1, nil, w.wantedSize, w.smallest)
	}
	w.shortage = err
	w.noteTrouble()
	return err
}

// makeSegment makes a segment of the given size, or else of the fallback size. It lets go of the lock meanwhile.
func (w *Writer) makeSegment(number uint64, first *frameHeader, size, fallback int64) (*segment, error) {
	plan := blueprint{segmentHeader{id: w.opts.ID, number: number, size: size}, w.policy == Always && w.smallFrames, first}
	w.mu.Unlock()
	defer w.mu.Lock()
	var err error
	if plan.salt, err = randomSalt(w.opts.Random); err != nil {
		return nil, err
	}
	s, err := w.dir.create(plan)
	if disk.IsFull(err) && fallback < size {
		plan.size = fallback
		s, err = w.dir.create(plan)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// MakeSpare waits until there is a spare for Rotate, unless the disk has no room for one.
func (w *Writer) MakeSpare() { _ = w.supply() }

// Rotate starts a new segment, so that all earlier ones can be pruned once a snapshot covers their records. It is called
// before the cut of a snapshot, but for a full sync only after its snapshot is written, just before the break is logged.
//
// It does nothing if the active segment has no record, if no spare is ready, or while a frame is stuck on a full disk.
func (w *Writer) Rotate() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.err == nil && w.stuck == nil && w.active != nil && !w.canWrite() {
		w.changed.Wait()
	}
	if w.canWrite() && w.canRotate() {
		w.write(true)
	}
	return w.err
}

// rotate switches to the spare, which costs no I/O. Without one, the active segment's file just grows.
// The lock is held, by the goroutine that is about to write a frame.
func (w *Writer) rotate() {
	if !w.canRotate() {
		return
	}
	old := w.active
	old.to = w.written
	old.endedMs = w.timeMs
	w.retired = append(w.retired, old)
	w.active = w.spare
	w.spare = nil
	w.active.from = w.written
	w.active.begunMs = w.timeMs
	w.planSpare(old)
	w.rouse()
}

func (w *Writer) canRotate() bool { return w.spare != nil && w.written.seq > w.active.from.seq }

// retire seals and closes the segments that have been written to their end.
func (w *Writer) retire() error {
	w.retiring.Lock()
	defer w.retiring.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	// A stuck frame may be waiting for the space that our caller is about to free.
	for w.err == nil && len(w.retired) > 0 && w.written.frames > w.retired[0].to.frames {
		s := w.retired[0]
		// The next segment's first frame is synced too, so that the log stays whole if this one is pruned.
		if w.syncFrames(s.to.frames+1) != nil {
			break
		}
		w.mu.Unlock()
		err := s.finish(s.to.seq, s.endedMs)
		if disk.IsFull(err) {
			err = nil // the next segment says where this one ends
		}
		if s.wasFlooded() {
			disk.Uncache(s.file)
		}
		err = cmp.Or(err, s.close())
		w.mu.Lock()
		w.retired = w.retired[1:]
		if err != nil {
			w.fail(fmt.Errorf("seal a log segment: %w", err))
		}
	}
	return w.err
}

// oldestOpen is the number of the first segment that is not finished. The lock is held.
func (w *Writer) oldestOpen() uint64 {
	switch {
	case len(w.retired) > 0:
		return w.retired[0].number
	case w.active != nil:
		return w.active.number
	}
	return w.earlier.last.number
}
