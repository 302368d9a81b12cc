package engine

import (
	"bytes"
	"runtime"
	"sync"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
)

const (
	// Pooled buffers may be large, so less than smallChunk is not kept in one for long.
	smallChunk      = 4 << 10
	maxPooledBuffer = 4 << 20
)

// chunk is a buffer: of input, or of output that may go out once record seq
// is safe. In a queue of output it can stand for a stream instead.
type chunk struct {
	data   []byte
	seq    uint64
	stream *stream
	turn   uint32
	pooled bool
	next   *chunk
}

var chunkPool = sync.Pool{New: func() any { return &chunk{data: make([]byte, 0, smallChunk), pooled: true} }}

func newChunk(pooled bool) *chunk {
	if !pooled {
		return new(chunk)
	}
	return chunkPool.Get().(*chunk) //nolint:forcetypeassert // the pool holds nothing else
}

func (c *chunk) release() {
	if c.stream != nil {
		c.stream.stop()
	}
	if c.pooled && cap(c.data) <= maxPooledBuffer {
		*c = chunk{data: c.data[:0], pooled: true}
		chunkPool.Put(c)
	}
}

// chunks is a queue.
type chunks struct {
	first, last *chunk
	bytes       int64
}

func (q *chunks) push(c *chunk) {
	if q.first == nil {
		q.first = c
	} else {
		q.last.next = c
	}
	q.last = c
	q.bytes += int64(len(c.data))
}

func (q *chunks) pop() *chunk {
	c := q.first
	if q.first, c.next = c.next, nil; q.first == nil {
		q.last = nil
	}
	q.bytes -= int64(len(c.data))
	return c
}

func (q *chunks) releaseAll() {
	for q.first != nil {
		q.pop().release()
	}
}

// writer returns the client's writer, with a buffer.
func (client *Client) writer() *resp.Writer {
	if client.filling == nil {
		client.filling = newChunk(true)
		client.out.Buf = append(client.filling.data, client.out.Buf...)
	}
	return &client.out
}

func (client *Client) seal() {
	c := client.filling
	if c == nil {
		return
	}
	c.data, client.filling, client.out.Buf = client.out.Buf, nil, nil
	if len(c.data) == 0 {
		c.release()
	} else {
		client.sealed.push(c)
	}
}

func (client *Client) addStream(s *stream) {
	client.seal()
	client.sealed.push(&chunk{stream: s})
	client.writer()
}

// collect hands the output to the driver's side. The driver calls it under the lock, after endHold.
func (client *Client) collect() {
	e := client.engine
	if client.replica != nil {
		client.replica.collect()
	}
	if client.awaitsAll && !e.busy {
		client.awaited, client.awaitsAll = e.appended, false
	}
	// WATCH may have met a key of a busy script, whose record the log does not have.
	client.awaited = min(client.awaited, e.appended)
	// While a script is busy, messages from its unfinished record stay behind.
	if !client.toWake || client.killed {
		for client.seal(); client.sealed.first != nil; {
			client.enqueue(client.sealed.pop())
		}
	}
	client.outputSize.Store(client.queue.bytes)
	client.checkOutputLimit()
	if e.settings.MaxClientMemory != (config.Share{}) {
		client.checkSharedLimit()
	}
	if client.killed {
		client.queue.releaseAll()
		client.sent = 0
	}

	client.bytesIn, e.stats.BytesIn = client.bytesIn+client.unreportedIn, e.stats.BytesIn+client.unreportedIn
	client.bytesOut, e.stats.BytesOut = client.bytesOut+client.unreportedOut, e.stats.BytesOut+client.unreportedOut
	client.unreportedIn, client.unreportedOut = 0, 0
	client.appended = e.appended
	client.waiting, client.ended = client.wait != nil, client.ending
	client.throttled = client.waiting && client.wait.throttles
	client.parser.Stranger = client.Stranger
}

func (client *Client) enqueue(c *chunk) {
	c.seq, c.turn = client.awaited, client.turn
	last := client.queue.last
	switch {
	case last == nil || c.stream != nil:
		client.queue.push(c)
		return
	case last.stream == nil && len(last.data)+len(c.data) <= resp.ChunkSize &&
		(last.seq == c.seq || last.turn == c.turn):
		// One write serves both, and neither waits noticeably longer for it.
		last.data, last.seq = append(last.data, c.data...), c.seq
		client.queue.bytes += int64(len(c.data))
	case len(c.data) < cap(c.data)/4:
		client.queue.push(&chunk{data: bytes.Clone(c.data), seq: c.seq, turn: c.turn})
	default:
		client.queue.push(c)
		return
	}
	c.release()
}

func (client *Client) checkOutputLimit() {
	e, class := client.engine, config.Normal
	if client.IsSubscriber() {
		class = config.PubSub
	}
	limit := e.settings.OutputLimits[class]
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
		c.stream.start(client.peer.Wake)
		select {
		case piece, open := <-c.stream.pieces:
			if !open {
				q.pop().release()
				continue
			}
			piece.next, q.first = c, piece
			q.bytes += int64(len(piece.data))
		default:
			return nil, 0
		}
	}
	if client.tail != nil && !client.ended {
		data, awaited = client.tail.Peek(safe)
		// The stream may name a record that a running hold of the lock has yet to give to the log. A wake-up follows that.
		if awaited = min(awaited, client.appended); awaited > safe || len(data) > 0 {
			return data, awaited
		}
	}
	return nil, 0
}

// Sent says that the first n bytes of Output have gone out.
func (client *Client) Sent(n int) {
	if client.unreportedOut += int64(n); !client.reads.Load() {
		client.reads.Store(true)
	}
	if client.queue.first == nil {
		client.tail.Advance(n)
	} else if client.sent += n; client.sent == len(client.queue.first.data) {
		client.queue.pop().release()
		client.sent = 0
		client.outputSize.Store(client.queue.bytes)
	}
}

// Unsent is about how many bytes wait to be sent.
func (client *Client) Unsent() int64 { return client.queue.bytes }

// Done reports whether the driver should close the connection now.
func (client *Client) Done() bool { return client.ended && client.queue.first == nil }

// stream is a part of a reply that is produced on a goroutine of its own, as it is read.
type stream struct {
	produce func(*resp.Writer)
	resp3   bool
	pieces  chan *chunk
	stopped chan struct{}
}

func newStream(produce func(*resp.Writer), resp3 bool) *stream {
	return &stream{produce: produce, resp3: resp3}
}

// start begins producing, unless it has begun. wake follows each piece, and the end.
func (s *stream) start(wake func()) {
	if s.pieces != nil {
		return
	}
	s.pieces, s.stopped = make(chan *chunk, 2), make(chan struct{})
	go func() {
		defer wake()
		defer close(s.pieces)
		piece := newChunk(true)
		flush := func(data []byte) []byte {
			piece.data = data
			select {
			case s.pieces <- piece:
				wake()
			case <-s.stopped:
				runtime.Goexit()
			}
			piece = newChunk(true)
			return piece.data
		}
		w := resp.Writer{Buf: piece.data, RESP3: s.resp3, Flush: flush}
		if s.produce(&w); len(w.Buf) > 0 {
			flush(w.Buf)
		}
		piece.release()
	}()
}

func (s *stream) stop() {
	if s.pieces != nil {
		close(s.stopped)
	}
}
