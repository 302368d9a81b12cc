// Package server connects an engine to the network. Plain sockets on Linux
// are served by event loops; TLS and other systems get a goroutine each.
// Both drivers only move bytes to and from an engine.Client.
package server

import (
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/transport"
)

// Server is the listeners, the connections and the housekeeping of one engine.
type Server struct {
	engine *engine.Engine
	loops  *loops
	tls    atomic.Pointer[certificates]
	// open counts connections, from accept to close.
	open atomic.Int64

	mu        sync.Mutex
	listeners map[endpoint]net.Listener
	portable  map[*portableConn]struct{}
	serving   bool
	closed    chan struct{}
	running   sync.WaitGroup
}

// Listen opens the sockets that the engine's settings name, and follows changes to them.
func Listen(e *engine.Engine) (*Server, error) {
	if err := e.Setup(); err != nil {
		return nil, err
	}
	transport.RestrictSuites(e.Config().TLS.Suites)
	s := &Server{engine: e, portable: map[*portableConn]struct{}{}, closed: make(chan struct{})}
	var err error
	if s.loops, err = newLoops(s); err != nil {
		return nil, err
	}
	if err := s.configure(e.Config()); err != nil {
		s.Close()
		return nil, err
	}
	e.OnConfig(s.configure)
	if clients := s.maxConnections(); clients < int64(e.Config().MaxClients) {
		e.Logger().Warn("the limit on open files allows fewer clients than maxclients; raise it with ulimit -n", "clients", clients)
	}
	return s, nil
}

// Serve accepts clients and keeps house until Close.
func (s *Server) Serve() {
	limits := &container{engine: s.engine}
	limits.follow()
	go s.keepCeiling(limits)
	select {
	case <-s.engine.Opened():
	case <-s.closed:
	case <-time.After(time.Second):
	}
	s.mu.Lock()
	s.serving = true
	for at, listener := range s.listeners {
		s.startAccepting(at, listener)
	}
	s.mu.Unlock()
	go s.renewCertificates()
	s.keepHouse()
}

// Close drops every connection, without waiting for replies that are not safe yet.
func (s *Server) Close() {
	s.mu.Lock()
	select {
	case <-s.closed:
	default:
		close(s.closed)
	}
	for _, listener := range s.listeners {
		_ = listener.Close() // nothing is lost with a listener
	}
	s.listeners = nil
	for conn := range s.portable {
		_ = conn.socket.Close() // as above
	}
	s.mu.Unlock()
	s.running.Wait()
	s.loops.close()
}

func (s *Server) isClosed() bool {
	select {
	case <-s.closed:
		return true
	default:
		return false
	}
}

// maxConnections leaves descriptors for the log and for snapshots, so that no crowd of clients can stop them.
func (s *Server) maxConnections() int64 {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit); err != nil {
		return int64(s.engine.Config().MaxClients)
	}
	files := int64(min(limit.Cur, 1<<30))
	return files - min(files/2, 256)
}

func (s *Server) startAccepting(at endpoint, listener net.Listener) {
	s.running.Go(func() {
		for {
			socket, err := listener.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil:
				s.engine.Logger().Warn("cannot accept a client", "error", err)
				time.Sleep(250 * time.Millisecond)
			default:
				s.admit(socket, at.encrypted)
			}
		}
	})
}

func (s *Server) admit(socket net.Conn, encrypted bool) {
	settings := s.engine.Config()
	if s.open.Add(1) > s.maxConnections() {
		if !encrypted {
			_, _ = socket.Write([]byte("-" + spec.ErrMaxClients + "\r\n")) // a courtesy
		}
		s.drop(socket)
		return
	}
	origin := engine.Origin{Address: settings.UnixSocket + ":0", LocalAddress: settings.UnixSocket + ":0", Local: true, Unix: true}
	if tcp, ok := socket.(*net.TCPConn); ok {
		peer, _ := tcp.RemoteAddr().(*net.TCPAddr)
		origin = engine.Origin{Address: peer.String(), LocalAddress: tcp.LocalAddr().String(), Local: peer != nil && peer.IP.IsLoopback()}
		idle := time.Duration(settings.TCPKeepAlive) * time.Second
		// This fails only if the client has gone, which the first read will show.
		_ = tcp.SetKeepAliveConfig(net.KeepAliveConfig{Enable: idle > 0, Idle: idle, Interval: max(idle/3, time.Second), Count: 3})
	}
	if encrypted || !s.loops.adopt(socket, origin) {
		go s.servePortably(socket, origin, encrypted)
	}
}

func (s *Server) drop(socket net.Conn) {
	_ = socket.Close() // nothing more was to be sent
	s.open.Add(-1)
}
