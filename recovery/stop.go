package recovery

import (
	"errors"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/replication"
)

// PrepareToStop does what a loaded node owes before Close: its last save, and
// the wait for its replicas. It reports false if the node must go on instead.
func (n *Node) PrepareToStop(request engine.Shutdown) bool {
	n.options.Logger.Info("stopping")
	if err := n.saveLast(request); err != nil {
		n.options.Logger.Error("the server goes on, because its last save has failed; SHUTDOWN FORCE stops it all the same", "error", err)
		request.Refuse()
		return false
	}
	if !request.Now {
		n.handOver()
	}
	return true
}

// PrepareToClose is PrepareToStop for a node that stops even if its last save fails.
func (n *Node) PrepareToClose() error {
	defer n.handOver()
	return n.saveLast(engine.Shutdown{})
}

// handOver waits for replicas to have every write, and lets the node's group go on without it.
func (n *Node) handOver() {
	replication.Of(n.Engine).Drain()
	if n.Member != nil {
		n.Member.Retire()
	}
}

// saveLast fails if the node must not stop. The log has every write, so a save that nobody asked for is in
// the way only if it had to replace a damaged snapshot: memory is then the one sound copy.
func (n *Node) saveLast(request engine.Shutdown) (err error) {
	// A replica whose data has left memory for a full sync has nothing to save.
	if request.NoSave || n.Engine.Loading() {
		return nil
	}
	s, release := n.pinSnapshots()
	defer release()
	if !request.Save && (s == nil || !s.OwesSave()) {
		return nil
	}
	resume, quiet := replication.Of(n.Engine).Quiesce()
	sound := true
	switch {
	case !quiet:
		err = errors.New("a script is busy")
	case s == nil:
		err = n.volatile.Save()
	default:
		sound, err = s.TakeLast()
	}
	switch {
	case err == nil:
	case request.Force || sound && !request.Save:
		n.options.Logger.Warn("stopping without a last save", "error", err)
	default:
		resume()
		return err
	}
	return nil
}
