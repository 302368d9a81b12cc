package node

import (
	"context"
	"errors"
	"fmt"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/arena"
)

// Close stops the node as SHUTDOWN does, and drops its clients. It waits for replicas to catch up, for
// shutdown-timeout at most. If it returns nil, every acknowledged write is synced, whatever appendfsync says.
//
// It may be called again, and on a node that has closed itself. The result is always the same.
func (n *Node) Close() error {
	n.stop(func(m *machine) {
		var err error
		if n.life.Err() == nil {
			err = m.parts.PrepareToClose()
		}
		n.release(err, arena.TrimAll)
	})
	n.supervisor.Wait()
	return n.failure
}

// Done is closed once the node is closed and its directory can be opened again.
func (n *Node) Done() <-chan struct{} { return n.done }

// Err is nil until Done is closed. Then it matches [ErrClosed], and also [ErrLogLost] if that was the reason.
func (n *Node) Err() error {
	if !n.isDone() {
		return nil
	}
	return context.Cause(n.life)
}

func (n *Node) isDone() bool {
	select {
	case <-n.done:
		return true
	default:
		return false
	}
}

// stop runs one attempt to stop at a time, and none on a node that is closed.
func (n *Node) stop(attempt func(*machine)) {
	n.closing.Lock()
	defer n.closing.Unlock()
	if m := n.machine.Load(); m != nil {
		attempt(m)
	}
}

// supervise closes the node when a client asks for that, or the log is lost.
func (n *Node) supervise(requests <-chan engine.Shutdown) {
	for !n.isDone() {
		select {
		case request := <-requests:
			n.stop(func(m *machine) {
				if m.parts.PrepareToStop(request) {
					n.release(nil, arena.TrimAll)
				}
			})
		case <-n.life.Done():
			n.halt(arena.TrimAll)
		}
	}
}

// loseLog may be called under the engine lock, so it leaves the closing to the supervisor.
func (n *Node) loseLog(err error) {
	if m, closed := n.running(); closed == nil {
		m.parts.Engine.Logger().Error("the log is lost; closing the node", "error", err)
	}
	n.end(fmt.Errorf("%w: %w: %w", ErrClosed, ErrLogLost, err))
}

// halt closes the node without the last save and the wait for replicas.
func (n *Node) halt(trim func()) {
	n.stop(func(*machine) { n.release(nil, trim) })
}

// release frees all that the node has. earlier is a failure on the way here, and trim sees to the arenas' free pages.
func (n *Node) release(earlier error, trim func()) {
	n.end(ErrClosed)
	m := n.machine.Swap(nil)
	n.failure = errors.Join(earlier, m.dismantle())
	trim()
	if cause := context.Cause(n.life); errors.Is(cause, ErrLogLost) {
		n.failure = cause
	}
	close(n.done)
}
