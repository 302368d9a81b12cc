package conn

import (
	"bytes"

	"github.com/cairn/cairn/engine/blocking"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
)

// Collect hands the output to the driver's side, and tells that how the session stands.
// The driver's goroutine calls it under the lock, when the section's records up to appended are with the log.
func (c *Conn) Collect(appended uint64) {
	state := c.session.State()
	if c.replica != nil {
		c.collectFeed()
	}
	// WATCH may have met a key of a busy script, whose record the log does not have.
	if c.awaitsAll || c.awaited > appended {
		c.awaited = appended
		c.awaitsAll = false
	}
	if c.queue.first == nil {
		c.forgetPile()
	}
	// While a script is busy, messages from its unfinished record stay behind.
	if !c.toWake || c.phase == killed {
		c.enqueueSealed()
	}
	c.publishOutput()
	c.checkLimits(state)
	if c.phase == killed || c.deaf.Load() {
		c.dropOutput()
	}
	c.lazies.forgetEnded()
	c.reportTraffic()

	c.appended = appended
	c.ended = c.IsEnding()
	c.wait = state.Wait
	if c.phase == killed {
		c.wait = blocking.None
	}
	c.parser.Unauthenticated = state.Unauthenticated
}

func (c *Conn) enqueueSealed() {
	c.seal()
	for c.sealed.first != nil {
		c.enqueue(c.sealed.pop())
	}
	c.sealedWeight = 0
}

func (c *Conn) checkLimits(state State) {
	if c.IsEnding() {
		c.chargeSession(0)
	} else {
		c.chargeSession(state.Bytes)
	}
	if c.input != nil {
		c.set.memory.NoteInput()
	}
	c.checkOutputLimit(state)
	c.set.checkClientsLimit()
	if c.hasPile() {
		c.notePile()
	}
}

func (c *Conn) reportTraffic() {
	c.bytesIn += c.unreportedIn
	c.bytesOut += c.unreportedOut
	c.set.stats.BytesIn += c.unreportedIn
	c.set.stats.BytesOut += c.unreportedOut
	c.unreportedIn = 0
	c.unreportedOut = 0
}

func (c *Conn) dropOutput() {
	c.queue.releaseAll()
	// The count includes the pieces that lazy replies had produced ahead.
	c.queue.bytes = 0
	c.sent = 0
	c.lazies.open = 0
	c.lazies.buffers = 0
	c.publishOutput()
	c.forgetPile()
}

func (c *Conn) enqueue(piece *chunk) {
	piece.seq = c.awaited
	piece.turn = c.turn
	c.pile.added += int64(len(piece.data))
	if piece.lazy != nil {
		c.lazies.list = append(c.lazies.list, piece.lazy)
		c.lazies.open++
	}
	last := c.queue.last
	switch {
	case last == nil || piece.lazy != nil:
		c.queue.push(piece)
		return
	case last.lazy == nil && len(last.data)+len(piece.data) <= resp.ChunkSize &&
		(last.seq == piece.seq || last.turn == piece.turn):
		// One write serves both, and neither waits noticeably longer for it.
		last.data = append(last.data, piece.data...)
		last.seq = piece.seq
		c.queue.bytes += int64(len(piece.data))
	case len(piece.data) < cap(piece.data)/4 || c.queue.bytes > ampleShare && len(piece.data) < cap(piece.data)/8*7:
		// The account counts lengths, so a pile must not hold much spare capacity.
		c.queue.push(&chunk{data: bytes.Clone(piece.data), seq: piece.seq, turn: piece.turn})
	default:
		c.queue.push(piece)
		return
	}
	piece.release()
}

func (c *Conn) outputLimit(state State) config.OutputLimit {
	settings := c.set.settings.Get()
	switch {
	case c.replica != nil:
		return replicaLimit(settings)
	case state.Subscriber:
		return settings.OutputLimits[config.PubSub]
	}
	return settings.OutputLimits[config.Normal]
}

func (c *Conn) checkOutputLimit(state State) {
	set := c.set
	limit := c.outputLimit(state)
	_, size := c.Buffered()
	if c.replica != nil {
		size = c.Behind()
	} else if state.Unauthenticated {
		limit.Hard = maxUnauthenticatedBytes
	}
	switch {
	case limit.Soft == 0 || size < limit.Soft:
		c.overSince = 0
	case c.overSince == 0:
		c.overSince = set.clock.Ms
	}
	overSoft := c.overSince != 0 && set.clock.Ms-c.overSince > limit.SoftSeconds*1000
	if c.phase != killed && (overSoft || limit.Hard > 0 && size >= limit.Hard) {
		c.overrun(&set.stats.OutputOverruns, "client-output-buffer-limit")
	}
}

// Output returns the next bytes to send, which hold until the next call of any
// of the driver's methods. If there are none because they would show a record
// after safe, it returns that record instead.
func (c *Conn) Output(safe uint64) (data []byte, awaited uint64) {
	if c.dropped.Load() {
		return nil, 0
	}
	for q := &c.queue; q.first != nil; {
		piece := q.first
		switch {
		case piece.seq > safe:
			return nil, q.last.seq
		case piece.lazy == nil:
			return piece.data[c.sent:], 0
		}
		switch lazy := piece.lazy; {
		case lazy.taken.first != nil:
			c.advanceLazyReply()
		case lazy.ended:
			q.pop().release()
		default:
			if _, took := c.takePiece(lazy); !took {
				return nil, 0
			}
		}
	}
	if c.tail != nil && !c.ended {
		data, awaited = c.tail.Peek(safe)
		// The feed may name a record that a running section has yet to give to the log. A wake-up follows that.
		awaited = min(awaited, c.appended)
		if awaited > safe || len(data) > 0 {
			return data, awaited
		}
	}
	return nil, 0
}

// advanceLazyReply follows a lazy reply's turn to be first in the queue, and puts its next piece before it.
func (c *Conn) advanceLazyReply() {
	first := c.queue.first
	produced := first.lazy.taken.pop()
	produced.next = first
	produced.isProduced = true
	c.queue.first = produced
	c.publishOutput()
}

// HasFollowing reports whether more may go out in one write with what Output has just returned.
func (c *Conn) HasFollowing() bool {
	first := c.queue.first
	return first != nil && first.isProduced && first.next.lazy.taken.first != nil
}

// Following yields those bytes.
func (c *Conn) Following(yield func([]byte) bool) {
	piece := c.queue.first.next.lazy.taken.first
	for piece != nil && yield(piece.data) {
		piece = piece.next
	}
}

// Sent says that the first n bytes of Output, and then of Following, have gone out.
func (c *Conn) Sent(n int) {
	if c.deaf.Load() {
		return
	}
	c.unreportedOut += int64(n)
	if !c.reads.Load() {
		c.reads.Store(true)
	}
	if c.pile.idleTicks.Load() != 0 {
		c.pile.idleTicks.Store(0)
	}
	if c.queue.first == nil {
		c.tail.Advance(n)
		return
	}
	c.sent += n
	for c.sent > len(c.queue.first.data) {
		c.sent -= len(c.queue.first.data)
		c.queue.pop().release()
		c.advanceLazyReply()
	}
	if c.sent < len(c.queue.first.data) {
		return
	}
	c.queue.pop().release()
	c.sent = 0
	c.publishOutput()
	if c.pile.blocks && c.queue.bytes <= leastShare {
		c.peer.Wake()
	}
}

// Unsent is about how many bytes wait to be sent.
func (c *Conn) Unsent() int64 { return c.queue.bytes }

// Done reports whether the driver should close the connection now.
func (c *Conn) Done() bool { return c.ended && c.queue.first == nil }
