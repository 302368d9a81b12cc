package recovery

import "github.com/cairn/cairn/engine"

// PrepareToStop does what a loaded node owes before Close: its last save, and
// the wait for its replicas. It reports false if the node must go on instead.
func (n *Node) PrepareToStop(request engine.Shutdown) bool {
	n.options.Logger.Info("stopping")
	if !n.saveLast(request) && !request.Force {
		request.Refuse()
		return false
	}
	if !request.Now {
		n.Engine.Drain()
	}
	return true
}

// saveLast reports whether the node may stop. The log has every write, so a save that nobody asked
// for is in the way only if it had to replace a damaged snapshot: memory is then the one sound copy.
func (n *Node) saveLast(request engine.Shutdown) (mayStop bool) {
	if request.NoSave || !request.Save && !n.Snapshots.OwesSave() {
		return true
	}
	resume, quiet := n.Engine.Quiesce()
	if !quiet {
		n.options.Logger.Warn("there is no last save, because a script is busy")
		return !request.Save
	}
	sound, err := n.Snapshots.TakeLast()
	if err == nil || request.Force || sound && !request.Save {
		return true
	}
	n.options.Logger.Error("the server goes on, because its last save has failed; SHUTDOWN FORCE stops it all the same", "error", err)
	resume()
	return false
}
