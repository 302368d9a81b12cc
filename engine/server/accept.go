package server

import (
	"errors"
	"fmt"
	"net"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/spec"
)

// acceptPause keeps a shortage of descriptors from becoming a busy loop.
const acceptPause = 250 * time.Millisecond

// maxConnections leaves descriptors for the log and for snapshots, so that no crowd of clients can stop them.
func (s *Server) maxConnections() int64 {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit); err != nil {
		return int64(s.engine.Config().MaxClients)
	}
	files := int64(min(limit.Cur, 1<<30))
	return files - min(files/2, 256)
}

// startAccepting needs s.mu, so that Close either sees the listener or has come before it.
func (s *Server) startAccepting(listener net.Listener, encrypted bool) {
	s.accepting.Go(func() {
		for {
			socket, err := listener.Accept()
			switch {
			case err == nil:
				s.admit(socket, encrypted)
			case errors.Is(err, net.ErrClosed) || s.isClosed():
				return
			default:
				s.engine.Logger().Warn("cannot accept a client", "error", err)
				time.Sleep(acceptPause)
			}
		}
	})
}

func (s *Server) admit(socket net.Conn, encrypted bool) {
	if s.open.Add(1) > s.maxConnections() {
		if !encrypted {
			_, _ = socket.Write([]byte("-" + spec.ErrMaxClients + "\r\n")) // a courtesy
		}
		s.drop(socket)
		return
	}
	if tcp, ok := socket.(*net.TCPConn); ok {
		idle := time.Duration(s.engine.Config().TCPKeepAlive) * time.Second
		// This fails only if the client has gone, which the first read will show.
		_ = tcp.SetKeepAliveConfig(net.KeepAliveConfig{Enable: idle > 0, Idle: idle, Interval: max(idle/3, time.Second), Count: 3})
	}
	origin := originOf(socket)
	if encrypted {
		s.running.Go(func() { s.serveTLS(socket, origin) })
	} else if !s.loops.adopt(socket, nil, origin) {
		s.running.Go(func() { s.servePortably(socket, socket, origin) })
	}
}

// originOf takes a connection of an unknown kind for a remote one, so that protected mode applies to it.
func originOf(socket net.Conn) conn.Origin {
	if own, ok := socket.LocalAddr().(*net.UnixAddr); ok {
		return conn.Origin{Address: own.Name + ":0", LocalAddress: own.Name + ":0", Local: true, Unix: true}
	}
	peer, _ := socket.RemoteAddr().(*net.TCPAddr)
	return conn.Origin{
		Address: fmt.Sprint(socket.RemoteAddr()), LocalAddress: fmt.Sprint(socket.LocalAddr()), Local: peer != nil && peer.IP.IsLoopback(),
	}
}

// Dial connects a client inside the process. It counts as one on loopback. After Close, the error is net.ErrClosed.
func (s *Server) Dial() (*Pipe, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isClosed() {
		return nil, net.ErrClosed
	}
	near, far := newPipe()
	origin := conn.Origin{Address: pipeAddress{}.String(), LocalAddress: pipeAddress{}.String(), Local: true}
	s.running.Go(func() { s.servePortably(far, far, origin) })
	return near, nil
}

func (s *Server) drop(socket net.Conn) {
	_ = socket.Close() // nothing more was to be sent
	if _, inProcess := socket.(*Pipe); !inProcess {
		s.open.Add(-1)
	}
}
