package server

import (
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/conn"
)

const (
	// maxFlush is how much one connection may send before the others have their turn.
	maxFlush = 1 << 20
	// maxSpans is the most buffers in one write.
	maxSpans = 40
)

// loopConn is a connection of an event loop. But for Peer's methods, only the loop's goroutine uses it.
type loopConn struct {
	loop   *loop
	fd     int
	client *engine.Client
	// tls is nil on a plain socket.
	tls *tlsSocket
	// origin, and the input that was read with a handshake, are kept until the loop has made the client.
	origin *conn.Origin
	early  []byte
	// events is what epoll watches for, if the socket is registered.
	events                              uint32
	registered                          bool
	served, waiting, inputEnded, closed bool
	// detached says that the goroutine which had the loop is still inside the client.
	detached, woken atomic.Bool
}

// handle serves an event, and returns any input that it has read into buf. kept is false if this goroutine has lost the loop.
func (c *loopConn) handle(events uint32, buf []byte) (input []byte, kept bool) {
	if events&^unix.EPOLLOUT == 0 {
		c.flush()
		return nil, true
	}
	if l := c.loop; l.lastRead == c {
		l.soleReads++
	} else {
		l.lastRead = c
		l.soleReads = 0
	}
	switch n, errno := c.receive(buf); {
	case errno == unix.EAGAIN || errno == unix.EINTR:
	case c.inputEnded:
		c.hangUp()
	case errno != 0 || n == 0:
		c.inputEnded = true
		c.client.EndInput()
	default:
		return buf[:n:n], true
	}
	return nil, c.afterClient()
}

func (c *loopConn) receive(buf []byte) (int, unix.Errno) {
	if c.tls != nil {
		return c.tls.receive(buf)
	}
	return rawTransfer(unix.SYS_RECVFROM, c.fd, buf)
}

// send writes the client's output, which begins with data, and reports whether the socket took all that it was offered.
func (c *loopConn) send(data []byte) (n int, tookAll bool, errno unix.Errno) {
	switch {
	case c.tls != nil:
		n, errno = c.tls.send(data)
	case c.client.HasFollowing():
		return c.sendMany(data)
	default:
		n, errno = rawTransfer(unix.SYS_SENDTO, c.fd, data)
	}
	return n, n == len(data), errno
}

func (c *loopConn) sendMany(data []byte) (n int, tookAll bool, errno unix.Errno) {
	var room [maxSpans]unix.Iovec
	vector := append(room[:0], iovec(data))
	offered := len(data)
	for span := range c.client.Following {
		vector = append(vector, iovec(span))
		offered += len(span)
		if len(vector) == maxSpans {
			break
		}
	}
	sent, _, errno := unix.RawSyscall(unix.SYS_WRITEV, uintptr(c.fd), uintptr(unsafe.Pointer(&vector[0])), uintptr(len(vector)))
	return int(sent), int(sent) == offered, errno
}

func iovec(data []byte) unix.Iovec {
	v := unix.Iovec{Base: &data[0]}
	v.SetLen(len(data))
	return v
}

func (c *loopConn) resume() bool {
	c.woken.Store(false)
	if c.closed || c.detached.Load() {
		return true
	}
	if l := c.loop; c.client == nil {
		if c.fd >= len(l.conns) {
			l.conns = append(l.conns, make([]*loopConn, c.fd+1-len(l.conns))...)
		}
		l.conns[c.fd] = c
		c.client = l.engine.Connect(c, *c.origin)
		c.origin = nil
		c.client.Feed(c.early)
		c.early = nil
	} else {
		c.client.Resume()
	}
	return c.afterClient()
}

func (c *loopConn) afterClient() bool {
	if c.detached.Load() {
		c.detached.Store(false)
		c.Wake()
		return false
	}
	// Replies go out in one burst after the pass: waking a client's thread
	// costs more than the write does, and a burst wakes it once.
	c.awaitFlush()
	return true
}

func (c *loopConn) awaitFlush() {
	if l := c.loop; !c.served {
		c.served, l.served = true, append(l.served, c)
	}
}

// flush writes what may be sent, and has the loop come back for the rest.
func (c *loopConn) flush() {
	if c.closed || c.detached.Load() {
		return
	}
	l := c.loop
	safe := c.loop.engine.Journal.Safe()
	for sent := 0; sent < maxFlush; {
		data, awaited := c.client.Output(safe)
		if len(data) == 0 {
			l.awaited = max(l.awaited, awaited)
			if awaited > 0 && !c.waiting {
				c.waiting, l.waiting = true, append(l.waiting, c)
			}
			c.watch(0)
			return
		}
		n, tookAll, errno := c.send(data)
		if errno == unix.EAGAIN || errno == unix.EINTR {
			break
		}
		if errno != 0 {
			c.hangUp()
			return
		}
		c.client.Sent(n)
		sent += n
		if !tookAll {
			break
		}
	}
	c.watch(unix.EPOLLOUT)
}

// watch has epoll report input and the events given, or closes the connection if it is done.
func (c *loopConn) watch(events uint32) {
	if !c.inputEnded && !c.client.Saturated() {
		events |= unix.EPOLLIN
	}
	operation := unix.EPOLL_CTL_MOD
	switch {
	case c.client.Done():
		c.close()
		return
	case !c.registered:
		operation = unix.EPOLL_CTL_ADD
	case events == c.events:
		return
	}
	c.registered = true
	c.events = events
	if unix.EpollCtl(c.loop.epoll, operation, c.fd, &unix.EpollEvent{Events: events, Fd: int32(c.fd)}) != nil {
		c.close()
	}
}

// hangUp closes a broken connection, once what it has delivered has run.
func (c *loopConn) hangUp() {
	if !c.client.LosePeer() {
		c.close()
	}
}

func (c *loopConn) close() {
	if c.closed || c.detached.Load() {
		return
	}
	c.closed = true
	c.loop.conns[c.fd] = nil
	c.client.Close()
	c.closeSocket()
}

func (c *loopConn) closeSocket() {
	if c.tls != nil {
		c.tls.sayGoodbye()
	}
	_ = unix.Close(c.fd) // nothing more was to be sent
	c.loop.server.open.Add(-1)
}

// Wake implements conn.Peer.
func (c *loopConn) Wake() {
	if c.woken.Swap(true) {
		return
	}
	l := c.loop
	l.mu.Lock()
	l.woken = append(l.woken, c)
	l.mu.Unlock()
	l.alert()
}

// Alive implements conn.Peer.
func (c *loopConn) Alive() bool {
	n, err := unix.Poll([]unix.PollFd{{Fd: int32(c.fd), Events: unix.POLLRDHUP}}, 0)
	return err != nil || n == 0
}

// Detach implements conn.Peer.
func (c *loopConn) Detach() {
	if c.detached.Swap(true) {
		return
	}
	c.registered = false
	_ = unix.EpollCtl(c.loop.epoll, unix.EPOLL_CTL_DEL, c.fd, nil) // it is registered, so this cannot fail
	c.loop.running.Go(c.loop.run)
}
