package recovery

import (
	"slices"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/engine/replication/feed"
)

const (
	// leastPerRecord is about the fewest bytes of stream that a record stands for, and
	// mostPerByte about the most bytes of log that one of the stream does.
	leastPerRecord = 10
	mostPerByte    = 4
)

// resumeStream lets the replicas of a primary continue from where they are. It comes before the engine starts.
func (n *Node) resumeStream() {
	replication.Of(n.Engine).ResumeFeed(n.Seq, func(r *feed.Rebuilder, reach int64) {
		if err := n.rebuildBacklog(r, reach); err != nil {
			n.options.Logger.Warn("the backlog cannot be read from the log, so replicas that are behind need a full sync", "error", err)
		}
	})
}

// rebuildBacklog reads the log a second time, since the backlog may reach back past the snapshot.
func (n *Node) rebuildBacklog(r *feed.Rebuilder, reach int64) error {
	view := &View{Directory: n.Directory}
	defer view.Close()
	if _, err := view.openLog(func(all []aof.Segment) uint64 { return n.beforeBacklog(all, reach) }); err != nil {
		return err
	}
	return view.Log.Replay(func(commands []aof.Command) error {
		for i := range commands {
			r.Add(&commands[i])
		}
		return nil
	})
}

// beforeBacklog returns a record after which the log has enough to fill the backlog, or else all that it has.
func (n *Node) beforeBacklog(segments []aof.Segment, wanted int64) (after uint64) {
	var size int64
	for i, segment := range slices.Backward(segments) {
		after = segment.First - 1
		// The last segment is mostly room for more.
		if i < len(segments)-1 {
			size += segment.Size
		}
		if size/mostPerByte > wanted {
			break
		}
	}
	return max(after, n.Seq-min(n.Seq, uint64(wanted/leastPerRecord)))
}
