package engine

import (
	"errors"

	"github.com/cairn/cairn/aof/spool"
	"github.com/cairn/cairn/engine/replication"
)

// Baseline is where a full sync starts: the data at one instant, and the stream after it.
type Baseline struct {
	replication.Position
	// Seq is the last record that the data includes. None of it may be sent before that is safe.
	Seq uint64
	// Cut is nil if no keys are to be sent. Otherwise it must be closed, as not published.
	Cut *Cut
	// Expiring counts, for each database, the keys that have a deadline.
	Expiring          []int64
	HasFieldDeadlines bool
	Libraries         [][]byte
	// Bytes is the memory that the data takes.
	Bytes int64
	// Stream is nil if the replica wants only the file. Otherwise it must be closed, or given to Tail.
	Stream *replication.Reader
}

// Baseline waits for the running cut, if there is one, and takes the lock. It returns nil if the replica has left.
func (r *Replica) Baseline() *Baseline {
	e := r.Client.engine
	if !e.cutting.acquire(r.gone) {
		return nil
	}
	e.lock()
	defer e.unlock()
	if r.hasLeft() {
		e.cutting.release()
		return nil
	}
	r.State = replication.GetsFile
	b := &Baseline{Seq: e.appended, Bytes: e.space.Bytes()}
	if !r.OnlyFile {
		r.reader = e.openStream()
	}
	b.Position, b.Stream = e.history.State().Position, r.reader
	if !r.NoLibraries {
		b.Libraries = e.libraries
	}
	if r.NoKeys || e.space.Usage().Keys == 0 {
		e.cutting.release()
		return b
	}
	for db := range e.databases {
		table := e.space.Table(db)
		expiring, _ := table.Deadlines()
		b.Expiring, b.HasFieldDeadlines = append(b.Expiring, expiring), b.HasFieldDeadlines || table.WithExpiringParts() > 0
	}
	b.Cut = e.beginCut(true)
	return b
}

// openStream returns a reader of the writes from now on. The first starts the feed.
func (e *Engine) openStream() *replication.Reader {
	if state := e.history.State(); !state.Active && e.upstream == nil {
		// The writes so far take one byte, so that a replica that has acknowledged nothing does not seem to have them.
		e.history.Restart(replication.Position{ID: replication.NewID(), Offset: state.Offset + int64(min(e.appended, 1))})
		e.startFeed(replication.NewFeed(e.history.State().Offset))
		e.markPosition(e.history.State().Position)
	} else if feed := e.batch.feed; feed != nil {
		feed.Reselect()
		e.markSoon()
	}
	at := e.history.State()
	return e.history.Continue(at.ID, at.Offset)
}

// ErrMemoryOnly is the answer to whatever needs a file, on a server that writes none.
var ErrMemoryOnly = errors.New("this server keeps its data in memory only")

// NewScratch makes a file for data that waits for a replica, or for requests that wait. It needs no lock.
func (e *Engine) NewScratch() (spool.Scratch, error) {
	if e.scratch == nil {
		return nil, ErrMemoryOnly
	}
	return e.scratch()
}

func (e *Engine) hasDisk() bool {
	file, err := e.NewScratch()
	if err == nil {
		_ = file.Close() // it is empty
	}
	return !errors.Is(err, ErrMemoryOnly)
}
