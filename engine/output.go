package engine

import (
	"bytes"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
)

// writer returns the client's writer, with a buffer.
func (client *Client) writer() *resp.Writer {
	if client.filling == nil {
		client.filling = newChunk()
		client.out.Buf = append(client.filling.data, client.out.Buf...)
	}
	return &client.out
}

func (client *Client) seal() {
	c := client.filling
	if c == nil {
		return
	}
	c.data = client.out.Buf
	client.filling = nil
	client.out.Buf = nil
	if len(c.data) == 0 {
		c.release()
	} else {
		client.sealed.push(c)
	}
}

// collect hands the output to the driver's side. The driver calls it under the lock, after endHold.
func (client *Client) collect() {
	e := client.engine
	if client.replica != nil {
		client.replica.collect()
	}
	if client.awaitsAll && !e.busy {
		client.awaited = e.appended
		client.awaitsAll = false
	}
	// WATCH may have met a key of a busy script, whose record the log does not have.
	client.awaited = min(client.awaited, e.appended)
	if client.queue.first == nil && client.charge.behindSince != 0 {
		client.forgetPile()
	}
	// While a script is busy, messages from its unfinished record stay behind.
	if !client.toWake || client.killed {
		client.seal()
		for client.sealed.first != nil {
			client.enqueue(client.sealed.pop())
		}
		client.sealedWeight = 0
	}
	client.publishOutput()
	client.chargeSession()
	if client.input != nil {
		e.noteInput()
	}
	client.checkOutputLimit()
	e.checkClientsLimit()
	if client.hasPile() {
		client.notePile()
	}
	if client.killed || client.deaf.Load() {
		client.dropOutput()
	}
	client.streams.forgetEnded()

	client.bytesIn = client.bytesIn + client.unreportedIn
	e.stats.BytesIn = e.stats.BytesIn + client.unreportedIn
	client.bytesOut = client.bytesOut + client.unreportedOut
	e.stats.BytesOut = e.stats.BytesOut + client.unreportedOut
	client.unreportedIn = 0
	client.unreportedOut = 0
	client.appended = e.appended
	client.waiting = client.wait != nil
	client.ended = client.ending
	client.throttled = client.waiting && client.wait.throttles
	client.parser.Stranger = client.Stranger
}

func (client *Client) dropOutput() {
	client.queue.releaseAll()
	// The count includes the pieces that streams had produced ahead.
	client.queue.bytes = 0
	client.sent = 0
	client.streams.open = 0
	client.streams.buffers = 0
	client.publishOutput()
	client.forgetPile()
}

func (client *Client) enqueue(c *chunk) {
	c.seq = client.awaited
	c.turn = client.turn
	client.pile.added += int64(len(c.data))
	if c.stream != nil {
		client.streams.list = append(client.streams.list, c.stream)
		client.streams.open++
	}
	last := client.queue.last
	switch {
	case last == nil || c.stream != nil:
		client.queue.push(c)
		return
	case last.stream == nil && len(last.data)+len(c.data) <= resp.ChunkSize &&
		(last.seq == c.seq || last.turn == c.turn):
		// One write serves both, and neither waits noticeably longer for it.
		last.data = append(last.data, c.data...)
		last.seq = c.seq
		client.queue.bytes += int64(len(c.data))
	case len(c.data) < cap(c.data)/4 || client.queue.bytes > ampleShare && len(c.data) < cap(c.data)/8*7:
		// The account counts lengths, so a pile must not hold much spare capacity.
		client.queue.push(&chunk{data: bytes.Clone(c.data), seq: c.seq, turn: c.turn})
	default:
		client.queue.push(c)
		return
	}
	c.release()
}

func (client *Client) class() int {
	if client.IsSubscriber() {
		return config.PubSub
	}
	return config.Normal
}

func (client *Client) checkOutputLimit() {
	e := client.engine
	limit := e.settings.OutputLimits[client.class()]
	if client.Stranger {
		limit.Hard = maxStrangerBytes
	}
	_, size := client.Buffered()
	if r := client.replica; r != nil {
		limit, size = r.outputLimit(), r.Behind()
	}
	switch {
	case limit.Soft == 0 || size < limit.Soft:
		client.overSince = 0
	case client.overSince == 0:
		client.overSince = e.now
	}
	overSoft := client.overSince != 0 && e.now-client.overSince > limit.SoftSeconds*1000
	if !client.killed && (overSoft || limit.Hard > 0 && size >= limit.Hard) {
		client.overrun(&e.stats.OutputOverruns, "client-output-buffer-limit")
	}
}

// Output returns the next bytes to send, which hold until the next call of any
// of the driver's methods. If there are none because they would show a record
// after safe, it returns that record instead.
func (client *Client) Output(safe uint64) (data []byte, awaited uint64) {
	for q := &client.queue; q.first != nil; {
		c := q.first
		switch {
		case c.seq > safe:
			return nil, q.last.seq
		case c.stream == nil:
			return c.data[client.sent:], 0
		}
		switch s := c.stream; {
		case s.taken.first != nil:
			piece := s.taken.pop()
			piece.next, q.first = c, piece
			client.publishOutput()
		case s.ended:
			q.pop().release()
		default:
			if _, took := client.takePiece(s); !took {
				return nil, 0
			}
		}
	}
	if client.tail != nil && !client.ended {
		data, awaited = client.tail.Peek(safe)
		// The stream may name a record that a running hold of the lock has yet to give to the log. A wake-up follows that.
		awaited = min(awaited, client.appended)
		if awaited > safe || len(data) > 0 {
			return data, awaited
		}
	}
	return nil, 0
}

// Sent says that the first n bytes of Output have gone out.
func (client *Client) Sent(n int) {
	if client.deaf.Load() {
		return
	}
	client.unreportedOut += int64(n)
	if !client.reads.Load() {
		client.reads.Store(true)
	}
	if client.pile.idleTicks.Load() != 0 {
		client.pile.idleTicks.Store(0)
	}
	if client.queue.first == nil {
		client.tail.Advance(n)
		return
	}
	client.sent += n
	if client.sent < len(client.queue.first.data) {
		return
	}
	client.queue.pop().release()
	client.sent = 0
	client.publishOutput()
	if client.pile.held && client.queue.bytes <= leastShare {
		client.peer.Wake()
	}
}

// Unsent is about how many bytes wait to be sent.
func (client *Client) Unsent() int64 { return client.queue.bytes }

// Done reports whether the driver should close the connection now.
func (client *Client) Done() bool { return client.ended && client.queue.first == nil }
