//go:build linux

package main

import (
	"errors"
	"io"
	"net"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/engine/resp"
)

// A socket is a non-blocking descriptor, used without the Go scheduler's help.
type socket int

func (s socket) call(number uintptr, p []byte) (int, error) {
	n, _, errno := unix.RawSyscall(number, uintptr(s), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
	switch {
	case errno == unix.EAGAIN || errno == unix.EINTR:
		return 0, nil
	case errno != 0:
		return 0, errno
	case n == 0:
		return 0, io.EOF
	}
	return int(n), nil
}

func (s socket) Read(p []byte) (int, error) { return s.call(unix.SYS_READ, p) }

type client struct {
	socket
	counter
	id      int32
	session *session // nil without TLS
	unsent  []byte
	stalled bool // epoll is watching for room to write
	due     int  // replies that end the batch in flight, or 0
	since   time.Duration
}

func (c *client) receive(buffer []byte) error {
	if c.session != nil {
		return c.session.receive(c.socket, &c.counter, buffer)
	}
	return c.readFrom(c.socket, buffer)
}

// A generator drives many connections from one thread. Each has one batch in flight.
type generator struct {
	batches  [][]byte // rendered beforehand, and sent round and round
	perBatch int      // commands
	// uncounted is how many more replies a batch gets.
	uncounted int
	// interval is the time between batches at a fixed offered rate. At 0, a client sends as soon as it is answered.
	interval time.Duration
	stopped  atomic.Bool

	epoll     int
	clients   []*client
	idle      []*client
	sent      int
	commands  int
	latencies []time.Duration // of batches at a fixed rate, from when each was due
}

func newGenerator(batches [][]byte, perBatch int) (g *generator, err error) {
	g = &generator{batches: batches, perBatch: perBatch}
	g.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	return g, err
}

// connect adds a client. One with a command only listens after sending it, as a subscriber does.
func (g *generator) connect(at endpoint, command ...string) error {
	conn, err := net.Dial(at.network, at.address)
	if err != nil {
		return err
	}
	defer conn.Close() // takes the socket out of the runtime's poller; the duplicate lives on
	c := &client{id: int32(len(g.clients))}
	if at.tls != nil {
		c.session, err = handshake(conn, at.tls)
	} else if len(command) > 0 {
		_, err = conn.Write(resp.AppendRequest(nil, command...))
		for err == nil && c.replies == 0 {
			err = c.readFrom(conn, make([]byte, 1<<10))
		}
	}
	if err != nil {
		return err
	}
	raw, err := conn.(syscall.Conn).SyscallConn() //nolint:forcetypeassert // every socket is one
	if err != nil {
		return err
	}
	var duplicate int
	controlErr := raw.Control(func(fd uintptr) { duplicate, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if err := errors.Join(controlErr, err); err != nil {
		return err
	}
	c.socket = socket(duplicate)
	g.clients = append(g.clients, c)
	if len(command) == 0 {
		g.idle = append(g.idle, c)
	}
	return g.watch(unix.EPOLL_CTL_ADD, c)
}

func (g *generator) watch(operation int, c *client) error {
	event := unix.EpollEvent{Events: unix.EPOLLIN, Fd: c.id}
	if c.stalled {
		event.Events |= unix.EPOLLOUT
	}
	return unix.EpollCtl(g.epoll, operation, int(c.socket), &event)
}

func (g *generator) close() {
	for _, c := range g.clients {
		_ = unix.Close(int(c.socket))
	}
	_ = unix.Close(g.epoll)
}

// run sends for the given time, or until stopped is set. Batches in flight carry over to the next run.
func (g *generator) run(duration time.Duration) error {
	events := make([]unix.EpollEvent, len(g.clients))
	buffer := make([]byte, 256<<10)
	timeoutMs := 10
	if g.interval > 0 {
		timeoutMs = 0 // a timer would add its own lateness to the latencies
	}
	start := time.Now()
	firstBatch := g.sent
	sendDue := func(now time.Duration) (err error) {
		for len(g.idle) > 0 && err == nil {
			due := time.Duration(g.sent-firstBatch) * g.interval
			if due > now {
				break
			}
			err = g.send(due)
		}
		return err
	}
	for now := time.Duration(0); now < duration && !g.stopped.Load(); {
		if err := sendDue(now); err != nil {
			return err
		}
		ready, err := unix.EpollWait(g.epoll, events, timeoutMs)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
		now = time.Since(start)
		for _, event := range events[:max(ready, 0)] {
			if err := errors.Join(g.serve(g.clients[event.Fd], buffer, now), sendDue(now)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *generator) send(due time.Duration) (err error) {
	c := g.idle[0]
	g.idle = g.idle[:copy(g.idle, g.idle[1:])]
	c.unsent, c.due, c.since = g.batches[g.sent%len(g.batches)], c.replies+g.perBatch+g.uncounted, due
	g.sent++
	if c.session != nil {
		c.unsent, err = c.session.seal(c.unsent)
	}
	return errors.Join(err, g.flush(c))
}

func (g *generator) flush(c *client) error {
	n, err := c.call(unix.SYS_WRITE, c.unsent)
	c.unsent = c.unsent[n:]
	if stalled := len(c.unsent) > 0; err == nil && stalled != c.stalled {
		c.stalled = stalled
		return g.watch(unix.EPOLL_CTL_MOD, c)
	}
	return err
}

func (g *generator) serve(c *client, buffer []byte, now time.Duration) error {
	if c.stalled {
		if err := g.flush(c); err != nil {
			return err
		}
	}
	err := c.receive(buffer)
	if c.due > 0 && c.replies >= c.due {
		c.due = 0
		g.idle = append(g.idle, c)
		g.commands = g.commands + g.perBatch
		if g.interval > 0 {
			g.latencies = append(g.latencies, now-c.since)
		}
	}
	return err
}

func (g *generator) nulls() (total int) {
	for _, c := range g.clients {
		total += c.nulls
	}
	return total
}
