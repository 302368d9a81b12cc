package aof

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"syscall"
	"time"

	"github.com/cairn/cairn/aof/disk"
)

// A record that has been appended cannot be refused any more: its write has been applied, so all who might see
// that must wait until it is on the disk. Were a full disk found only by writing, reads would stop as well.
// So the engine asks before it applies a write:
//
//  1. Admit says whether the log takes writes at all. While nothing is wrong, that is one atomic load.
//  2. Room says how many bytes it is sure to take: the space that is allocated for the next frame, in the active
//     segment or else in the spare, less the pending records and less the reserve.
//  3. For more than that, Reserve has another goroutine lengthen the segment, and waits a little for it.
//
// The reserve is allocated space that Room never counts, so that clients can delete their way out of a full disk.
//
// These are always true:
//
//  1. Room is stored anew, under the Writer's lock, after each change to the segments or to what is pending.
//  2. Reserve sets nothing aside for its caller. The answer stays good because only one caller at a
//     time appends, under the engine lock.
//  3. At most one growth is under way, and all callers share its deadline. So a slow disk keeps the engine
//     lock for longPatience at most for each growth, however many clients ask.
//  4. Where every write takes new space, as on a copy-on-write disk, Room is also no more than the free space
//     that was last seen, less what has been written since.
//
// A frame can still find the disk full, since the engine does not wait for ever for an answer, and
// other programs take free space too. The frame is then stuck: see retryWhileFull.

// ErrNotYet means that the disk has yet to say whether it has the room that was asked for.
var ErrNotYet = errors.New("the log is waiting for room")

const (
	// refusalLife is how long a failure to get room also answers for larger requests.
	refusalLife = tickInterval
	// How long Reserve waits for the disk: for a caller that can come again, and for one that cannot.
	briefPatience = 5 * time.Millisecond
	longPatience  = time.Second
)

// growth is one attempt to get more room.
type growth struct {
	bytes int64
	began time.Time
	done  chan struct{}
	// These are set before done is closed, under the Writer's lock.
	err   error
	ended time.Time
}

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
	if w.stuck == nil && starved == nil && w.active != nil && w.active.room()-w.pendingSize() >= least {
		return nil
	}
	if cause := cmp.Or(w.stuck, starved, w.shortage); cause != nil {
		return fmt.Errorf("the log has no room: %w", cause)
	}
	return nil
}

func (w *Writer) noteTrouble() {
	w.troubled.Store(w.err != nil || w.stuck != nil || w.shortage != nil || w.starved != nil)
	w.noteRoom()
}

// Room is how many more bytes of records the log is sure to take. It needs no lock.
func (w *Writer) Room() int64 { return w.room.Load() }

// noteRoom follows every change to the segments or to what is pending. The lock is held.
func (w *Writer) noteRoom() {
	var allocated int64
	if s := w.roomiest(); s != nil {
		allocated = s.room()
	}
	if w.copiesOnWrite {
		allocated = min(allocated, w.freeAtCheck-(w.written.bytes-w.bytesAtCheck))
	}
	w.room.Store(allocated - w.keptBack() - w.pendingSize())
}

// keptBack is left to deletions. Admit refuses at twice as much, so a disk that is full for
// small writes too shows as a fault of the node, and not as one refusal after another.
func (w *Writer) keptBack() int64 { return w.smallest / 4 }

// roomiest is the segment that a frame too large for the other would go to, or nil.
func (w *Writer) roomiest() *segment {
	if w.spare != nil && w.written.seq > w.active.from.seq && w.spare.room() > w.active.room() {
		return w.spare
	}
	return w.active
}

// Reserve returns nil once Room is at least bytes. It fails with ErrNotYet if the
// disk is slow to answer, and may then be called again. canWait says that the caller will do so.
func (w *Writer) Reserve(bytes int64, canWait bool) error {
	patience := longPatience
	if canWait {
		patience = briefPatience
	}
	w.mu.Lock()
	g, fresh, err := w.growthFor(bytes)
	if fresh && !w.opts.Manual {
		w.running.Go(func() { w.grow(g) })
	}
	w.mu.Unlock()
	if g == nil {
		return err
	}
	if fresh && w.opts.Manual {
		w.grow(g)
	}
	// Patience is for each attempt and not for each caller, who keeps all others waiting meanwhile.
	select {
	case <-g.done:
	case <-time.After(patience - time.Since(g.began)):
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.Room() >= bytes:
		return nil
	case g.err != nil && g.bytes <= bytes:
		return g.err
	}
	return ErrNotYet
}

// growthFor returns the attempt to wait for, or else the answer. The lock is held.
func (w *Writer) growthFor(bytes int64) (g *growth, fresh bool, err error) {
	last := w.growth
	switch {
	case w.Room() >= bytes:
		return nil, false, nil
	case w.err != nil || w.closing:
		return nil, false, cmp.Or(w.err, ErrClosed)
	case w.active == nil:
		return nil, false, fmt.Errorf("the log has no room: %w", w.shortage)
	case last != nil && last.ended.IsZero():
		return last, false, nil
	case last != nil && last.err != nil && last.bytes <= bytes && !w.opts.Manual && time.Since(last.ended) < refusalLife:
		return nil, false, last.err
	}
	w.growth = &growth{bytes: bytes, began: time.Now(), done: make(chan struct{})}
	return w.growth, true, nil
}

func (w *Writer) grow(g *growth) {
	w.mu.Lock()
	s := w.roomiest()
	needed := g.bytes + w.keptBack() + w.pendingSize()
	from := s.extent()
	missing := roundUp(max(needed-s.room(), 0))
	written := w.written.bytes
	w.mu.Unlock()

	if w.copiesOnWrite {
		missing = needed
	}
	free, err := w.findSpace(missing)
	if err == nil && missing > 0 && !w.copiesOnWrite {
		// A little more than is needed spares the next writes the same wait.
		missing += min(w.smallest, roundUp((free-missing)/4))
	}
	if err == nil && missing > 0 {
		err = s.allocate(from, missing)
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	w.noteFreeSpace(free, written)
	if disk.IsFull(err) {
		g.err = fmt.Errorf("the log has no room for %d bytes: %w", g.bytes, err)
	} else {
		// Any other failure is for the write itself to meet.
		s.grownTo = from + missing
	}
	g.ended = time.Now()
	w.noteRoom()
	w.rouse()
	close(g.done)
}

// findSpace looks before anything is allocated, since an allocation that fails keeps all the space that it has found.
func (w *Writer) findSpace(bytes int64) (free int64, err error) {
	if w.opts.MakeRoom != nil && bytes > 0 {
		w.opts.MakeRoom(bytes)
	}
	space, err := w.dir.fs.Space(w.dir.path)
	if err != nil || space.Total <= 0 {
		return math.MaxInt64 / 2, nil //nolint:nilerr // writing will tell
	}
	if space.Free < bytes {
		return space.Free, w.errFull()
	}
	return space.Free, nil
}

// checkFreeSpace renews, where that matters, what is known of the free space. An idle log forgets it.
func (w *Writer) checkFreeSpace() {
	if !w.copiesOnWrite {
		return
	}
	free, _ := w.findSpace(0) // No disk lacks room for nothing.
	w.mu.Lock()
	defer w.mu.Unlock()
	w.noteFreeSpace(free, w.written.bytes)
}

// noteFreeSpace takes what was free when so many bytes had been written. The lock is held.
func (w *Writer) noteFreeSpace(free, written int64) {
	w.freeAtCheck = free
	w.bytesAtCheck = written
	w.starved = nil
	if w.copiesOnWrite && free < 2*w.keptBack() {
		w.starved = w.errFull()
	}
	w.noteTrouble()
}

func (w *Writer) errFull() error {
	return &fs.PathError{Op: "allocate", Path: w.dir.path, Err: syscall.ENOSPC}
}
