package journal

import "github.com/cairn/cairn/aof"

// A mark is a record which says that all before it lead to a position in a feed. It ends the section
// that made those records, so one frame has both, and a crash keeps both or neither.

// marked is the position of the last mark, which is record seq. Its ID is empty if there is none.
type marked struct {
	aof.Position
	seq uint64
}

// MarkPosition adds the mark of a replica, or of a primary whose feed begins here.
func (j *Journal) MarkPosition(clockMs int64, at aof.Position) {
	j.batch.AddPosition(clockMs, at)
	j.NoteMark(at, j.Closed())
}

// MarkFeed adds the mark of a primary.
func (j *Journal) MarkFeed(clockMs int64, mark aof.FeedMark) {
	j.batch.AddFeedMark(clockMs, mark)
	j.NoteMark(mark.Position, j.Closed())
}

// AddBreak adds the record which says that a full sync, stored as a snapshot of that generation, has replaced the data.
func (j *Journal) AddBreak(clockMs int64, generation uint64) { j.batch.AddBreak(clockMs, generation) }

// NoteMark says that record seq is the mark of a position, as when it is replayed.
func (j *Journal) NoteMark(at aof.Position, seq uint64) { j.marked = marked{at, seq} }

// ForgetMark says that the data is no longer at the marked position.
func (j *Journal) ForgetMark() { j.marked = marked{} }

// LastMark returns the last marked position, and the record that marks it.
func (j *Journal) LastMark() (at aof.Position, seq uint64) { return j.marked.Position, j.marked.seq }

// EndsInMark reports whether the last closed record is the mark.
func (j *Journal) EndsInMark() bool { return j.marked.seq == j.Closed() }

// Position is the position that the log vouches for, or nil. Any record after a mark voids it.
func (j *Journal) Position() *aof.Position {
	if j.marked.ID == "" || !j.EndsInMark() || j.IsOpen() {
		return nil
	}
	return new(j.marked.Position)
}
