package persist

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/persist/snapshot"
)

// compressionRest is how many times as long as it worked the compressor rests.
const compressionRest = 20

// history keeps older snapshots and the log after them, as far as the settings and the disk allow.
type history struct {
	*Options
	summary atomic.Pointer[summary]
	// planned is the room that the running or the next snapshot has yet to take.
	planned   atomic.Int64
	reclaimed atomic.Int64 // the Unix time of the last reclaim, or 0 if it is out of date
	yielding  sync.Mutex   // held while history is given up for room; taken before working

	// News that must not wait for the disk.
	news      sync.Mutex
	published []*snapshot.Descriptor
	condemned []func(*snapshot.Descriptor) bool
	// fresh is that of the newest snapshot and its log. The same lock guards it.
	fresh freshness

	working sync.Mutex // held while files are removed or compressed; guards the rest
	timeline
	unusable     []string // snapshots to remove
	damagedAhead []string // those after the newest point, which stay as proof of the log's length until one replaces them
	stale        bool     // the log may hold other segments than the timeline says
	compressible bool
	restUntil    time.Time
	undos        []*keptUndo
	undoFailures int                  // in a row
	freshFrom    *snapshot.Descriptor // the point by which fresh was last set
	started      time.Time
	tornChecked  time.Time
	warned       time.Time // when history was last said to have been given up for its size
}

// summary is what INFO says of the history.
type summary struct {
	oldest          *snapshot.Descriptor
	snapshots, size int64
	undos, undoSize int64
}

// Origin is the empty state that the directory began with, as if it were a snapshot.
func (d *Directory) Origin() *snapshot.Descriptor { return &snapshot.Descriptor{Time: d.Created} }

// Reachable lists the states that a log of these segments continues, oldest
// first. The first is the Origin if the log is still whole.
func (d *Directory) Reachable(generations []Generation, segments []aof.Segment) []*snapshot.Descriptor {
	points := []*snapshot.Descriptor{d.Origin()}
	for _, g := range generations {
		if g.Err == nil {
			points = append(points, g.Descriptor)
		}
	}
	return slices.DeleteFunc(points, func(p *snapshot.Descriptor) bool { return len(segments) == 0 || p.Seq+1 < segments[0].First })
}

func newHistory(o *Options) (*history, uint64, error) {
	generations, err := o.Directory.Generations()
	if err != nil {
		return nil, 0, err
	}
	segments, err := aof.List(o.Directory.FS, o.Directory.LogPath())
	if err != nil {
		return nil, 0, err
	}
	newest := o.Loaded
	if newest == nil {
		newest = o.Directory.Origin()
	}
	h := &history{Options: o, stale: true, compressible: true, started: o.Clock()}
	for _, p := range o.Directory.Reachable(generations, segments) {
		if p.Generation < newest.Generation {
			h.points = append(h.points, p)
		}
	}
	h.points = append(h.points, newest)
	var last uint64
	for _, g := range generations {
		last = g.Number
		if last > newest.Generation {
			h.damagedAhead = append(h.damagedAhead, g.Path)
		} else if !slices.ContainsFunc(h.points, func(p *snapshot.Descriptor) bool { return p.Path == g.Path }) {
			h.unusable = append(h.unusable, g.Path)
		}
	}
	if err := h.loadUndos(); err != nil {
		return nil, 0, err
	}
	h.measure(segments)
	return h, last, nil
}

func (h *history) timetable() erasure { return erasure{h.Engine.Config().HistoryRetention} }

func (h *history) add(published *snapshot.Descriptor) {
	h.news.Lock()
	defer h.news.Unlock()
	h.published = append(h.published, published)
}

// condemn has the affected snapshots removed, as soon as there is a newer one that is not.
func (h *history) condemn(affected func(*snapshot.Descriptor) bool) {
	h.news.Lock()
	defer h.news.Unlock()
	h.condemned = append(h.condemned, affected)
}

func (h *history) takeNews() {
	h.news.Lock()
	defer h.news.Unlock()
	if len(h.published) > 0 {
		h.points = append(h.points, h.published...)
		h.published = nil
		h.unusable = append(h.unusable, h.damagedAhead...)
		h.damagedAhead = nil
		h.stale = true
		h.compressible = true
	}
	h.condemned = slices.DeleteFunc(h.condemned, func(affected func(*snapshot.Descriptor) bool) bool {
		if affected(h.newest()) {
			return false
		}
		h.dropping(func() { h.points = slices.DeleteFunc(h.points, affected) })
		return true
	})
}

// dropping notes for removal the points that change takes away.
func (h *history) dropping(change func()) {
	before := slices.Clone(h.points)
	change()
	for _, p := range before {
		if !slices.Contains(h.points, p) {
			delete(h.noticed, p)
			h.stale = true
			if p.Path != "" {
				h.unusable = append(h.unusable, p.Path)
			}
		}
	}
}

// prune gives up what is too old or too much.
func (h *history) prune() { h.shrink(0) }

// shrink is prune, and gives up that many more bytes besides.
func (h *history) shrink(bytes int64) {
	h.working.Lock()
	defer h.working.Unlock()
	h.takeNews()
	err := h.refresh()
	c := h.Engine.Config()
	maxSize := c.HistoryMaxSize
	if bytes > 0 {
		maxSize = min(maxSize, h.size()-bytes)
	}
	now, early := h.Clock(), false
	h.dropping(func() { early = h.thin(now, c.HistoryRetention, maxSize) })
	// A busy server gives some up every second.
	if early && bytes == 0 && now.Sub(h.warned).Abs() >= time.Minute {
		h.warned = now
		h.Logger.Warn("history was given up before `history-retention`, because of `history-max-size`", "oldest", h.points[0].Time)
	}
	err = errors.Join(err, h.removeUnusable(), h.expireUndos(now), h.removeOldTorn(now, h.timetable()))
	if err != nil && !errors.Is(err, aof.ErrClosed) {
		h.Logger.Warn("old files cannot be removed", "error", err)
	}
}

// removeUnusable takes snapshots before the log, so that each that remains has its log.
func (h *history) removeUnusable() error {
	for ; len(h.unusable) > 0; h.unusable = h.unusable[1:] {
		if err := h.Directory.removeFolder(h.unusable[0]); err != nil {
			return err
		}
		h.reclaimed.Store(0)
	}
	if len(h.log) > 0 && h.log[0].lastSeq <= h.points[0].Seq {
		if err := h.Log.Prune(h.points[0].Seq); err != nil {
			return err
		}
		h.reclaimed.Store(0)
		h.stale = true
	}
	return h.refresh()
}

func (h *history) refresh() error {
	if !h.stale {
		return nil
	}
	segments, err := aof.List(h.Directory.FS, h.Directory.LogPath())
	if err == nil {
		h.stale = false
		h.measure(segments)
	}
	return err
}

func (h *history) measure(segments []aof.Segment) {
	h.log = h.log[:0]
	for i, segment := range segments {
		lastSeq := uint64(math.MaxUint64)
		if i+1 < len(segments) {
			lastSeq = segments[i+1].First - 1
		}
		h.log = append(h.log, span{firstSeq: segment.First, lastSeq: lastSeq, begun: segment.Time, size: segment.Size})
	}
	h.noteFreshness()
	h.summarize()
}

func (h *history) summarize() {
	s := &summary{oldest: h.points[0], snapshots: int64(len(h.points) - 1), size: h.size(), undos: int64(len(h.undos))}
	for _, u := range h.undos {
		s.undoSize += u.size
	}
	h.summary.Store(s)
}

// compress compresses one segment that only the history needs. It takes a
// small share of one core, so under heavy writes segments may go uncompressed.
func (h *history) compress(ctx context.Context) {
	h.working.Lock()
	defer h.working.Unlock()
	start := h.Clock()
	if !h.compressible || start.Before(h.restUntil) {
		return
	}
	found, err := h.Log.Compress(ctx, h.newest().Seq)
	h.compressible = found && err == nil
	h.stale = h.stale || found
	h.restUntil = start.Add(h.Clock().Sub(start) * compressionRest)
	if err != nil && ctx.Err() == nil {
		h.Logger.Warn("the log's history cannot be compressed", "error", err)
	}
}
