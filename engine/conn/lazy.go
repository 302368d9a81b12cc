package conn

import (
	"runtime"
	"slices"
	"sync"

	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/resp"
)

// pieceMemory is about what the buffer of one piece takes.
const pieceMemory = resp.ChunkSize * 3 / 2

// lazyReply is a part of a reply that is produced on a goroutine of its own, as it is read.
// Or else its bytes exist already, in spans, and count as output only when their turn comes.
type lazyReply struct {
	produce func(*resp.Writer)
	spans   [][]byte
	resp3   bool
	// ahead is how many finished pieces may wait for the driver.
	ahead int
	// pins are the values that produce has clones of. The engine lock guards them.
	pins []keyspace.Pin

	pieces  chan *chunk
	stopped chan struct{}
	// taken are the pieces that the driver has received and not begun to send.
	taken chunks
	// ended says that the driver has received the last piece.
	ended bool
}

func newLazyReply(produce func(*resp.Writer), resp3 bool) *lazyReply {
	return &lazyReply{produce: produce, resp3: resp3, ahead: 2}
}

// lazyReplies are those in a client's queue. Only its driver changes them.
type lazyReplies struct {
	// list has those that still hold pins, oldest first. It changes only under the engine lock.
	list []*lazyReply
	// open counts those that have not ended.
	open int64
	// buffers is the memory of the pieces that the driver has yet to receive.
	buffers int64
}

// forgetEnded lets go of the pins of the lazy replies that have ended. It needs the engine lock.
func (all *lazyReplies) forgetEnded() {
	for len(all.list) > 0 && all.list[0].ended {
		for _, pin := range all.list[0].pins {
			pin.Release()
		}
		all.list[0].pins = nil
		all.list[0] = nil
		all.list = all.list[1:]
	}
}

// ReplyLazily has produce write the next part of the output, on a goroutine of its own and only as fast as
// the client reads. The pins are those of the values that produce has clones of.
func (c *Conn) ReplyLazily(produce func(*resp.Writer), pins []keyspace.Pin) {
	c.addLazyReply(newLazyReply(produce, c.RESP3()), pins)
}

// ReplyWithSpans is ReplyLazily for bytes that never change, which go out from where they are. No span is empty.
func (c *Conn) ReplyWithSpans(spans [][]byte, pins []keyspace.Pin) {
	c.addLazyReply(&lazyReply{spans: spans}, pins)
}

func (c *Conn) addLazyReply(lazy *lazyReply, pins []keyspace.Pin) {
	lazy.pins = pins
	c.sealedWeight += int64(len(c.out.Buf)) + lazyWeight
	c.seal()
	c.sealed.push(&chunk{lazy: lazy})
	c.Writer()
}

// takePiece receives the lazy reply's next piece, or its end, if that is ready. A wake-up follows otherwise.
func (c *Conn) takePiece(lazy *lazyReply) (size int64, took bool) {
	if lazy.produce == nil {
		return c.takeSpans(lazy), true
	}
	if lazy.pieces == nil {
		if c.set.pileShare() == leastShare {
			lazy.ahead = 1
		}
		lazy.start(&c.set.Workers, c.peer.Wake)
		c.lazies.buffers += lazy.buffers()
	}
	select {
	case piece, open := <-lazy.pieces:
		if !open {
			c.lazies.buffers -= lazy.buffers()
			c.endLazyReply(lazy)
			return 0, true
		}
		return c.keepPiece(lazy, piece), true
	default:
		return 0, false
	}
}

// takeSpans takes about as many as a client's pile may have, so that one write can send them.
func (c *Conn) takeSpans(lazy *lazyReply) (size int64) {
	for len(lazy.spans) > 0 && size < c.set.pileShare() {
		size += c.keepPiece(lazy, &chunk{data: lazy.spans[0]})
		lazy.spans[0] = nil
		lazy.spans = lazy.spans[1:]
	}
	if len(lazy.spans) == 0 {
		c.endLazyReply(lazy)
	}
	return size
}

func (c *Conn) keepPiece(lazy *lazyReply, piece *chunk) (size int64) {
	size = int64(len(piece.data))
	lazy.taken.push(piece)
	c.queue.bytes += size
	return size
}

func (c *Conn) endLazyReply(lazy *lazyReply) {
	lazy.ended = true
	lazy.produce = nil
	c.lazies.open--
	c.publishOutput()
	// The pins can go only under the lock, and requests may have waited for this.
	c.peer.Wake()
}

// buffers is the memory of the pieces that a lazy reply makes ahead of the driver.
func (lazy *lazyReply) buffers() int64 { return int64(lazy.ahead+1) * pieceMemory }

// start begins producing. wake follows each piece, and the end.
func (lazy *lazyReply) start(group *sync.WaitGroup, wake func()) {
	lazy.pieces = make(chan *chunk, lazy.ahead)
	lazy.stopped = make(chan struct{})
	produce := lazy.produce
	group.Go(func() {
		defer wake()
		defer close(lazy.pieces)
		piece := newChunk()
		flush := func(data []byte) []byte {
			piece.data = data
			select {
			case lazy.pieces <- piece:
				wake()
			case <-lazy.stopped:
				runtime.Goexit()
			}
			piece = newChunk()
			return piece.data
		}
		w := resp.Writer{Buf: piece.data, RESP3: lazy.resp3, Flush: flush}
		produce(&w)
		if len(w.Buf) > 0 {
			flush(w.Buf)
		}
		piece.release()
	})
}

func (lazy *lazyReply) stop() {
	lazy.ended = true
	lazy.taken.releaseAll()
	if lazy.pieces != nil {
		close(lazy.stopped)
	}
}

// AppendLazyReply produces a lazy reply whole, into w, and reports false if that would then exceed limit bytes.
// It joins the pieces only at the end, so that a reply that is too long takes no more than the limit.
func AppendLazyReply(w *resp.Writer, produce func(*resp.Writer), limit int64) bool {
	source := newLazyReply(produce, w.RESP3)
	defer source.stop()
	source.start(new(sync.WaitGroup), func() {})
	var gathered chunks
	defer gathered.releaseAll()
	for piece := range source.pieces {
		gathered.push(piece)
		if gathered.bytes > limit-int64(len(w.Buf)) {
			return false
		}
	}
	w.Buf = slices.Grow(w.Buf, int(gathered.bytes))
	for piece := gathered.first; piece != nil; piece = piece.next {
		w.Buf = append(w.Buf, piece.data...)
	}
	return true
}
