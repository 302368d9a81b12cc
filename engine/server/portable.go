package server

import (
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/resp"
)

// A connection reads into a small buffer while it is quiet, and a large one while it is not.
const (
	quietBuffer = 2 << 10
	busyBuffer  = resp.ChunkSize
)

// lastReads is how long a connection is still read after a write has failed, if its input does not end.
const lastReads = 2 * time.Second

var busyBuffers = sync.Pool{New: func() any { return new([busyBuffer]byte) }}

func getBusyBuffer() *[busyBuffer]byte {
	return busyBuffers.Get().(*[busyBuffer]byte) //nolint:forcetypeassert // the pool holds nothing else
}

// portableConn drives a client with one goroutine that reads, and another that
// exists while there is something to write. So reading never waits for writing.
type portableConn struct {
	server *Server
	// wire is socket, or TLS over it.
	socket, wire net.Conn
	woken, gone  atomic.Bool
	// allRead is closed when the reader has fed the last of the input.
	allRead chan struct{}

	mu              sync.Mutex
	client          *engine.Client
	writing, closed bool
	// hasRoom is signalled when the client may no longer be saturated.
	hasRoom sync.Cond
}

func (s *Server) servePortably(socket, wire net.Conn, origin conn.Origin) {
	c := &portableConn{server: s, socket: socket, wire: wire, allRead: make(chan struct{})}
	c.hasRoom.L = &c.mu
	origin.Descriptor = -1
	if !s.enroll(c) {
		s.drop(socket)
		return
	}
	c.drive(func() { c.client = s.engine.Connect(c, origin) })
	c.read()
}

// enroll counts a connection as running until it is closed. It reports false after Close.
func (s *Server) enroll(c *portableConn) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isClosed() {
		return false
	}
	s.portable[c] = struct{}{}
	s.running.Add(1)
	return true
}

func (c *portableConn) read() {
	defer close(c.allRead)
	quiet := make([]byte, quietBuffer)
	var busy *[busyBuffer]byte
	for {
		buf := quiet
		if busy != nil {
			buf = busy[:]
		}
		n, err := c.wire.Read(buf)
		if n > 0 {
			c.drive(func() { c.client.Feed(buf[:n]) })
			c.awaitRoom()
		}
		switch {
		case err != nil:
			c.gone.Store(true)
			c.drive(func() { c.client.EndInput() })
			return
		case n == quietBuffer && busy == nil:
			busy = getBusyBuffer()
		case n < quietBuffer && busy != nil:
			busyBuffers.Put(busy)
			busy = nil
		}
	}
}

func (c *portableConn) awaitRoom() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for !c.closed && c.client.Saturated() {
		c.hasRoom.Wait()
	}
}

// drive runs one of the client's methods, and then sees to its output.
func (c *portableConn) drive(step func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return
	}
	step()
	if c.client.Done() {
		c.close()
	} else if !c.writing {
		c.writing = true
		c.server.running.Go(c.write)
	}
}

func (c *portableConn) write() {
	e := c.server.engine
	buf := getBusyBuffer()
	defer busyBuffers.Put(buf)
	c.mu.Lock()
	defer c.mu.Unlock()
	for !c.closed {
		data, awaited := c.client.Output(e.Journal.Safe())
		if len(data) == 0 && awaited == 0 {
			c.writing = false
			if c.client.Done() {
				c.close()
			}
			return
		}
		// The copy lets the client be fed, and its buffers change, during the write.
		n := copy(buf[:], data)
		c.mu.Unlock()
		ok := c.send(buf[:n], awaited)
		c.mu.Lock()
		switch {
		case c.closed:
		case !ok && n > 0 && c.client.LosePeer():
			c.writing = false
			return
		case !ok:
			c.close()
		case n > 0:
			c.client.Sent(n)
		}
	}
}

func (c *portableConn) send(data []byte, awaited uint64) bool {
	if awaited > 0 {
		return c.server.engine.Journal.Commit(awaited)
	}
	_, err := c.wire.Write(data)
	if err != nil {
		// What the other end has delivered must still run, and the reader may not have come to it yet.
		_ = c.wire.SetReadDeadline(time.Now().Add(lastReads)) // if the wire is closed, the reader ends anyway
		<-c.allRead
	}
	return err == nil
}

// abandon ends the client, whatever it waits for.
func (c *portableConn) abandon() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.close()
}

func (c *portableConn) close() {
	if c.closed {
		return
	}
	c.closed = true
	c.hasRoom.Signal()
	if c.client != nil {
		c.client.Close()
	}
	s := c.server
	// Closing TLS writes, and may wait for that; and CONFIG SET takes s.mu under the engine lock.
	go func() {
		defer s.running.Done()
		s.drop(c.wire)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.portable, c)
	}()
}

// Wake implements conn.Peer.
func (c *portableConn) Wake() {
	if !c.woken.Swap(true) {
		go c.drive(func() {
			c.woken.Store(false)
			c.client.Resume()
			c.hasRoom.Signal()
		})
	}
}

// Alive implements conn.Peer.
func (c *portableConn) Alive() bool {
	if pipe, inProcess := c.socket.(*Pipe); inProcess {
		return !pipe.IsClosed()
	}
	return !c.gone.Load()
}

// Detach implements conn.Peer. No other connection depends on this one's goroutines.
func (c *portableConn) Detach() {}
