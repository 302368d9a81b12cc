package replica

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/transport"
)

const (
	// bufferSize also bounds a line of the primary's.
	bufferSize = 256 << 10
	// heartbeat is how often the primary hears from its replica.
	heartbeat = time.Second
)

var (
	errClosed = errors.New("the primary has closed the connection")
	errSilent = errors.New("the primary has been silent for repl-timeout")
)

// connection is one connection to the primary.
type connection struct {
	link   *Link
	socket net.Conn
	in     *bufio.Reader
	// ctx ends with the connection, which hangUp brings about.
	ctx    context.Context
	hangUp context.CancelFunc
	// helpers write to the primary while the link's goroutine reads.
	helpers sync.WaitGroup
}

func dial(ctx context.Context, link *Link) (*connection, error) {
	settings := link.engine.Config()
	dialing, cancel := context.WithTimeout(ctx, settings.Replication.Timeout)
	defer cancel()
	socket, err := transport.Dial(dialing, settings, link.primary.String(), transport.Replication)
	if err != nil {
		return nil, err
	}
	c := &connection{link: link, socket: socket}
	c.in = bufio.NewReaderSize(c, bufferSize)
	c.ctx, c.hangUp = context.WithCancel(ctx)
	context.AfterFunc(c.ctx, func() { _ = socket.Close() }) // nothing more was to be sent
	return c, nil
}

func (c *connection) close() {
	c.hangUp()
	_ = c.socket.Close() // hangUp does so too, but on another goroutine
	c.helpers.Wait()
}

func (c *connection) origin() conn.Origin {
	return conn.Origin{Address: c.socket.RemoteAddr().String(), LocalAddress: c.socket.LocalAddr().String(), Descriptor: -1}
}

func (c *connection) deadline() time.Time {
	return time.Now().Add(c.link.engine.Config().Replication.Timeout)
}

// Read serves in. It never returns io.EOF, since nothing that a primary sends ends with the connection.
func (c *connection) Read(p []byte) (int, error) {
	_ = c.socket.SetReadDeadline(c.deadline()) // if it fails, so does the read
	n, err := c.socket.Read(p)
	switch {
	case n > 0:
		now := c.link.engine.Clock.Now().UnixMilli()
		c.link.report(func(s *LinkStatus) { s.LastIO = now })
		return n, nil
	case c.ctx.Err() != nil:
		return 0, errUnlinked
	case errors.Is(err, io.EOF):
		return 0, errClosed
	case errors.Is(err, os.ErrDeadlineExceeded):
		return 0, errSilent
	}
	return 0, err
}

func (c *connection) send(data []byte) error {
	_ = c.socket.SetWriteDeadline(c.deadline()) // if it fails, so does the write
	_, err := c.socket.Write(data)
	return err
}

// beat sends what message returns at each heartbeat and whenever now delivers, until ctx ends.
// It leaves a failure for the reader to find, who may have bytes to apply first.
func (c *connection) beat(ctx context.Context, now <-chan struct{}, message func() []byte) {
	c.helpers.Go(func() {
		for ticks := time.Tick(heartbeat); ; {
			select {
			case <-ticks:
			case <-now:
			case <-ctx.Done():
				return
			}
			if c.send(message()) != nil {
				return
			}
		}
	})
}
