package aof

import (
	"cmp"
	"fmt"
	"time"

	"github.com/cairn/cairn/aof/disk"
)

// The log's reserve is space that is already allocated: the rest of the active
// segment, and the spare. Only when no spare can be made does it run down.
const (
	smallestSegment = 4 << 20
	largestSegment  = 32 << 20
	// A segment is sized to last about this long, and to take no more than this part of a small disk.
	segmentLife = time.Minute
	diskShare   = 64
	// Writing zeros first doubles the traffic, which pays only while frames are smaller than this.
	zeroingLimit = 64 << 10
)

// Admit returns the reason why no new write may be applied, such as a full disk.
// It refuses while half of the smallest segment is still free, for writes under way and for deletions.
func (w *Writer) Admit() error { return w.admit(false) }

// AdmitDeletion is Admit for a write that only deletes, and may use most of the reserve.
func (w *Writer) AdmitDeletion() error { return w.admit(true) }

func (w *Writer) admit(deletes bool) error {
	if !w.troubled.Load() {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return w.err
	}
	least := w.smallest / 2
	starved := w.starved
	if deletes {
		least = w.smallest / 16
		starved = nil
	}
	if w.held == nil && starved == nil && w.active != nil && w.active.room()-int64(len(w.pending)) >= least {
		return nil
	}
	if cause := cmp.Or(w.held, starved, w.shortage); cause != nil {
		return fmt.Errorf("the log has no room: %w", cause)
	}
	return nil
}

func (w *Writer) noteTrouble() {
	w.troubled.Store(w.err != nil || w.held != nil || w.shortage != nil || w.starved != nil)
	w.noteRoom()
}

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
	lasted := max(old.endedMs-old.begunMs, 1)
	w.wantedSize = min(max(roundUp(old.end*segmentLife.Milliseconds()/lasted), w.smallest), w.largest)
	w.smallFrames = old.end/int64(old.to.frames-old.from.frames) < zeroingLimit
	signal(w.spareWanted)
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
	err := w.held // space that turns up goes to the held frame first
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

// Rotate starts a new segment if the active one holds a record and a spare is
// ready. It is called before a snapshot's cut, so that the snapshot covers all
// older segments. For a replica's full sync it is called after the snapshot is
// written, so that the break goes into a new segment.
func (w *Writer) Rotate() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.err == nil && w.held == nil && w.active != nil && !w.canWrite() {
		w.changed.Wait()
	}
	if w.canWrite() && w.canRotate() {
		w.write(true)
	}
	return w.err
}

// retire seals and closes the segments that have been written to their end.
func (w *Writer) retire() error {
	w.retiring.Lock()
	defer w.retiring.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	// A held frame may be waiting for the space that our caller is about to free.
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
