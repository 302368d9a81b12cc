package primary

import (
	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/replication/feed"
)

// baseline is where a full sync starts: the data at one instant, and the feed after it.
type baseline struct {
	aof.Position
	// seq is the last record that the data includes. None of it may be sent before that is safe.
	seq uint64
	// cut is nil if no keys are to be sent. Otherwise it must be closed, as not published.
	cut *engine.Cut
	// expiring counts, for each database, the keys that have a deadline.
	expiring          []int64
	hasFieldDeadlines bool
	libraries         [][]byte
	// bytes is the memory that the data takes.
	bytes int64
	// feed is nil if the replica wants only the file. Otherwise it must be closed, or given to tail.
	feed *feed.Reader
}

// takeBaseline waits for the running cut, if there is one, and takes the lock. It returns nil if the replica has left.
func (r *Replica) takeBaseline() *baseline {
	e := r.side.engine
	if !e.ClaimCut(r.gone) {
		return nil
	}
	e.Lock()
	defer e.Unlock()
	if r.hasLeft() {
		e.ReleaseCut()
		return nil
	}
	r.State = GetsFile
	space := e.Space()
	b := &baseline{seq: e.Journal.Appended(), bytes: space.Bytes()}
	if !r.OnlyFile {
		b.feed = r.admit(r.side.openFeed())
		r.Client.Trail(b.feed)
	}
	b.Position = r.side.backlog.State().Position
	if !r.NoLibraries {
		b.libraries = e.Libraries()
	}
	if r.NoKeys || space.Usage().Keys == 0 {
		e.ReleaseCut()
		return b
	}
	for db := range e.Config().Databases {
		table := space.Table(db)
		expiring, _ := table.Deadlines()
		b.expiring = append(b.expiring, expiring)
		b.hasFieldDeadlines = b.hasFieldDeadlines || table.WithExpiringParts() > 0
	}
	b.cut = e.BeginCut(true)
	return b
}
