package cluster

import (
	"context"
	"encoding/binary"
	"net"
	"time"

	"github.com/cairn/cairn/aof/bell"
	"github.com/cairn/cairn/engine/cluster/ledger"
	"github.com/cairn/cairn/engine/replication/feed"
)

const maxFrame = 256 << 10

// frameWriter gathers data into frames, for one goroutine at a time.
type frameWriter struct {
	socket net.Conn
	ledger *ledger.Ledger
	frame  []byte
	// told is the committed offset of the last frame.
	told int64
}

func newFrameWriter(socket net.Conn, ledger *ledger.Ledger) *frameWriter {
	return &frameWriter{socket: socket, ledger: ledger, frame: make([]byte, frameHeader, maxFrame)}
}

// add takes as much as fits.
func (w *frameWriter) add(data []byte) (taken int) {
	taken = min(len(data), maxFrame-len(w.frame))
	w.frame = append(w.frame, data[:taken]...)
	return taken
}

func (w *frameWriter) isFull() bool { return len(w.frame) == maxFrame }

func (w *frameWriter) flush() error {
	w.told = w.ledger.Committed()
	binary.LittleEndian.PutUint32(w.frame, uint32(len(w.frame)-frameHeader))
	binary.LittleEndian.PutUint64(w.frame[4:], uint64(w.told))
	_, err := w.socket.Write(w.frame)
	w.frame = w.frame[:frameHeader]
	return err
}

// pump sends the backlog whenever the ledger prompts it, and a frame in each beat in any case.
func (w *frameWriter) pump(ctx context.Context, tail *feed.Reader, beat time.Duration) {
	prompted := bell.New()
	defer w.ledger.Subscribe(prompted)()
	ticker := time.NewTicker(beat)
	defer ticker.Stop()
	for isDue := true; w.send(tail, isDue) == nil; {
		select {
		case <-prompted:
			isDue = false
		case <-ticker.C:
			isDue = true
		case <-ctx.Done():
			return
		}
	}
}

// send sends all that the reader has. If that is nothing, it sends a frame only if one is due or there is news.
func (w *frameWriter) send(tail *feed.Reader, isDue bool) error {
	for {
		data, _ := tail.Peek(0)
		if len(data) == 0 {
			break
		}
		tail.Advance(w.add(data))
		if w.isFull() {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	if len(w.frame) == frameHeader && !isDue && w.told == w.ledger.Committed() {
		return nil
	}
	return w.flush()
}
