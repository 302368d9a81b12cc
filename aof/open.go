package aof

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/cairn/cairn/aof/bell"
	"github.com/cairn/cairn/aof/disk"
)

// Create starts a new log, whose first record follows after. It makes the
// directory if need be. A crash leaves either a whole, empty log or none.
func Create(opts Options, after uint64) (*Writer, error) {
	if err := disk.MkdirAll(opts.FS, opts.Dir); err != nil {
		return nil, err
	}
	w := newWriter(opts, End{Seq: after})
	if c, err := w.dir.list(); err != nil || c.newest != 0 {
		return nil, cmp.Or(err, fmt.Errorf("create a log in %s: %w", opts.Dir, fs.ErrExist))
	}
	if err := w.start(); err != nil {
		return nil, err
	}
	w.launch()
	return w, nil
}

// Resume continues a log that a Reader has read to its end. When it returns,
// all that was read is durable. It cuts a torn tail and keeps it aside. On a
// full disk it succeeds all the same, and Admit refuses until there is room.
// The log keeps its own id, whatever opts says.
func Resume(opts Options, end End) (*Writer, error) {
	if end.last.number == 0 {
		return nil, errors.New("aof: Resume without the end of a log")
	}
	opts.ID = end.ID
	w := newWriter(opts, end)
	if err := w.dir.secureTail(end); err != nil {
		return nil, err
	}
	if err := w.start(); err != nil && !disk.IsFull(err) {
		return nil, err
	}
	w.launch()
	return w, nil
}

func newWriter(opts Options, end End) *Writer {
	if opts.Clock == nil {
		opts.Clock = time.Now
	}
	if opts.Random == nil {
		opts.Random = rand.Reader
	}
	at := progress{seq: end.Seq}
	w := &Writer{
		opts: opts, dir: directory{opts.FS, opts.Dir}, policy: opts.Policy, earlier: end,
		appended: at, written: at, synced: at, safe: at, witnessed: at.seq, timeMs: end.Time.UnixMilli(),
	}
	w.changed.L = &w.mu
	w.safeSeq.Store(at.seq)
	w.syncedSeq.Store(at.seq)
	w.roused = bell.New()
	w.spareWanted = bell.New()
	w.stop = make(chan struct{})
	w.sizeSegments()
	return w
}

// start makes the first segment, and leaves the spare to the background unless space is short.
func (w *Writer) start() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.begin()
	w.shortage = err
	if err == nil && w.active.size < w.smallest {
		w.spare, w.shortage = w.makeSegment(w.active.number+1, nil, w.smallest, w.smallest)
	}
	w.noteTrouble()
	return err
}

// begin ends the last run's part of the log and makes this run's first segment.
// It can be repeated after a failure. It lets go of the lock meanwhile.
func (w *Writer) begin() error {
	w.mu.Unlock()
	err := w.dir.cutTail(w.earlier)
	w.mu.Lock()
	if err != nil {
		return err
	}
	w.earlier.sealed = true
	w.earlier.Torn = nil
	w.timeMs = max(w.timeMs, w.opts.Clock().UnixMilli())
	first := witness(w.earlier.Seq, w.timeMs)
	// On a full disk the space that sealing gave back may do for deletions.
	s, err := w.makeSegment(w.earlier.last.number+1, &first, w.smallest, roundUp(w.smallest/4))
	if err != nil {
		return err
	}
	s.from = w.written
	w.active = s
	w.changed.Broadcast()
	return nil
}

func (w *Writer) launch() {
	if !w.opts.Manual {
		w.spareWanted.Ring()
		w.running.Go(w.keepLog)
		w.running.Go(w.keepSpare)
	}
}

// Close syncs all that was appended and leaves proof of where the log ends.
// It does not wait for space on a full disk.
func (w *Writer) Close() error {
	w.mu.Lock()
	again := w.closing
	w.closing = true
	w.mu.Unlock()
	if again {
		return ErrClosed
	}
	close(w.stop)
	w.running.Wait()
	w.supplying.Lock()
	defer w.supplying.Unlock()

	err := cmp.Or(w.drain(), w.retire())
	w.retiring.Lock()
	defer w.retiring.Unlock()
	w.mu.Lock()
	w.fail(ErrClosed)
	for w.writing || w.syncing {
		w.changed.Wait()
	}
	w.mu.Unlock()
	if err == nil && w.active != nil && !w.dirty() {
		err = w.leaveProof()
	}
	for _, s := range append(w.retired, w.active, w.spare) {
		if s != nil {
			err = cmp.Or(err, s.close())
		}
	}
	return err
}

func (w *Writer) drain() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.active == nil && w.appended.seq > w.written.seq {
		w.fail(fmt.Errorf("close the log: %w", w.shortage))
	}
	return cmp.Or(w.reach(&w.syncedSeq, w.appended.seq), w.syncFrames(w.written.frames), w.err)
}

// leaveProof seals the last segment and gives up the spare.
func (w *Writer) leaveProof() error {
	last := w.active.number
	err := w.active.finish(w.written.seq, w.timeMs)
	if disk.IsFull(err) {
		return nil // all is synced; the next start sees no more than a crash
	}
	if err == nil {
		err = w.dir.mark(last, stoppedSuffix)
	}
	if err == nil {
		err = w.dir.remove(last + 1)
	}
	return err
}
