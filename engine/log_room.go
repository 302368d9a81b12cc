package engine

import (
	"errors"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/spec"
)

// A write is applied before it is logged, and whatever might show it then waits for the log. So a
// write for which the disk has no room must be refused beforehand, or nearly everyone would wait with it.

// smallDeletion is the most that a deletion may take of the log's reserve without asking.
const smallDeletion = 16 << 10

// logRoom is what the log has promised for this hold of the lock.
type logRoom struct {
	bytes int64
	// awaitedBy is the request that has just been admitted, if it must wait for the log's answer.
	awaitedBy *request
}

// mayOutgrowLog is the quick check, for which an upper bound of a record's size will do.
func (e *Engine) mayOutgrowLog(bytes int) bool {
	return int64(len(e.batch.Bytes())+bytes) > e.logRoom.bytes && e.log != nil
}

func (e *Engine) reserveLog(bytes int, canWait bool) error {
	if !e.mayOutgrowLog(bytes) {
		return nil
	}
	needed := int64(len(e.batch.Bytes()) + bytes)
	err := e.log.Reserve(needed, canWait)
	if errors.Is(err, aof.ErrNotYet) && !canWait {
		err = nil // The disk is stalled, so the write waits for it either way.
	}
	if err == nil {
		e.logRoom.bytes = max(needed, e.log.Room())
	}
	return err
}

// admitToLog refuses a write that cannot be logged, or has holdBack make it wait.
func (e *Engine) admitToLog(client *Client, req *request, flags spec.Flag) error {
	size := loggedSize(req.args)
	switch t := &client.transaction; {
	case t.open && !req.cmd.Is(spec.Immediate), req.cmd.Is(spec.PubSub), req.cmd.Is(spec.Shrinks) && size <= smallDeletion:
		return nil
	case t.open:
		size += t.bytes
	}
	err := e.reserveLog(size, !client.inputEnded)
	switch {
	case errors.Is(err, aof.ErrNotYet):
		e.logRoom.awaitedBy = req
	case err != nil && flags&spec.Write != 0: // A script is refused only when it does write.
		return misconfigured(err)
	}
	return nil
}

// shortage is the log's last refusal of a primary's writes.
type shortage struct {
	err error
	at  time.Duration // of the engine's uptime
}

// hasLogRoom is for a primary's writes, which are never refused but tried again.
func (l *Link) hasLogRoom(bytes int) bool {
	err := l.engine.reserveLog(bytes, true)
	if err != nil && !errors.Is(err, aof.ErrNotYet) {
		l.shortage.Store(&shortage{err, l.engine.uptime()})
	}
	return err == nil
}

// lacksRoom is why the replica stands still before a write that does not fit, though smaller ones would. It needs no lock.
func (l *Link) lacksRoom() error {
	if s := l.shortage.Load(); s != nil && l.engine.uptime()-s.at < hesitation {
		return s.err
	}
	return nil
}

// ReserveLog refuses a write that the log has no room for. It is for one that no client has sent as it is, and comes before its first change.
func (c *Call) ReserveLog(args [][]byte) error { return c.ReserveLogBytes(loggedSize(args)) }

// ReserveLogBytes is ReserveLog for a command whose effect takes about so many bytes in the log, far more than its arguments do.
func (c *Call) ReserveLogBytes(bytes int) error {
	if c.Client.replays || bytes <= smallDeletion && len(c.engine.batch.Bytes()) <= smallDeletion {
		return nil
	}
	if err := c.engine.reserveLog(bytes, false); err != nil {
		return misconfigured(err)
	}
	return nil
}

func loggedSize(args [][]byte) (size int) {
	const lengthBytes = 4
	for _, arg := range args {
		size += lengthBytes + len(arg)
	}
	return size
}
