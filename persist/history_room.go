package persist

import (
	"math"

	"github.com/cairn/cairn/aof/disk"
)

// makeRoom gives up history if the disk is short, or would be after so many more bytes,
// and returns the space then. The states before flushes go last.
func (h *history) makeRoom(bytes int64) disk.Space {
	space := h.space()
	missing := h.shortfall(space, bytes)
	if disk.IsFull(h.Log.Stats().Shortage) {
		missing = math.MaxInt64 // a quota does not show in the free space
	}
	for missing > 0 && h.giveUp(missing) {
		h.reclaim(space)
		space = h.space()
		missing = h.shortfall(space, bytes)
	}
	return space
}

// IsTendingHistory reports whether old files are being removed, linked or compressed, which MakeRoom may have to wait for.
func (s *Snapshots) IsTendingHistory() bool {
	if !s.history.working.TryLock() {
		return true
	}
	s.history.working.Unlock()
	return false
}

// reclaim makes the free space of a copy-on-write disk true. That flushes all of it, so it is done only once a second unless much has changed.
func (h *history) reclaim(space disk.Space) {
	if now := h.Clock().Unix(); space.CopiesOnWrite && h.reclaimed.Swap(now) != now {
		_ = h.Directory.FS.Reclaim(h.Directory.Path) // The space then comes a little later.
	}
}

// shortfall is how much history must go. None goes for the sake of a file that would not fit even then.
func (h *history) shortfall(space disk.Space, bytes int64) int64 {
	kept := h.summary.Load()
	wanted := h.planned.Load() + bytes
	switch {
	case wanted-kept.size-kept.undoSize > space.Free:
		return ease(space) - space.Free
	case kept.snapshots > 0:
		return wanted + ease(space) - space.Free
	}
	return max(wanted+reserve(space)+leastGrowth, ease(space)) - space.Free
}

// giveUp reports whether it has removed anything.
func (h *history) giveUp(bytes int64) bool {
	h.yielding.Lock()
	defer h.yielding.Unlock()
	before := h.summary.Load()
	switch {
	case before.snapshots > 0:
		h.shrink(bytes)
	case before.undos > 0:
		h.giveUpUndo()
	}
	after := h.summary.Load()
	if after.snapshots < before.snapshots {
		h.Logger.Warn("the disk is short, so history was given up", "bytes", before.size-after.size, "oldest", after.oldest.Time)
	}
	return after.snapshots < before.snapshots || after.undos < before.undos
}

// space takes a disk that cannot be measured for a roomy one: writing will tell.
func (h *history) space() disk.Space {
	space, err := h.Directory.FS.Space(h.Directory.Path)
	if err != nil || space.Total <= 0 {
		return disk.Space{Free: math.MaxInt64, Total: math.MaxInt64}
	}
	return space
}
