// Package ledger makes a member's log one in which a record is safe only once its group has committed it.
//
// Records have numbers of their own on each node, and the members share only offsets in the feed. So the ledger keeps, for
// each section that is not committed yet, its records and the offset at which they end. It is committed when this node has
// synced it, and all others have: the primary counts their acknowledgements, and a replica is told by its primary.
//
// All methods are safe for concurrent use, and none takes the engine lock.
package ledger

import (
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/engine/journal"
)

// nothing is the offset of a member that is not known to have any of the feed.
const nothing = -1

var errClosed = errors.New("the node has left its group")

// Ledger is a journal.Log.
type Ledger struct {
	journal.Log

	// shown is the last record that the group lets be seen. end is where the feed ends, and committed how much of it is.
	shown          atomic.Uint64
	end, committed atomic.Int64
	// doubts says that it is unknown which keys the uncommitted records have changed.
	doubts atomic.Bool
	leads  atomic.Bool

	mu      sync.Mutex
	changed sync.Cond
	// pending are the sections that are not committed, from head on.
	pending []section
	head    int
	// moves counts the times that one has been.
	moves uint64
	// others is the offset up to which all other members have the log.
	others int64
	quorum
	senders
	closed bool
}

// section is records that take the feed up to an offset. With first above last, it has only messages.
type section struct {
	first, last uint64
	to          int64
}

// New returns a ledger without a log. onAck is told of each acknowledgement, and must not wait.
func New(onAck func()) *Ledger {
	l := &Ledger{others: nothing, quorum: quorum{onAck: onAck}}
	l.changed.L = &l.mu
	l.timer = time.AfterFunc(math.MaxInt64, l.flush)
	return l
}

// Start gives the ledger a log whose last record is at an offset. Any of it may be uncommitted.
func (l *Ledger) Start(log journal.Log, lastSeq uint64, end int64) {
	l.Log = log
	l.Doubt(1, lastSeq, end)
}

// Doubt says that the log now ends at an offset, perhaps of another history than before. Neither what is
// pending nor the records from first to last may be shown until the group is heard to have committed that.
func (l *Ledger) Doubt(first, last uint64, end int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.head < len(l.pending) {
		first = min(first, l.pending[l.head].first)
	}
	l.pending = append(l.pending[:0], section{first, last, end})
	l.head = 0
	l.others = nothing
	l.doubts.Store(true)
	l.end.Store(end)
	l.committed.Store(min(l.committed.Load(), end))
	l.shown.Store(first - 1)
}

// Doubts reports whether no key may be read, because any might show a write that is not committed.
func (l *Ledger) Doubts() bool { return l.doubts.Load() }

// NoteFeed implements primary.Ledger. It comes before the log has the records, and before any member can be sent them.
func (l *Ledger) NoteFeed(first, last uint64, end int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.head == len(l.pending) {
		l.shown.Store(first - 1)
	}
	l.pending = append(l.pending, section{first, last, end})
	if l.end.Swap(end)-l.promptedAt >= ampleBatch {
		l.prompt()
	}
	l.flushSoon()
}

// Announce takes the word of this node's primary, whose log begins with all of this one's, that so much of it is committed.
func (l *Ledger) Announce(offset int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.leads.Load() {
		l.others = offset
		l.advance()
	}
}

// advance commits the sections that this node and all others have.
func (l *Ledger) advance() {
	synced := l.Log.Safe()
	before := l.head
	for l.head < len(l.pending) && l.pending[l.head].to <= l.others && l.pending[l.head].last <= synced {
		l.head++
	}
	if l.head == before {
		return
	}
	l.moves++
	l.committed.Store(l.pending[l.head-1].to)
	l.doubts.Store(false)
	shown := uint64(math.MaxUint64)
	if l.head < len(l.pending) {
		shown = l.pending[l.head].first - 1
	}
	l.shown.Store(shown)
	if 2*l.head >= len(l.pending) {
		l.pending = l.pending[:copy(l.pending, l.pending[l.head:])]
		l.head = 0
	}
	l.flushSoon()
	l.changed.Broadcast()
}

// Safe implements journal.Log.
func (l *Ledger) Safe() uint64 {
	// In the other order, a record could be noted and synced between the two looks.
	synced := l.Log.Safe()
	return min(synced, l.shown.Load())
}

// Commit implements journal.Log. It also returns once the record has been taken back and another of its number is committed.
// So whoever takes records back must first see to it that nobody shows them.
func (l *Ledger) Commit(seq uint64) error {
	if l.Safe() >= seq {
		return nil
	}
	l.mu.Lock()
	l.prompt()
	l.mu.Unlock()
	if err := l.Log.Commit(seq); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.advance(); l.shown.Load() < seq; l.advance() {
		if l.closed {
			return errClosed
		}
		l.changed.Wait()
	}
	return nil
}

// UnsafeBytes implements journal.Log. A replica leaves out what it has synced, since it must read on to learn of commits.
func (l *Ledger) UnsafeBytes() int64 {
	if !l.leads.Load() {
		return l.Log.UnsafeBytes()
	}
	return max(l.Log.UnsafeBytes(), l.end.Load()-l.committed.Load())
}

// Floor implements primary.Ledger.
func (l *Ledger) Floor() *atomic.Int64 { return &l.committed }

// Committed is the offset up to which the feed is known to be committed.
func (l *Ledger) Committed() int64 { return l.committed.Load() }

// Progress is how a ledger stands.
type Progress struct {
	End, Committed int64
	// Waits says that something is not committed. Moves differs from an earlier look's if anything has been since.
	Waits bool
	Moves uint64
}

// Look also commits what the log has synced without anybody's asking.
func (l *Ledger) Look() Progress {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.advance()
	return Progress{l.end.Load(), l.committed.Load(), l.head < len(l.pending), l.moves}
}

// Close ends all waiting for the group.
func (l *Ledger) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.timer.Stop()
	l.changed.Broadcast()
}
