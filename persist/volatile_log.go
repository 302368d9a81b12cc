package persist

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/journal"
)

// volatileLog is the log of a memory-only server: it counts records, and forgets them. While the
// server turns durable, it first keeps them until a real log has been made, and then passes them on to that.
type volatileLog struct {
	last atomic.Uint64
	// forgotten is the last record that needed no disk to be safe.
	forgotten atomic.Uint64
	real      atomic.Pointer[journal.Log]
	// durable says that the real log belongs to a finished directory.
	durable atomic.Bool

	mu      sync.Mutex
	keeps   bool
	kept    []byte
	keptFor int // the number of records
}

// keep has records kept from now on, and returns the last one before them.
func (l *volatileLog) keep() (after uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.keeps = true
	return l.last.Load()
}

// passTo hands all records that were kept, and all later ones, to a log. With nil they are forgotten again.
func (l *volatileLog) passTo(log journal.Log) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if log == nil {
		l.real.Store(nil)
		l.forgotten.Store(l.last.Load())
	} else {
		log.Append(l.kept, l.keptFor)
		l.real.Store(&log)
	}
	l.keeps = false
	l.kept = nil
	l.keptFor = 0
}

// log is the real log, or one that has nothing to wait for.
func (l *volatileLog) log() journal.Log {
	if log := l.real.Load(); log != nil {
		return *log
	}
	return noLog{}
}

func (l *volatileLog) Append(records []byte, count int, before ...[]byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	last := l.last.Add(uint64(count))
	if log := l.real.Load(); log != nil {
		(*log).Append(records, count, before...)
		return
	}
	if l.keeps {
		l.kept = append(l.kept, aof.Parts(before).Join(records)...)
		l.keptFor = l.keptFor + count
	}
	l.forgotten.Store(last)
}

func (l *volatileLog) Admit() error         { return l.log().Admit() }
func (l *volatileLog) AdmitDeletion() error { return l.log().AdmitDeletion() }
func (l *volatileLog) Room() int64          { return l.log().Room() }
func (l *volatileLog) Pending() aof.Pending { return l.log().Pending() }
func (l *volatileLog) UnsafeBytes() int64   { return l.log().UnsafeBytes() }
func (l *volatileLog) Safe() uint64         { return max(l.forgotten.Load(), l.log().Safe()) }

func (l *volatileLog) Reserve(bytes int64, canWait bool) error {
	return l.log().Reserve(bytes, canWait)
}

func (l *volatileLog) Commit(seq uint64) error {
	if seq <= l.forgotten.Load() {
		return nil
	}
	return l.unlessGivenUp(l.log().Commit(seq))
}

func (l *volatileLog) Synced() uint64 {
	if !l.durable.Load() {
		return 0
	}
	return l.log().Synced()
}

// unlessGivenUp drops the failure of a log that never became the server's. Nothing was promised of it.
func (l *volatileLog) unlessGivenUp(err error) error {
	if !l.durable.Load() {
		return nil
	}
	return err
}

// noLog takes anything at once.
type noLog struct{}

func (noLog) Append([]byte, int, ...[]byte) {}
func (noLog) Admit() error                  { return nil }
func (noLog) AdmitDeletion() error          { return nil }
func (noLog) Room() int64                   { return math.MaxInt64 }
func (noLog) Reserve(int64, bool) error     { return nil }
func (noLog) Pending() aof.Pending          { return aof.Pending{} }
func (noLog) UnsafeBytes() int64            { return 0 }
func (noLog) Safe() uint64                  { return 0 }
func (noLog) Commit(uint64) error           { return nil }
func (noLog) Synced() uint64                { return 0 }
func (noLog) Sync(uint64) error             { return nil }
