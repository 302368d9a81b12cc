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
	n.stop(func() {
		var err error
		if n.life.Err() == nil {
			err = n.parts.PrepareToClose()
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
func (n *Node) stop(attempt func()) {
	n.closing.Lock()
	defer n.closing.Unlock()
	if !n.isDone() {
		attempt()
	}
}

// supervise closes the node when a client asks for that, or the log is lost.
func (n *Node) supervise() {
	for !n.isDone() {
		select {
		case request := <-n.parts.Engine.ShutdownRequested():
			n.stop(func() { n.shutDown(request) })
		case <-n.life.Done():
			n.stop(func() { n.release(nil, arena.TrimAll) })
		}
	}
}

func (n *Node) shutDown(request engine.Shutdown) {
	if n.parts.PrepareToStop(request) {
		n.release(nil, arena.TrimAll)
	}
}

// loseLog may be called under the engine lock, so it leaves the closing to the supervisor.
func (n *Node) loseLog(err error) {
	n.parts.Engine.Logger().Error("the log is lost; closing the node", "error", err)
	n.end(fmt.Errorf("%w: %w: %w", ErrClosed, ErrLogLost, err))
}

// disconnect ends all serving. The engine stops first, so that nothing is acknowledged from here on.
func (n *Node) disconnect() {
	n.parts.Engine.Stop()
	n.server.Close()
}

// release frees all that the node has. earlier is a failure on the way here, and trim sees to the arenas' free pages.
//
// The order matters. A client's goroutine may be waiting for the log, so the files close before
// the clients are awaited. A client may still add a key, so the keys are freed after that.
func (n *Node) release(earlier error, trim func()) {
	n.end(ErrClosed)
	n.disconnect()
	n.idle.close()
	err := errors.Join(earlier, n.stopHTTP(), n.parts.CloseFiles())
	n.server.Wait()
	n.ticker.Wait()
	n.parts.Engine.Close()
	trim()
	n.failure = err
	if cause := context.Cause(n.life); errors.Is(cause, ErrLogLost) {
		n.failure = cause
	}
	close(n.done)
}
