package journal

import "github.com/cairn/cairn/aof"

// Log is the engine's view of the write log. Records are numbered from 1, in
// the order in which they are appended. All methods are safe for concurrent
// use. Only Commit and Sync may wait for the disk, and Reserve for as long as it is told.
type Log interface {
	// Append copies count whole records, encoded by aof.Batch, to the log's buffer. It keeps the aof.Parts that precede them, if any.
	Append(records []byte, count int, before ...[]byte)
	// Admit returns the reason why no new write may be applied, such as a full disk.
	Admit() error
	// AdmitDeletion is Admit for writes that only delete, which may use the reserve of space.
	AdmitDeletion() error
	// Room is how many more bytes of records may be appended without a call of Reserve.
	Room() int64
	// Reserve returns nil if so many bytes may be appended, and aof.ErrNotYet if it should be asked again
	// later. A caller that cannot come again says so, and is not kept waiting merely to slow it down.
	Reserve(bytes int64, canWait bool) error
	// Pending says how long the disk has been at the current write and sync.
	Pending() aof.Pending
	// UnsafeBytes is the number of appended bytes that are not safe yet.
	UnsafeBytes() int64
	// Safe is the last record that may be acknowledged under the fsync policy.
	Safe() uint64
	// Commit returns once seq is safe. An error means that the log is lost for good.
	Commit(seq uint64) error
	// Synced is the last record that survives a power cut.
	Synced() uint64
	// Sync returns once seq is synced, whatever the policy.
	Sync(seq uint64) error
}
