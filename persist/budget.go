package persist

import (
	"math"

	"github.com/cairn/cairn/aof/disk"
)

// Only a full snapshot lets all older files go, and until it is published it needs room beside them. A
// directory whose log has taken that room can never shrink again. So the room is kept free:
//
//	| newest snapshot | log | history |     spare     | next full snapshot | reserve |
//	                                  |<-------------- free on the disk ------------>|
//
//  1. History yields as the spare runs out.
//  2. Without any, a snapshot starts once the log is as large as the spare that is left.
//  3. Writers get the spare bit by bit as that snapshot advances, and wait when they have used their share.
//  4. If even then there is none, the data has outgrown the disk. Writes are refused, and deletions make room.
//
// Where the room is lost already, as to another program, slowing writers gains nothing, and the log may use all.

const (
	// diskFactor times the data's size is enough for two snapshots, and a log between them that is worth the second.
	diskFactor = 2.5
	// estimateMargin allows for data that compresses a little less well than it did.
	estimateMargin = 1.03
	// logHeadroom is the most that is left to the log's segments: four of the largest. It has three while it changes over.
	logHeadroom = 128 << 20
)

// ease is the free space below which the disk is short, whatever is planned.
func ease(space disk.Space) int64 { return min(space.Total/8, 1<<30) }

func reserve(space disk.Space) int64 { return min(space.Total/16, logHeadroom) }

func isShort(space disk.Space) bool { return space.Free < ease(space) }

// ledger is what is known of the disk at one moment.
type ledger struct {
	disk.Space
	// memory is the size of the data there, and ratio what a full snapshot takes for each byte of it.
	memory int64
	ratio  float64
	// The newest snapshot, the log since, and all that could be given up.
	snapshot, log, history int64
	// unused is what the log has allocated ahead. It is part of the reserve, so that the spare falls evenly and not by whole segments.
	unused int64
	// dumpGrowth is by how much the next RDB file will be larger than the last.
	dumpGrowth int64
	hasUndos   bool
}

// likely is the size of a full snapshot, if the data is of the same kind as at the last.
func (l ledger) likely() int64 { return int64(float64(l.memory) * l.ratio * estimateMargin) }

// regained is what a full snapshot would free.
func (l ledger) regained() int64 { return l.snapshot + l.log - l.likely() }

// need is the room to keep for a full snapshot. Where the disk allows, that is enough for data that no longer compresses at all.
func (l ledger) need() int64 {
	available := l.Free + l.regained()
	if !l.hasUndos { // Those are not given up for a mere precaution.
		available += l.history
	}
	if l.memory > l.likely() && available >= l.memory+2*reserve(l.Space) {
		return l.memory
	}
	return l.likely()
}

// dumpSize is that of an RDB file, which is not compressed.
func (l ledger) dumpSize() int64 { return max(l.memory, l.likely()) }

// promised is the room to keep for the RDB file to grow. On a disk without that much, it is the save that fails, and not the writes.
func (l ledger) promised() int64 {
	if l.Free+l.history+l.regained() < l.need()+l.dumpGrowth+2*reserve(l.Space) {
		return 0
	}
	return l.dumpGrowth
}

func (l ledger) spare() int64 { return l.Free - l.need() - l.promised() - l.reserve() }

func (l ledger) reserve() int64 { return reserve(l.Space) - min(l.unused, reserve(l.Space)/2) }

// fits reports whether there is room for a full snapshot.
func (l ledger) fits() bool { return l.likely() <= l.Free+l.history }

// wantsSnapshot reports whether the spare is running out, and a snapshot might help.
func (l ledger) wantsSnapshot() bool {
	return l.fits() && l.history == 0 && max(l.regained(), l.log) > max(l.spare(), leastGrowth)
}

// wantsFull reports whether the next snapshot should be a full one, because another layer might take the room for that.
func (l ledger) wantsFull() bool { return l.fits() && l.spare()+l.history+l.log < l.need() }

// outgrown reports whether any more data would take the room for a full snapshot.
func (l ledger) outgrown() bool { return l.fits() && l.history == 0 && l.spare() <= 0 }

// task is a snapshot or an RDB file that is being written.
type task struct {
	size, written int64 // size is an estimate
	frees         int64 // once it is finished
	// As of its beginning: whether there was room for it and for a full snapshot, and the spare beside it.
	fits  bool
	spare int64
}

func (t task) left() int64 { return max(t.size-t.written, 0) }

// credit is how many bytes writers may log until the next look at the disk. t is nil if nothing is being written.
// Each byte may take a second: in the next snapshot, or as an old value that the running one sets aside.
func (l ledger) credit(t *task) int64 {
	if t == nil {
		if !l.fits() {
			return math.MaxInt64
		}
		return max(l.spare()+l.history, 0) / 2
	}
	if !t.fits {
		return math.MaxInt64
	}
	during := l.Free + l.history - t.left() - l.reserve()
	afterwards := during + t.frees - l.likely()
	// Writers who took it all at once would then stand still until the end.
	withheld := float64(max(min(t.spare, t.size), 0)) * float64(t.left()) / float64(max(t.size, 1)) * 0.9
	return max(min(during-int64(withheld), afterwards), 0) / 2
}

// required is the disk space with which no write is ever refused, for data that may grow to maxMemory.
func (l ledger) required(maxMemory int64, keepsDump bool) int64 {
	factor := diskFactor
	if keepsDump {
		factor++
	}
	return int64(min(float64(max(l.memory, maxMemory))*max(l.ratio, 1)*factor, math.MaxInt64/2))
}
