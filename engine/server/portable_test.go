package server

import (
	"io"
	"net"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cairn/cairn/engine/conn"
)

// deafSocket takes no output, and its reader loses the race: all reads but the first come well after a write has failed.
type deafSocket struct {
	net.Conn
	hasRead bool
	fail    sync.Once
	failed  chan struct{}
}

func (s *deafSocket) Write([]byte) (int, error) {
	s.fail.Do(func() { time.AfterFunc(20*time.Millisecond, func() { close(s.failed) }) })
	return 0, syscall.EPIPE
}

func (s *deafSocket) Read(buf []byte) (int, error) {
	if s.hasRead {
		<-s.failed
	}
	s.hasRead = true
	return s.Conn.Read(buf)
}

func TestWhatWasDeliveredRunsThoughAWriteFailsFirst(t *testing.T) {
	t.Parallel()
	for name, closes := range map[string]bool{"the client has closed": true, "it has only stopped reading": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "default")
			near, far := newPipe()
			_, err := io.WriteString(near, strings.Repeat("INCR n\n", 1000))
			must(t, err)
			if closes {
				must(t, near.Close())
			}
			socket := &deafSocket{Conn: far, failed: make(chan struct{})}
			r.server.open.Add(1)
			r.server.servePortably(socket, socket, conn.Origin{Local: true})

			other := r.dial()
			other.until("the connection is closed", far.in.reader.closed.Load)
			other.expect("GET n", "1000")
		})
	}
}
