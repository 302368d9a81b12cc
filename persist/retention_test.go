package persist

import (
	"slices"
	"testing"
	"time"

	"github.com/cairn/cairn/persist/snapshot"
)

// workload adds a snapshot, and the log before it, once every period.
type workload struct {
	period             time.Duration
	logSize, layerSize int64
	incremental        bool
}

func (w workload) run(rounds int, retention time.Duration, maxSize int64, check func(t *timeline, reach time.Duration)) {
	now := time.Unix(0, 0)
	t := &timeline{points: []*snapshot.Descriptor{{Time: now}}}
	for seq := uint64(1); seq <= uint64(rounds); seq++ {
		now = now.Add(w.period)
		next := &snapshot.Descriptor{Generation: seq, Seq: seq, Time: now, Layers: []snapshot.Layer{layer(seq, w.layerSize, 1)}}
		if w.incremental && len(t.newest().Layers) < maxLayers {
			next.Layers = slices.Concat(t.newest().Layers, next.Layers)
		}
		t.points = append(t.points, next)
		t.log = append(t.log, span{lastSeq: seq, size: w.logSize})
		t.thin(now, retention, maxSize)
		t.log = slices.DeleteFunc(t.log, func(s span) bool { return s.lastSeq <= t.points[0].Seq })
		if int(seq) > rounds/2 {
			check(t, now.Sub(t.points[0].Time))
		}
	}
}

func TestHistoryReachesBackADayAndLittleMore(t *testing.T) {
	const day = 24 * time.Hour
	workload{5 * time.Minute, mb, mb, true}.run(1000, day, 4*gb, func(line *timeline, reach time.Duration) {
		if n := len(line.points); reach < day || reach > day+3*time.Hour || n > maxWaypoints+2 || line.points[n-2].Seq != line.newest().Seq-1 {
			t.Fatalf("it reaches back %v with %d snapshots, the last but one at %d", reach, n, line.points[n-2].Seq)
		}
	})
}

func TestHistoryStaysWithinItsSizeAndSpendsItOnTheLog(t *testing.T) {
	workload{time.Second, 64 * mb, 300 * mb, false}.run(400, 24*time.Hour, 4*gb, func(line *timeline, reach time.Duration) {
		if logSize := int64(reach.Seconds()) * 64 * mb; line.size() > 4*gb || logSize < gb {
			t.Fatalf("it takes %d MB, %d of them for the log", line.size()/mb, logSize/mb)
		}
	})
}

func TestHistoryCanBeTurnedOff(t *testing.T) {
	onlyTheNewest := func(line *timeline, _ time.Duration) {
		if len(line.points) != 1 {
			t.Fatalf("%d snapshots are kept", len(line.points))
		}
	}
	workload{time.Second, 0, 0, true}.run(4, 0, gb, onlyTheNewest)
	workload{time.Second, 0, 0, true}.run(4, time.Hour, 0, onlyTheNewest)
}

func TestHistoryKeepsTheSnapshotOfAFullSyncWhileItKeepsAnOlderOne(t *testing.T) {
	line := &timeline{}
	now := time.Unix(0, 0)
	for seq := range uint64(3 * maxWaypoints) {
		line.points = append(line.points, &snapshot.Descriptor{Generation: seq, Seq: seq, Time: now, Replaces: seq == 1})
	}
	line.thin(now, time.Hour, gb)
	if len(line.points) > maxWaypoints+2 || line.points[0].Seq != 0 || !line.points[1].Replaces {
		t.Fatalf("%d snapshots are kept, from %d and %d on", len(line.points), line.points[0].Seq, line.points[1].Seq)
	}
}
