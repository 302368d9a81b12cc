package persist

import (
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/persist/snapshot"
)

const (
	retryDelay = 5 * time.Second

	// A snapshot for log growth waits until the server has rested restFactor
	// times as long as the last one took, or the log is overdueFactor times too long.
	restFactor    = 9
	overdueFactor = 4

	// Less log than this is not worth a snapshot, however short the disk.
	leastGrowth = 1 << 20

	// Writers are slowed once the log is this many times too long, though a snapshot is running.
	outrunFactor  = 16
	throttleDelay = time.Millisecond
)

// outlook is what decides whether a snapshot is due.
type outlook struct {
	changes    int64         // since the last save
	logGrowth  int64         // in bytes, since the last snapshot
	baseSize   int64         // of the last snapshot
	freeSpace  int64         // on the disk
	sinceSaved time.Duration // since the last save
	sinceTried time.Duration // since the last attempt ended
	lastTook   time.Duration
	lastFailed bool
	// spareRunsOut says that the log is about to take the room for a full snapshot.
	spareRunsOut bool
	saveFailed   bool
	rotten       bool
	// hasDeleted says that the newest snapshot and its log must be replaced if deleted data is to go in time.
	hasDeleted bool
	// The RDB file is from before a FLUSHALL or a full sync, or must likewise be replaced.
	dumpReplaced, dumpHasDeleted bool
}

// due returns the reason to take a snapshot now, or "".
func (o *outlook) due(c *config.Config) (reason string, a aims) {
	rested := o.sinceTried >= max(retryDelay, o.lastTook)
	if o.lastFailed && !rested {
		return "", 0
	}
	if reason := o.saveDue(c); reason != "" && (rested || !o.saveFailed) {
		return reason, toSave
	}
	switch {
	case o.rotten:
		return "damaged snapshot", 0
	case o.spareRunsOut:
		return "short disk", 0
	case o.hasDeleted && rested:
		return "deleted data", 0
	}
	return o.growthDue(c), 0
}

func (o *outlook) saveDue(c *config.Config) string {
	switch {
	case o.dumpHasDeleted:
		return "deleted data in the RDB file"
	case len(c.Save) == 0:
		return ""
	case o.dumpReplaced:
		return "the data was replaced" // Redis saves at once then.
	case o.saveFailed && c.StopOnFailedSave:
		return "writes wait for a save"
	}
	for _, point := range c.Save {
		if o.changes >= max(point.Changes, 1) && o.sinceSaved.Seconds() >= float64(point.Seconds) {
			return "save point"
		}
	}
	return ""
}

func (o *outlook) growthDue(c *config.Config) string {
	if c.RewritePercentage == 0 {
		return ""
	}
	limit := growthLimit(c, o.baseSize)
	switch {
	case o.logGrowth/overdueFactor >= limit, o.logGrowth >= limit && o.sinceTried >= restFactor*o.lastTook:
		return "log growth"
	case o.logGrowth > max(o.freeSpace, o.baseSize, leastGrowth):
		return "short disk" // the snapshot lets the log go, while there is still room for one
	}
	return ""
}

// outrun reports whether a running snapshot cannot keep up with the writers.
func (o *outlook) outrun(c *config.Config) bool {
	return c.RewritePercentage > 0 && o.logGrowth/outrunFactor >= growthLimit(c, o.baseSize)
}

// growthLimit is how much log is worth a snapshot: by default, as much as the last one holds.
func growthLimit(c *config.Config, baseSize int64) int64 {
	return max(c.RewriteMinSize, int64(min(float64(baseSize)*float64(c.RewritePercentage)/100, 1<<62)), 1)
}

const (
	maxLayers = 24

	// So little waste is never a reason for a full snapshot.
	harmlessEntries = 10_000
	harmlessBytes   = 4 << 20
)

// worthExtending reports whether another layer on base is better than a full
// snapshot. Every hidden entry takes room on the disk, and time at a restart.
func worthExtending(base *snapshot.Descriptor, now engine.Progress) bool {
	entries := now.ChangedKeys
	upperBytes := int64(0)
	for i, layer := range base.Layers {
		entries += layer.Values + layer.Deletions
		if i > 0 {
			upperBytes += layer.Size
		}
	}
	return len(base.Layers) < maxLayers &&
		entries <= now.Keys+now.Keys/2+harmlessEntries &&
		2*upperBytes <= base.Size()+harmlessBytes &&
		base.Size() <= 2*now.Bytes+harmlessBytes
}
