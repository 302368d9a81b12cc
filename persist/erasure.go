package persist

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// erasure is the timetable by which deleted data leaves the directory. That may take twice the retention, but at
// least a minute, and an hour if there is no retention. So beyond the retention itself there is some slack.
//
// A deleted value lies in the layers of the newest snapshot and in the log, until:
//
//  1. a full snapshot follows the deletion, which takes at most half the slack;
//  2. a snapshot that the history has not thinned out follows that one, within a quarter of the slack;
//  3. that snapshot is as old as the retention, so that all before it goes.
//
// The last quarter is left for the snapshot to be written.
type erasure struct{ retention time.Duration }

func (e erasure) slack() time.Duration {
	if e.retention <= 0 {
		return time.Hour
	}
	return max(e.retention, time.Minute-e.retention)
}

// rewriteAfter is how long after a write the files that it has outdated are replaced.
func (e erasure) rewriteAfter() time.Duration { return e.slack() / 2 }

// widestGap is how far apart two snapshots may be once those between them are dropped.
func (e erasure) widestGap() time.Duration { return e.slack() / 4 }

// outlived reports whether a file that nothing replaces has had its time.
func (e erasure) outlived(age time.Duration) bool { return age-e.retention >= e.rewriteAfter() }

// freshness tracks since when some files may hold deleted data. Any record may be a deletion.
type freshness struct {
	seq  uint64    // the files hold nothing that was deleted by this record
	asOf time.Time // until when that was the last record, at least
}

// observe takes note that the log ends at record seq now. It also pulls back the time of a clock that was ahead.
func (f *freshness) observe(seq uint64, now time.Time) {
	if seq <= f.seq || f.asOf.After(now) {
		f.asOf = now
	}
}

// staleFor is how long ago the first later record may have been written, as of the last observe.
func (f *freshness) staleFor(now time.Time) time.Duration { return now.Sub(f.asOf) }

// noteFreshness looks for the last snapshot of one layer, which holds nothing deleted. The segment in which
// the log goes on from it may, from its start. If the history has lost that snapshot, a full one is due at once.
func (h *history) noteFreshness() {
	for _, point := range slices.Backward(h.points) {
		if len(point.Layers) > 1 {
			continue
		}
		at := slices.IndexFunc(h.log, func(s span) bool { return s.lastSeq > point.Seq })
		if point == h.freshFrom || at < 0 {
			return
		}
		h.freshFrom = point
		h.news.Lock()
		defer h.news.Unlock()
		if begun := h.log[at].begun; begun.After(h.fresh.asOf) {
			h.fresh.asOf = begun
		}
		h.fresh.seq = max(h.fresh.seq, h.log[at].firstSeq-1)
		return
	}
}

// erasureDue reports whether the next snapshot must be a full one, given the log's last record.
func (h *history) erasureDue(lastSeq uint64) bool {
	now := h.Clock()
	h.news.Lock()
	defer h.news.Unlock()
	h.fresh.observe(lastSeq, now)
	return h.fresh.staleFor(now) >= h.timetable().rewriteAfter()
}

// errNotErased means that the log has kept records which an erasure should have removed.
var errNotErased = errors.New("the log could not begin a new segment, so its last one is not erased: try again")

// erase gives up all that the newest snapshot does not need. No record up to seq may be left in the log.
func (h *history) erase(seq uint64) error {
	h.working.Lock()
	defer h.working.Unlock()
	h.takeNews()
	h.dropping(func() { h.points = h.points[len(h.points)-1:] })
	h.stale = true
	err := errors.Join(h.refresh(), h.removeUnusable(), h.removeUndos(len(h.undos)), h.Log.RemoveTorn(func(time.Time) bool { return true }))
	if err != nil {
		return fmt.Errorf("erasing the history: %w", err)
	}
	if len(h.log) > 0 && h.log[0].firstSeq <= seq {
		return errNotErased
	}
	h.Logger.Warn("the history has been erased on request", "up_to_seq", seq)
	return nil
}

// removeOldTorn removes the bytes that were cut from the log after a crash. No snapshot ever replaces them.
func (h *history) removeOldTorn(now time.Time, timetable erasure) error {
	if now.Sub(h.tornChecked).Abs() < timetable.widestGap()/2 {
		return nil
	}
	h.tornChecked = now
	return h.Log.RemoveTorn(func(written time.Time) bool {
		if written.IsZero() || written.After(now) {
			written = h.started
		}
		return timetable.outlived(now.Sub(written))
	})
}
