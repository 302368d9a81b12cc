package server

import (
	"net"
	"sync/atomic"
	"syscall"

	"github.com/cairn/cairn/engine/conn"
	"golang.org/x/sys/unix"
)

// loops is a server's event loops.
type loops struct {
	all  []*loop
	next atomic.Uint32
}

func newLoops(s *Server, count int) (*loops, error) {
	ls := new(loops)
	for range count {
		l, err := newLoop(s)
		if err != nil {
			ls.stop()
			ls.wait()
			return nil, err
		}
		ls.all = append(ls.all, l)
	}
	return ls, nil
}

// adopt takes a socket out of Go's poller and gives it to a loop. secure is nil without TLS.
func (ls *loops) adopt(socket net.Conn, secure *secureConn, origin conn.Origin) bool {
	withDescriptor := plainSocket(socket)
	if withDescriptor == nil || len(ls.all) == 0 {
		return false
	}
	raw, err := withDescriptor.SyscallConn()
	if err != nil {
		return false
	}
	var dupErr error
	err = raw.Control(func(fd uintptr) { origin.Descriptor, dupErr = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if err != nil || dupErr != nil {
		return false
	}
	_ = socket.Close() // the duplicate keeps the connection
	c := &loopConn{loop: ls.all[int(ls.next.Add(1))%len(ls.all)], fd: origin.Descriptor, origin: &origin}
	if secure != nil {
		c.tls, c.early = newTLSSocket(secure, c.fd)
	}
	c.Wake()
	return true
}

// plainSocket returns nil for a connection that wraps a socket, since a loop would bypass the wrapper.
func plainSocket(socket net.Conn) syscall.Conn {
	switch plain := socket.(type) {
	case *net.TCPConn:
		return plain
	case *net.UnixConn:
		return plain
	}
	return nil
}

func (ls *loops) stop() {
	for _, l := range ls.all {
		l.stop()
	}
}

func (ls *loops) wait() {
	for _, l := range ls.all {
		l.wait()
	}
	ls.all = nil
}
