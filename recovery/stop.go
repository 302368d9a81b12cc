package recovery

import "github.com/cairn/cairn/engine"

// PrepareToStop does what a loaded node owes before Close: its last save, and
// the wait for its replicas. It reports false if the node must go on instead.
func (n *Node) PrepareToStop(request engine.Shutdown) bool {
	n.options.Logger.Info("stopping")
	if request.Save && n.Snapshots.Take() != nil && !request.Force {
		request.Refuse()
		return false
	}
	if !request.Now {
		n.Engine.Drain()
	}
	return true
}
