package mesh

import (
	"net"
	"slices"
	"sync"
)

const maxStrangers = 128

// strangers holds the connections that have not yet proved anything, oldest first. When there are too many, the
// oldest is closed. Refusing the newest instead would let a few idle sockets keep every node out.
type strangers struct {
	mu      sync.Mutex
	sockets []net.Conn
}

func (s *strangers) add(socket net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.sockets) == maxStrangers {
		s.sockets[0].Close()
		s.sockets = slices.Delete(s.sockets, 0, 1)
	}
	s.sockets = append(s.sockets, socket)
}

func (s *strangers) remove(socket net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sockets = slices.DeleteFunc(s.sockets, func(other net.Conn) bool { return other == socket })
}
