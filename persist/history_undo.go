package persist

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist/snapshot"
)

// keptUndo is an Undo as the running server sees it.
type keptUndo struct {
	*Undo
	size int64
	// sinceFlush is the log that has been added since its last flush, in case another follows.
	sinceFlush int64
}

func (h *history) loadUndos() error {
	undos, err := h.Directory.Undos()
	for _, u := range undos {
		if u.Err != nil {
			u.First = time.Time{}
			u.Last = h.started
		}
		h.undos = append(h.undos, &keptUndo{Undo: u, size: u.Size()})
	}
	return err
}

// keepApart is called before next is published, which is the only thing that can make the newest snapshot
// and its log go. flushed is the time of the last flush or full sync between the two, or zero.
//
// If it fails, so does the snapshot, and the next one tries again. But not on a full
// disk, where a snapshot is the way out, and not for ever, since the log grows meanwhile.
func (h *history) keepApart(next *snapshot.Descriptor, flushed time.Time) error {
	const attempts = 5
	h.working.Lock()
	defer h.working.Unlock()
	h.takeNews()
	if c := h.Engine.Config(); c.HistoryRetention <= 0 || c.HistoryMaxSize <= 0 {
		return nil
	}
	defer h.summarize()
	err := h.addToUndos(next, flushed)
	if err == nil || flushed.IsZero() {
		h.undoFailures = 0
		return nil
	}
	h.undoFailures++
	if !disk.IsFull(err) && h.undoFailures < attempts {
		return fmt.Errorf("keeping the state before a flush or a full sync: %w", err)
	}
	h.undoFailures = 0
	h.Logger.Warn("the state before a flush or a full sync cannot be kept, so it may be given up early", "error", err)
	return nil
}

func (h *history) addToUndos(next *snapshot.Descriptor, flushed time.Time) error {
	base := h.newest()
	open := h.openUndo()
	if flushed.IsZero() && (open == nil || next.Replaces) {
		return nil
	}
	segments, size, err := h.segmentsBetween(base, next)
	if err != nil {
		return err
	}
	label := UndoLabel{First: flushed, Last: flushed, From: State{base.Since(), base.Time}, To: State{next.Seq, next.Time}}
	if open == nil {
		u, err := h.Directory.newUndo(base, segments, label)
		if u != nil {
			h.undos = append(h.undos, &keptUndo{Undo: u, size: u.Size()})
		}
		return err
	}
	if open.Err == nil {
		label.First = open.First
		label.From = open.From
	}
	switch {
	case !flushed.IsZero():
		open.sinceFlush = 0
	case open.sinceFlush+size < next.Size():
		label.Last = open.Last
		open.sinceFlush += size
	default:
		return nil // Another snapshot would cost less than the log that leads to it.
	}
	err = open.extend(segments, label)
	open.size = open.Size()
	return err
}

// openUndo returns the Undo that the log after the newest snapshot can be added to, or nil.
//
// Without this, a small database that is flushed every minute would keep one copy of all
// the other databases for each snapshot. An Undo is not extended for long, since its snapshot must be erased in time.
func (h *history) openUndo() *keptUndo {
	if len(h.undos) == 0 {
		return nil
	}
	last := h.undos[len(h.undos)-1]
	base := h.newest()
	if filepath.Base(last.Path) == GenerationName(base.Generation, base.Seq) {
		return last // The snapshot for which it was made has failed.
	}
	young := h.Clock().Sub(last.First) < h.timetable().widestGap()
	if young && last.To.Seq == base.Seq && !base.Replaces {
		return last
	}
	return nil
}

// segmentsBetween lists the log that leads from one snapshot to the next, and to a full sync's break.
func (h *history) segmentsBetween(base, next *snapshot.Descriptor) (between []aof.Segment, size int64, err error) {
	segments, err := aof.List(h.Directory.FS, h.Directory.LogPath())
	for _, segment := range segments {
		if segment.First <= base.Seq+1 {
			between = between[:0]
			size = 0
		}
		if segment.First <= max(next.Since(), base.Seq+1) {
			between = append(between, segment)
			size = size + segment.Size
		}
	}
	return between, size, err
}

// expireUndos removes those whose last flush is as old as the retention.
func (h *history) expireUndos(now time.Time) error {
	c := h.Engine.Config()
	for _, u := range h.undos {
		if u.Last.After(now) {
			u.Last = now // The clock was ahead.
		}
	}
	kept := slices.IndexFunc(h.undos, func(u *keptUndo) bool { return c.HistoryMaxSize > 0 && now.Sub(u.Last) < c.HistoryRetention })
	if kept < 0 {
		kept = len(h.undos)
	}
	return h.removeUndos(kept)
}

// giveUpUndo removes the oldest, for a disk that is short.
func (h *history) giveUpUndo() {
	h.working.Lock()
	defer h.working.Unlock()
	if len(h.undos) == 0 {
		return
	}
	oldest := h.undos[0]
	if err := h.removeUndos(1); err != nil {
		h.Logger.Warn("old files cannot be removed", "error", err)
		return
	}
	h.Logger.Warn("the disk is short, so the state before a flush or a full sync was given up", "flushed", oldest.Last, "bytes", oldest.size)
}

// removeUndos removes that many, oldest first.
func (h *history) removeUndos(count int) error {
	for range count {
		if err := h.Directory.removeFolder(h.undos[0].Path); err != nil {
			return err
		}
		h.undos = h.undos[1:]
		h.reclaimed.Store(0)
		h.summarize()
	}
	return nil
}
