package engine

import (
	"runtime"

	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/resp"
)

// pieceMemory is about what the buffer of one piece takes.
const pieceMemory = resp.ChunkSize * 3 / 2

// stream is a part of a reply that is produced on a goroutine of its own, as it is read.
type stream struct {
	produce func(*resp.Writer)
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

func newStream(produce func(*resp.Writer), resp3 bool) *stream {
	return &stream{produce: produce, resp3: resp3, ahead: 2}
}

// streams are those in a client's queue. Only its driver changes them.
type streams struct {
	// list has those that still hold pins, oldest first. It changes only under the engine lock.
	list []*stream
	// open counts those that have not ended.
	open int64
	// buffers is the memory of the pieces that the driver has yet to receive.
	buffers int64
}

// forgetEnded lets go of the pins of the streams that have ended. It needs the engine lock.
func (all *streams) forgetEnded() {
	for len(all.list) > 0 && all.list[0].ended {
		for _, pin := range all.list[0].pins {
			pin.Release()
		}
		all.list[0].pins = nil
		all.list[0] = nil
		all.list = all.list[1:]
	}
}

func (client *Client) addStream(s *stream) {
	client.sealedWeight += int64(len(client.out.Buf)) + streamWeight
	client.seal()
	client.sealed.push(&chunk{stream: s})
	client.writer()
}

// takePiece receives the stream's next piece, or its end, if that is ready. A wake-up follows otherwise.
func (client *Client) takePiece(s *stream) (size int64, took bool) {
	if s.pieces == nil {
		if client.engine.pileShare() == leastShare {
			s.ahead = 1
		}
		s.start(client.peer.Wake)
		client.streams.buffers += s.buffers()
	}
	select {
	case piece, open := <-s.pieces:
		if !open {
			client.endStream(s)
			return 0, true
		}
		size = int64(len(piece.data))
		s.taken.push(piece)
		client.queue.bytes += size
		return size, true
	default:
		return 0, false
	}
}

func (client *Client) endStream(s *stream) {
	s.ended = true
	s.produce = nil
	client.streams.open--
	client.streams.buffers -= s.buffers()
	client.publishOutput()
	// The pins can go only under the lock, and requests may have waited for this.
	client.peer.Wake()
}

// buffers is the memory of the pieces that a stream makes ahead of the driver.
func (s *stream) buffers() int64 { return int64(s.ahead+1) * pieceMemory }

// start begins producing. wake follows each piece, and the end.
func (s *stream) start(wake func()) {
	s.pieces = make(chan *chunk, s.ahead)
	s.stopped = make(chan struct{})
	go func(produce func(*resp.Writer)) {
		defer wake()
		defer close(s.pieces)
		piece := newChunk()
		flush := func(data []byte) []byte {
			piece.data = data
			select {
			case s.pieces <- piece:
				wake()
			case <-s.stopped:
				runtime.Goexit()
			}
			piece = newChunk()
			return piece.data
		}
		w := resp.Writer{Buf: piece.data, RESP3: s.resp3, Flush: flush}
		produce(&w)
		if len(w.Buf) > 0 {
			flush(w.Buf)
		}
		piece.release()
	}(s.produce)
}

func (s *stream) stop() {
	s.ended = true
	s.taken.releaseAll()
	if s.pieces != nil {
		close(s.stopped)
	}
}
