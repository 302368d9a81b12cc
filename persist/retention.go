package persist

import (
	"cmp"
	"slices"
	"time"

	"github.com/cairn/cairn/persist/snapshot"
)

// maxWaypoints bounds the snapshots between the oldest and the newest. They add
// no moment to the history; they shorten a rewind, and let its start go in steps.
const maxWaypoints = 24

// span is the part of the log that one segment holds.
type span struct {
	firstSeq, lastSeq uint64
	begun             time.Time
	size              int64
}

// timeline is what a directory holds, as far as history is concerned.
type timeline struct {
	// points are the states that the log continues, oldest first. The first may
	// be the empty one that the directory began with. The last is never dropped.
	points []*snapshot.Descriptor
	log    []span
	// noticed is when a point was first found to be dated in the future, by a clock that was ahead.
	noticed map[*snapshot.Descriptor]time.Time
}

// thin drops the points that are not worth keeping. It reports whether that has cost moments within the retention.
func (t *timeline) thin(now time.Time, retention time.Duration, maxSize int64) (early bool) {
	t.noticeFutureDates(now)
	for len(t.points) > 1 {
		waypoints := t.points[1 : len(t.points)-1]
		tooBig := t.size() > maxSize
		expired := retention <= 0 || maxSize <= 0 || now.Sub(t.timeOf(t.points[1])) >= retention
		drop := 0
		switch {
		case expired:
		case tooBig && t.layerBytes(waypoints, t.points[0]) > maxSize/2:
			drop = t.mostCrowded(len(waypoints), retention, maxSize)
		case tooBig:
		case len(waypoints) > maxWaypoints:
			// The last waypoint is spared, as the fallback for the newest snapshot.
			drop = t.mostCrowded(len(waypoints)-1, retention, maxSize)
		default:
			return early
		}
		early = early || drop == 0 && !expired
		t.points = slices.Delete(t.points, drop, drop+1)
	}
	return early
}

func (t *timeline) noticeFutureDates(now time.Time) {
	for _, point := range t.points {
		if _, known := t.noticed[point]; known || !point.Time.After(now) {
			continue
		}
		if t.noticed == nil {
			t.noticed = map[*snapshot.Descriptor]time.Time{}
		}
		t.noticed[point] = now
	}
}

func (t *timeline) timeOf(point *snapshot.Descriptor) time.Time {
	return cmp.Or(t.noticed[point], point.Time)
}

// size is the number of bytes that only the history needs.
func (t *timeline) size() int64 {
	return t.layerBytes(t.points, t.newest()) + t.logBytes(t.points[0], t.newest())
}

func (t *timeline) newest() *snapshot.Descriptor { return t.points[len(t.points)-1] }

// layerBytes counts each layer of points once, unless other or the newest snapshot has it too.
func (t *timeline) layerBytes(points []*snapshot.Descriptor, other *snapshot.Descriptor) (size int64) {
	counted := map[uint64]bool{}
	for _, layer := range slices.Concat(other.Layers, t.newest().Layers) {
		counted[layer.Generation] = true
	}
	for _, point := range points {
		for _, layer := range point.Layers {
			if !counted[layer.Generation] {
				counted[layer.Generation] = true
				size += layer.Size
			}
		}
	}
	return size
}

func (t *timeline) logBytes(from, to *snapshot.Descriptor) (size int64) {
	for _, segment := range t.log {
		if segment.lastSeq > from.Seq && segment.lastSeq <= to.Seq {
			size += segment.size
		}
	}
	return size
}

// mostCrowded picks, of points 1 to last, the one whose neighbours are closest in time and in log,
// or else the oldest. A full sync's is no mere shortcut: the log after it continues no earlier point.
// Nor may a gap grow so wide that the point before it is erased too late.
func (t *timeline) mostCrowded(last int, retention time.Duration, maxSize int64) (best int) {
	var least float64
	for i := 1; i <= last; i++ {
		before := t.points[i-1]
		after := t.points[i+1]
		apart := t.timeOf(after).Sub(t.timeOf(before))
		gap := apart.Seconds()/retention.Seconds() + float64(t.logBytes(before, after))/float64(maxSize)
		needed := t.points[i].Replaces || apart > erasure{retention}.widestGap()
		if !needed && (best == 0 || gap < least) {
			best = i
			least = gap
		}
	}
	return best
}
