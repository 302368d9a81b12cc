package aof

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/aof/disk"
)

// Options configures a Writer.
type Options struct {
	FS     disk.FS
	Dir    string // holds the log and nothing else
	ID     ID
	Policy Policy
	// Fatal, unless nil, is called once, on a goroutine of its own, when the log is lost for good.
	Fatal func(error)

	// MakeRoom, unless nil, is called before so many bytes are allocated for large writes, so that it can free some.
	MakeRoom func(bytes int64)
	// SegmentSize fixes the size of segments, which otherwise follows the rate of writing.
	SegmentSize int64
	// Manual leaves the work of the writer's goroutines to the caller's calls of
	// Tick, so that a simulation decides the order of all disk operations.
	Manual bool
	Clock  func() time.Time // nil for the real one
	Random io.Reader        // the source of salts; nil for crypto/rand
}

// progress is how far the log has got at one stage.
type progress struct {
	seq    uint64
	bytes  int64  // of records, in this run
	frames uint64 // in this run, empty ones included
}

// Writer appends to a log. Its methods are safe for concurrent use. A record passes through four stages:
//
//	appended  It has its number and lies in the Writer's memory. The end of the process loses it.
//	written   The kernel has it. It survives the end of the process, but not a power cut.
//	safe      It may be acknowledged, or shown to any client. Under Always that is once it is synced,
//	          and under the other policies once it is written.
//	synced    It survives a power cut.
//
// commit.go says how records advance, rotation.go how segments follow each other, and room.go how a full disk is foreseen.
//
// Locks are taken in this order:
//
//  1. The engine lock, under which Append, Admit, Room and Reserve are called. The Writer never takes it.
//  2. supplying, while a segment is made.
//  3. retiring, while segments are sealed.
//  4. mu, or a segment's allocating, but never both.
//
// Nobody has mu during I/O, so Append never waits for the disk. Options.MakeRoom is
// called with none of the Writer's locks, because it comes back to Prune.
type Writer struct {
	opts Options
	dir  directory

	// Copies for callers that must not wait for the lock.
	safeSeq, syncedSeq atomic.Uint64
	unsafeBytes, room  atomic.Int64
	troubled           atomic.Bool // Admit has to look closer

	mu      sync.Mutex // never held during I/O
	changed sync.Cond  // a write or a sync has ended, or the writer's state has changed
	policy  Policy
	// parts, which are rare, and then pending have nothing, or room for a frame's header and then records.
	parts   Parts
	pending []byte
	unused  []byte // the other buffer, while no frame is being written
	stage   stage  // belongs to whoever is writing
	// writersMemory is the size of that, and of the frame that is being written.
	writersMemory int

	appended, written, synced, safe progress
	writing, syncing                bool
	writeBegan, syncBegan           time.Time
	witnessed                       uint64 // the last record that a frame says is synced
	timeMs                          int64  // of the last frame

	active  *segment   // nil until a start on a full disk has found room
	spare   *segment   // the next one, ready for use
	retired []*segment // written to their end, but not sealed yet
	earlier End        // of the run before

	growth *growth // the last attempt to get more room
	// Where every write takes new space, allocating promises nothing. The free space must then have been seen lately.
	copiesOnWrite             bool
	freeAtCheck, bytesAtCheck int64

	shortage error // why there is no spare
	starved  error // why a copy-on-write disk takes no more, whatever is allocated
	stuck    error // why the frame being written is waiting for space
	err      error // why nothing more can be written
	closing  bool

	background
	compressed uint64 // no segment up to this one is left to Compress
}

var blankHeader [frameHeaderSize]byte

// Append copies count whole records, encoded by Batch, to the log's buffer. It keeps the Parts that precede them, if any.
func (w *Writer) Append(records []byte, count int, before ...[]byte) {
	if count == 0 {
		return
	}
	w.mu.Lock()
	if w.pendingSize() == 0 {
		w.pending = append(w.pending, blankHeader[:]...)
	}
	if len(before) > 0 {
		w.parts = append(w.parts, w.pending)
		w.parts = append(w.parts, before...)
		w.pending = nil
	}
	w.pending = append(w.pending, records...)
	w.appended.seq += uint64(count)
	w.appended.bytes += int64(Parts(before).Size() + len(records))
	w.unsafeBytes.Store(w.appended.bytes - w.safe.bytes)
	w.noteRoom()
	w.rouse()
	w.mu.Unlock()
}

func (w *Writer) pendingSize() int64 { return int64(w.parts.Size() + len(w.pending)) }

// UnsafeBytes is the number of appended bytes that are not safe yet.
func (w *Writer) UnsafeBytes() int64 { return w.unsafeBytes.Load() }

// Safe is the last record that may be acknowledged under the fsync policy.
func (w *Writer) Safe() uint64 { return w.safeSeq.Load() }

// Synced is the last record that survives a power cut.
func (w *Writer) Synced() uint64 { return w.syncedSeq.Load() }

// Commit returns once seq is safe. An error means that the log is lost for good.
func (w *Writer) Commit(seq uint64) error { return w.await(&w.safeSeq, seq) }

// Sync returns once seq is synced, whatever the policy.
func (w *Writer) Sync(seq uint64) error { return w.await(&w.syncedSeq, seq) }

func (w *Writer) await(stage *atomic.Uint64, seq uint64) error {
	if stage.Load() >= seq {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if seq > w.appended.seq {
		return fmt.Errorf("aof: record %d was never appended; the last is %d", seq, w.appended.seq)
	}
	return w.reach(stage, seq)
}

// SetPolicy changes the fsync policy for all records that are not safe yet.
func (w *Writer) SetPolicy(policy Policy) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.policy = policy
	w.rouse()
	w.changed.Broadcast()
}

// Stats describes a Writer at one moment.
type Stats struct {
	Seq      uint64 // the last record appended
	Bytes    int64  // written since the writer was opened, frame headers included
	Frames   uint64 // likewise
	Segment  uint64 // the number of the one being written
	Memory   int64  // of the buffers
	Unused   int64  // allocated, but not written yet
	Shortage error  // why the log can get no more space. Free some before Admit has to refuse.
}

// Stats returns the writer's counters.
func (w *Writer) Stats() Stats {
	w.mu.Lock()
	defer w.mu.Unlock()
	stats := Stats{
		Seq: w.appended.seq, Bytes: w.written.bytes + int64(w.written.frames)*frameHeaderSize, Frames: w.written.frames,
		Segment: w.earlier.last.number, Shortage: w.shortage,
		Memory: int64(w.parts.Size() + cap(w.pending) + cap(w.unused) + w.writersMemory),
	}
	if w.active != nil {
		stats.Segment, stats.Unused = w.active.number, max(w.active.room(), 0)
	}
	if w.spare != nil {
		stats.Unused += w.spare.room()
	}
	if w.stuck != nil {
		stats.Shortage = w.stuck
	}
	return stats
}
