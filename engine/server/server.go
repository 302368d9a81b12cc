// Package server connects an engine to the network. Sockets on Linux
// are served by event loops, if there are any; other connections get a goroutine each.
// Both drivers only move bytes to and from an engine.Client.
package server

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/engine"
)

// Options are the choices that depend on whether the server has its process to itself.
type Options struct {
	// Loops is the number of event loops, unless io-threads gives one. With none, each connection has a goroutine.
	Loops int
	// MustListen makes it an error if the settings leave nothing to listen on.
	MustListen bool
}

// Server is the listeners and the connections of one engine.
type Server struct {
	engine *engine.Engine
	loops  *loops
	tls    atomic.Pointer[certificates]
	// open counts the connections that have a descriptor, from accept to close.
	open atomic.Int64
	// life ends at Close.
	life context.Context
	end  context.CancelFunc
	// accepting counts the goroutines of listeners, and running all others but those of the loops.
	accepting, running sync.WaitGroup

	mu sync.Mutex
	// listeners follow the settings, and adopted ones stay until Close.
	listeners map[endpoint]net.Listener
	adopted   []net.Listener
	portable  map[*portableConn]struct{}
	serving   bool
}

// Listen opens the sockets that the engine's settings name, which may be none, and follows changes to them.
func Listen(e *engine.Engine, options Options) (*Server, error) {
	if err := e.Setup(); err != nil {
		return nil, err
	}
	s := &Server{engine: e, portable: map[*portableConn]struct{}{}}
	s.life, s.end = context.WithCancel(context.Background())
	var err error
	if s.loops, err = newLoops(s, cmp.Or(e.Config().IOThreads, options.Loops)); err != nil {
		return nil, err
	}
	err = s.configure(e.Config())
	listens := len(s.listeners) > 0
	if err == nil && options.MustListen && !listens {
		err = errors.New("nothing to listen on: set port, tls-port or unixsocket, and bind")
	}
	if err != nil {
		s.Close()
		s.Wait()
		return nil, err
	}
	e.Settings.Follow(s.configure)
	if clients := s.maxConnections(); listens && clients < int64(e.Config().MaxClients) {
		e.Logger().Warn("the limit on open files allows fewer clients than maxclients; raise it with ulimit -n", "clients", clients)
	}
	return s, nil
}

// Start accepts clients from now on, or once a brief load has ended. It must come before Close.
func (s *Server) Start() {
	s.running.Go(func() {
		select {
		case <-s.engine.Opened():
		case <-s.life.Done():
		case <-time.After(time.Second):
		}
		s.mu.Lock()
		s.serving = true
		for at, listener := range s.listeners {
			s.startAccepting(listener, at.encrypted)
		}
		s.mu.Unlock()
		s.renewCertificates()
	})
}

// Close drops every connection, without waiting for replies that are not safe yet.
func (s *Server) Close() {
	s.mu.Lock()
	s.end()
	for _, listener := range slices.AppendSeq(s.adopted, maps.Values(s.listeners)) {
		_ = listener.Close() // nothing is lost with a listener
	}
	s.listeners = nil
	s.adopted = nil
	for conn := range s.portable {
		_ = conn.socket.Close() // as above
	}
	s.mu.Unlock()
	s.accepting.Wait()
	s.loops.stop()
}

// Wait follows Close, and returns once every client and goroutine has ended.
// Some may be waiting for a disk that is full, so close the log first.
func (s *Server) Wait() {
	s.mu.Lock()
	remaining := slices.Collect(maps.Keys(s.portable))
	s.mu.Unlock()
	for _, conn := range remaining {
		conn.abandon()
	}
	s.running.Wait()
	s.loops.wait()
}

func (s *Server) isClosed() bool { return s.life.Err() != nil }
