package replica

import (
	"bufio"
	"context"
	"net"
	"sync"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/transport"
)

// heartbeat is how often the primary hears from its replica.
const heartbeat = time.Second

// connection is one connection to the primary.
type connection struct {
	wire
	link *Link
	// ctx ends with the connection, which hangUp brings about.
	ctx    context.Context
	hangUp context.CancelFunc
	// helpers write to the primary while the link's goroutine reads.
	helpers sync.WaitGroup
}

// open connects to the primary. A route also asks it for the feed from a position.
func (l *Link) open(ctx context.Context, at aof.Position, known bool) (net.Conn, error) {
	settings := l.engine.Config()
	dialing, cancel := context.WithTimeout(ctx, settings.Replication.Timeout)
	defer cancel()
	if l.route != nil {
		return l.route.Open(dialing, at, known)
	}
	return transport.Dial(dialing, settings, l.primary.String(), transport.Replication)
}

func dial(ctx context.Context, link *Link, at aof.Position, known bool) (*connection, error) {
	socket, err := link.open(ctx, at, known)
	if err != nil {
		return nil, err
	}
	timeout := func() time.Duration { return link.engine.Config().Replication.Timeout }
	c := &connection{wire: wire{socket: socket, timeout: timeout}, link: link}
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

// Read serves in.
func (c *connection) Read(p []byte) (int, error) {
	n, err := c.wire.Read(p)
	switch {
	case n > 0:
		now := c.link.engine.Clock.Now().UnixMilli()
		c.link.report(func(s *LinkStatus) { s.LastIO = now })
	case c.ctx.Err() != nil:
		return 0, errUnlinked
	}
	return n, err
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
