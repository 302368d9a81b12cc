// Package journal turns an engine's changes into records of the log, and knows which of them clients may see.
//
// A record is one command, transaction or script. It passes through five stages, always in the order of its number:
//
//	open      commands are being added to it
//	closed    it is whole, and waits in the batch for the section to end
//	appended  the log has it, perhaps only in the process's memory
//	safe      it may be acknowledged: it is synced under `appendfsync always`, and otherwise the kernel has it.
//	          In a group it must also be committed: every member that is in sync has synced it
//	synced    it survives a power cut
//
// The change is in memory from the first stage on. These invariants keep that from mattering:
//
//  1. No output that may show a record leaves before that record is safe. Needs says which record a key depends on.
//  2. A section's records are appended together, before the lock is released. So nobody waits for a record
//     that the log does not have, and a mark shares its frame with the writes that it speaks of.
//  3. A write is applied only if the log has promised the room for it: see Reserve.
//  4. After Stop nothing is appended, so no later record ever becomes safe.
//
// The engine lock guards a Journal, except for the methods that say otherwise.
package journal

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/replication/feed"
)

// ErrLost is the outcome of a wait for a record that will never be safe.
var ErrLost = errors.New("the log is lost")

// Journal collects the writes of one section, for the log and for the replicas.
type Journal struct {
	// Feed is nil unless the node is a primary that has had a replica.
	Feed *feed.Encoder

	batch aof.Batch
	// appended is the last record before those of the batch.
	appended uint64
	marked   marked

	// A read waits only for the last write to its key's stripe, and for the last to a whole database.
	lastWrites       lastWrites
	lastWideWrite    uint64
	lastSwaps        map[int]uint64 // by database
	lastLibraryWrite uint64

	// These are as of the start of the section. refusal is why the log admits no writes, and room what it has promised.
	hasUnsafeWrites bool
	refusal         error
	room            int64

	// log is fixed once started is set.
	log              Log
	started, stopped atomic.Bool
	onLoss           func(error)
	losing           sync.Once
}

// New returns a journal without a log. onLoss, unless nil, is told once that the log is lost.
func New(onLoss func(error)) Journal {
	return Journal{lastWrites: lastWrites{byStripe: new([stripes]uint64)}, onLoss: onLoss}
}

// Start gives the journal its log, whose last record is lastSeq.
func (j *Journal) Start(log Log, lastSeq uint64) {
	j.log = log
	j.appended = lastSeq
	j.started.Store(true)
}

// Started reports whether there is a log. It needs no lock.
func (j *Journal) Started() bool { return j.started.Load() }

// Log is nil until Start. After that it needs no lock.
func (j *Journal) Log() Log { return j.log }

// Stop ends all appending. It needs no lock.
func (j *Journal) Stop() { j.stopped.Store(true) }

// Stopped needs no lock.
func (j *Journal) Stopped() bool { return j.stopped.Load() }

// HideAll makes every later read of a stopped journal wait for ever, so that none takes freed keys for the data.
func (j *Journal) HideAll() {
	j.appended++
	j.lastWideWrite = j.appended
}

// Lose reports that memory and the log can no longer be brought to agree. It needs no lock.
func (j *Journal) Lose(err error) {
	if j.onLoss != nil && !j.Stopped() {
		j.losing.Do(func() { j.onLoss(err) })
	}
}

// BeginSection asks the log, once for all commands of a section, how it stands.
func (j *Journal) BeginSection() {
	if j.log != nil {
		j.refusal = j.log.Admit()
		j.hasUnsafeWrites = j.log.Safe() < j.appended
		j.room = j.log.Room()
	}
	if !j.hasUnsafeWrites {
		j.lastWrites.allSafe()
	}
}

// Add adds a command to the open record, and opens one if there is none.
func (j *Journal) Add(db int, clockMs int64, cause aof.Cause, args [][]byte) {
	j.batch.Add(db, clockMs, cause, args)
	if j.Feed != nil {
		j.Feed.Add(db, args)
	}
}

// IsOpen reports whether there is an open record.
func (j *Journal) IsOpen() bool { return j.batch.Open() }

// EndRecord closes the open record, if there is one.
func (j *Journal) EndRecord() {
	j.batch.EndRecord()
	if j.Feed != nil {
		j.Feed.EndUnit()
	}
}

// Append gives the log the closed records, if there are any. No record may be open.
func (j *Journal) Append() {
	records := j.batch.Records()
	if records == 0 {
		return
	}
	if j.log != nil && !j.Stopped() {
		j.log.Append(j.batch.Bytes(), records, j.batch.Parts()...)
	}
	j.appended += uint64(records)
	j.batch.Reset()
}

// Checkpoint is the state of the batch between two records.
type Checkpoint struct{ batch aof.Batch }

// Checkpoint notes the state of the batch, for Rewind in the same section.
func (j *Journal) Checkpoint() Checkpoint { return Checkpoint{j.batch} }

// Rewind forgets all that has been added since a checkpoint. It is for a node without a feed.
func (j *Journal) Rewind(to Checkpoint) { j.batch = to.batch }

// Appended is the last record that the log has.
func (j *Journal) Appended() uint64 { return j.appended }

// Closed is the last record that is whole.
func (j *Journal) Closed() uint64 { return j.appended + uint64(j.batch.Records()) }

// OpenSeq is the number of the open record, or of the next one.
func (j *Journal) OpenSeq() uint64 { return j.Closed() + 1 }

// Safe is the last record that may be shown to clients. It needs no lock.
func (j *Journal) Safe() uint64 {
	if !j.Started() {
		return 0
	}
	return j.log.Safe()
}

// Commit waits until a record is safe, and reports false if it never will be. It needs no lock.
func (j *Journal) Commit(seq uint64) bool { return !j.Started() || j.succeeded(j.log.Commit(seq)) }

// Sync is Commit for one who needs the record on this node's disk, and so does not wait for a group's other members.
func (j *Journal) Sync(seq uint64) bool { return !j.Started() || j.succeeded(j.log.Sync(seq)) }

func (j *Journal) succeeded(err error) bool {
	if err != nil {
		j.Lose(err)
	}
	return err == nil
}

// NoteWrite says that the open record changes the key that has a hash.
func (j *Journal) NoteWrite(hash uint64) { j.lastWrites.note(hash, j.OpenSeq()) }

// NoteWideWrite says that the open record may change any key.
func (j *Journal) NoteWideWrite() { j.lastWideWrite = j.OpenSeq() }

// NoteLibraryWrite says that the open record changes the function libraries.
func (j *Journal) NoteLibraryWrite() { j.lastLibraryWrite = j.OpenSeq() }

// NoteUnsafe says that this section has a write for which the client that runs next does not wait anyway.
func (j *Journal) NoteUnsafe() { j.hasUnsafeWrites = true }

// HasUnsafeWrites is false if a read need not ask Needs, because all that others have written is safe.
func (j *Journal) HasUnsafeWrites() bool { return j.hasUnsafeWrites }

// Needs returns the record that must be safe before the key that has a hash is shown.
func (j *Journal) Needs(hash uint64) uint64 { return max(j.lastWrites.of(hash), j.lastWideWrite) }

// LibrariesNeed is Needs for the function libraries.
func (j *Journal) LibrariesNeed() uint64 { return j.lastLibraryWrite }
