package commandtest

import (
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/aof"
)

// Log is a journal.Log in memory. Every record is safe at once, until Stall.
type Log struct {
	safe        atomic.Uint64
	unsafeBytes atomic.Int64

	mu       sync.Mutex
	changed  sync.Cond
	records  []byte
	appended uint64
	// forgotten is the last record before those that are kept.
	forgotten uint64
	forgets   bool
	// onDemand says that only Commit makes a record safe.
	onDemand, stalled bool
	committers        int
}

// NewLog returns an empty log.
func NewLog() *Log {
	l := new(Log)
	l.changed.L = &l.mu
	return l
}

// Stall makes Commit wait for Recover, and for good makes a record safe only by Commit.
func (l *Log) Stall() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.onDemand = true
	l.stalled = true
}

// Recover ends a stall.
func (l *Log) Recover() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stalled = false
	l.unsafeBytes.Store(0)
	l.changed.Broadcast()
}

// AwaitCommitter returns once somebody waits in Commit.
func (l *Log) AwaitCommitter() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.committers == 0 {
		l.changed.Wait()
	}
}

// SetUnsafeBytes sets what UnsafeBytes reports, until Recover.
func (l *Log) SetUnsafeBytes(bytes int64) { l.unsafeBytes.Store(bytes) }

// Forget drops the records so far.
func (l *Log) Forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.records = nil
	l.forgotten = l.appended
}

// Append implements journal.Log.
func (l *Log) Append(records []byte, count int, before ...[]byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.forgets {
		l.records = append(l.records, aof.Parts(before).Join(records)...)
	}
	l.appended += uint64(count)
	if !l.onDemand {
		l.safe.Store(l.appended)
	}
}

// Commit implements journal.Log. It makes no later record safe than it must.
func (l *Log) Commit(seq uint64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if seq > l.appended {
		return fmt.Errorf("record %d was never appended", seq)
	}
	l.committers++
	l.changed.Broadcast()
	for l.stalled && seq > l.Safe() {
		l.changed.Wait()
	}
	l.committers--
	l.safe.Store(max(seq, l.Safe()))
	return nil
}

// Admit implements journal.Log.
func (*Log) Admit() error { return nil }

// AdmitDeletion implements journal.Log.
func (*Log) AdmitDeletion() error { return nil }

// Room implements journal.Log.
func (*Log) Room() int64 { return math.MaxInt64 }

// Reserve implements journal.Log.
func (*Log) Reserve(int64, bool) error { return nil }

// Pending implements journal.Log.
func (*Log) Pending() aof.Pending { return aof.Pending{} }

// UnsafeBytes implements journal.Log.
func (l *Log) UnsafeBytes() int64 { return l.unsafeBytes.Load() }

// Safe implements journal.Log.
func (l *Log) Safe() uint64 { return l.safe.Load() }

// Synced implements journal.Log.
func (l *Log) Synced() uint64 { return l.Safe() }

// Sync implements journal.Log.
func (l *Log) Sync(seq uint64) error { return l.Commit(seq) }

func (l *Log) commands() ([]aof.Command, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return aof.Frame{First: l.forgotten + 1, Count: int(l.appended - l.forgotten), Records: l.records}.Commands()
}
