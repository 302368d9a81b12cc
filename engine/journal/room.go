package journal

import (
	"errors"

	"github.com/cairn/cairn/aof"
)

// A write is applied before it is logged, and whatever might show it then waits for the log. So a
// write for which the disk has no room must be refused beforehand, or nearly everyone would wait with it.

// SmallWrite is the most that a write may take of the log's reserve without asking.
const SmallWrite = 16 << 10

// Refusal is why the log admits no writes, or nil.
func (j *Journal) Refusal() error { return j.refusal }

// RefusesDeletions reports whether even the reserve of space, which deletions may use, is gone.
func (j *Journal) RefusesDeletions() bool { return j.refusal != nil && j.log.AdmitDeletion() != nil }

// MayOutgrowRoom is the quick check before Reserve, for which an upper bound of a record's size will do.
func (j *Journal) MayOutgrowRoom(bytes int) bool {
	return int64(j.batch.Size()+bytes) > j.room && j.log != nil
}

// Reserve returns nil if so many more bytes may be added. A caller that can wait may get aof.ErrNotYet.
func (j *Journal) Reserve(bytes int, canWait bool) error {
	if !j.MayOutgrowRoom(bytes) {
		return nil
	}
	needed := int64(j.batch.Size() + bytes)
	err := j.log.Reserve(needed, canWait)
	if errors.Is(err, aof.ErrNotYet) && !canWait {
		err = nil // The disk is stalled, so the write waits for it either way.
	}
	if err == nil {
		j.room = max(needed, j.log.Room())
	}
	return err
}

// ReserveNow is Reserve for a command that is running. It does not ask for a small write.
func (j *Journal) ReserveNow(bytes int) error {
	if bytes <= SmallWrite && j.batch.Size() <= SmallWrite {
		return nil
	}
	return j.Reserve(bytes, false)
}

// IsBehind reports whether more than so many appended bytes are not safe yet. It needs no lock.
func (j *Journal) IsBehind(limit int64) bool { return j.Started() && j.log.UnsafeBytes() > limit }

// SizeOf is about what a command takes in the log.
func SizeOf(args [][]byte) (size int) {
	const lengthBytes = 4
	for _, arg := range args {
		size += lengthBytes + len(arg)
	}
	return size
}
