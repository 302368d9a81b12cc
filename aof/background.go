package aof

import (
	"sync"
	"time"

	"github.com/cairn/cairn/aof/bell"
)

const (
	tickInterval = 100 * time.Millisecond
	ticksPerSync = int(time.Second / tickInterval)
)

// background is the state of the two goroutines that do what no commit waits
// for. One keeps the log synced, witnessed and sealed; the other supplies
// spares, so that neither waits behind the other. Both sleep while the log is idle.
type background struct {
	roused, spareWanted bell.Bell
	stop                chan struct{}
	running             sync.WaitGroup
	supplying, retiring sync.Mutex // see Writer for the order of locks

	// The Writer's lock guards the rest.
	awake             bool
	seqAtTick         uint64 // the last record appended, as of the tick before
	dirtyTicks        int
	smallest, largest int64
	wantedSize        int64
	smallFrames       bool
}

// rouse starts the ticks if they have stopped. The lock is held.
func (w *Writer) rouse() {
	if !w.awake {
		w.awake = true
		w.roused.Ring()
	}
}

func (w *Writer) keepLog() {
	for w.sleep(w.roused) {
		ticker := time.NewTicker(tickInterval)
		for busy := true; busy; {
			select {
			case <-ticker.C:
				busy = w.keep()
			case <-w.stop:
				busy = false
			}
		}
		ticker.Stop()
	}
}

func (w *Writer) keepSpare() {
	for w.sleep(w.spareWanted) {
		if w.supply() != nil {
			time.AfterFunc(2*tickInterval, func() { w.spareWanted.Ring() })
		}
	}
}

// sleep waits for a signal, and returns false if the writer stops first.
func (w *Writer) sleep(c chan struct{}) bool {
	select {
	case <-c:
		return true
	case <-w.stop:
		return false
	}
}

// Tick does a tenth of a second's background work. It is for writers with Options.Manual.
func (w *Writer) Tick() {
	_ = w.supply() // Admit and Stats report a shortage
	w.keep()
}

// keep does one tick's work, and reports whether another tick is needed.
func (w *Writer) keep() bool {
	if w.retire() != nil {
		return false
	}
	w.checkFreeSpace()
	w.mu.Lock()
	defer w.mu.Unlock()
	stale := w.seqAtTick
	w.seqAtTick = w.appended.seq
	// Newer records are left to their clients, who are about to commit them.
	if w.active != nil && w.reach(&w.safeSeq, stale) != nil {
		return false
	}
	quiet := stale == w.appended.seq
	if quiet && w.wantsWitness() && w.canWrite() {
		w.write(false)
	}
	if w.dirty() {
		w.dirtyTicks++
	}
	if w.policy == Always || w.policy == EverySec && w.dirtyTicks >= ticksPerSync {
		if w.syncFrames(w.written.frames) != nil {
			return false
		}
	}
	w.awake = !w.idle()
	if !w.awake {
		w.pending = nil
		w.unused = nil
		w.stage.shrink()
		w.writersMemory = len(w.stage.buf)
		w.freeAtCheck = 0
		w.noteRoom()
	}
	return w.awake
}

// wantsWitness reports whether a sync has yet to be mentioned in a frame, and there is room for one.
func (w *Writer) wantsWitness() bool {
	return w.witnessed < w.synced.seq && (w.active.room() >= frameHeaderSize || w.canRotate())
}

func (w *Writer) idle() bool {
	return w.safe.seq == w.appended.seq && !w.writing && w.starved == nil && len(w.retired) == 0 && !w.wantsWitness() &&
		(w.policy == No || !w.dirty())
}
