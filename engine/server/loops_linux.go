package server

import (
	"cmp"
	"net"
	"runtime"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/engine"
)

// loops is a server's event loops.
type loops struct {
	all  []*loop
	next atomic.Uint32
}

func newLoops(s *Server) (*loops, error) {
	// The engine lock gives more loops little to do, and clients need cores as well.
	count := cmp.Or(s.engine.Config().IOThreads, min(max(runtime.GOMAXPROCS(0)/2, 1), 4))
	// A loop and its committer sit in system calls, each on a processor of Go's
	// that nothing else could use for a while. Even on one core, keep one spare.
	if needed := 2*count + 1; runtime.GOMAXPROCS(0) < needed {
		runtime.GOMAXPROCS(needed)
	}
	ls := new(loops)
	for range count {
		l, err := newLoop(s)
		if err != nil {
			ls.close()
			return nil, err
		}
		ls.all = append(ls.all, l)
	}
	return ls, nil
}

// adopt takes a socket out of Go's poller and gives it to a loop.
func (ls *loops) adopt(socket net.Conn, origin engine.Origin) bool {
	withDescriptor, ok := socket.(syscall.Conn)
	if !ok {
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
	c.Wake()
	return true
}

func (ls *loops) close() {
	for _, l := range ls.all {
		l.stop()
	}
	ls.all = nil
}
