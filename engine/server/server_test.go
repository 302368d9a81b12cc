package server

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/transport"
	"github.com/cairn/cairn/test/harness"
)

const (
	// patience only turns a hang into a failure. It covers a connection's whole life, which is
	// over half a minute for the largest transfers under the race detector on a busy machine.
	patience = 3 * time.Minute
	// hugeBacklog is more than the engine lets writers add to.
	hugeBacklog = 1 << 40
)

// rig is a server with one event loop, and a second socket whose clients are served portably or over TLS.
type rig struct {
	*commandtest.Node
	t      *testing.T
	server *Server
	path   string
	// secure is the clients' side of TLS, or nil.
	secure *tls.Config
}

func onEveryDriver(t *testing.T, settings []string, test func(t *testing.T, r *rig)) {
	t.Helper()
	for _, driver := range []string{"default", "portable", "tls"} {
		t.Run(driver, func(t *testing.T) { test(t, newRig(t, driver, settings...)) })
	}
}

func newRig(t *testing.T, driver string, settings ...string) *rig {
	dir, err := os.MkdirTemp("", "") //nolint:usetesting // a test's own folder is too long a name for a socket
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	own := []string{"--port", "0", "--unixsocket", filepath.Join(dir, "default"), "--io-threads", "1"}
	r := &rig{Node: commandtest.Start(t, append(own, settings...)...), t: t, path: filepath.Join(dir, driver)}
	s, err := Listen(r.Engine, Options{})
	must(t, err)
	r.server = s
	s.Start()
	go tick(s)
	switch driver {
	case "portable":
		r.listen(s, func(socket net.Conn) { s.servePortably(socket, socket, conn.Origin{Local: true}) })
	case "tls":
		certificate, certFile, keyFile := harness.SelfSigned(t, "server")
		secure, err := transport.ServerTLS(config.TLS{CertFile: certFile, KeyFile: keyFile, AuthClients: "no"}, r.Engine.Logger())
		must(t, err)
		roots := x509.NewCertPool()
		roots.AddCert(certificate.Leaf)
		r.secure = &tls.Config{RootCAs: roots, ServerName: "127.0.0.1"}
		r.listen(s, func(socket net.Conn) {
			s.tls.Store(&certificates{secure: secure}) // CONFIG SET takes it away, since there is no TLS port
			s.serveTLS(socket, conn.Origin{Local: true})
		})
	}
	t.Cleanup(func() {
		r.Engine.Stop()
		r.Log.Recover()
		s.Close()
		s.Wait()
	})
	return r
}

func tick(s *Server) {
	for !s.isClosed() {
		time.Sleep(engine.TickInterval)
		s.engine.Tick()
	}
}

func (r *rig) listen(s *Server, serve func(net.Conn)) {
	listener, err := net.Listen("unix", r.path)
	must(r.t, err)
	r.t.Cleanup(func() { must(r.t, listener.Close()) })
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			s.open.Add(1)
			s.running.Go(func() { serve(socket) })
		}
	}()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type stream interface {
	net.Conn
	CloseWrite() error
}

type peer struct {
	stream
	t       *testing.T
	replies *bufio.Reader
}

func (r *rig) dial() *peer {
	socket := r.dialSocket()
	if r.secure == nil {
		return r.peerOn(socket)
	}
	secure := tls.Client(socket, r.secure)
	must(r.t, secure.Handshake())
	return r.peerOn(secure)
}

func (r *rig) peerOn(s stream) *peer { return &peer{s, r.t, bufio.NewReader(s)} }

func (r *rig) dialSocket() *net.UnixConn {
	socket, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: r.path})
	must(r.t, err)
	must(r.t, socket.SetDeadline(time.Now().Add(patience)))
	r.t.Cleanup(func() { _ = socket.Close() })
	return socket
}

func (p *peer) send(lines string) {
	p.t.Helper()
	_, err := p.Write([]byte(lines + "\n"))
	must(p.t, err)
}

func (p *peer) receive() string {
	p.t.Helper()
	reply, err := resp.ReadReply(p.replies)
	must(p.t, err)
	return commandtest.Text(reply)
}

func (p *peer) ask(line string) string {
	p.t.Helper()
	p.send(line)
	return p.receive()
}

func (p *peer) expect(line, want string) {
	p.t.Helper()
	if got := p.ask(line); got != want {
		p.t.Fatalf("%.80s: got %.200q, want %.200q", line, got, want)
	}
}

// await repeats a command until its reply contains want.
func (p *peer) await(line, want string) {
	p.t.Helper()
	for !strings.Contains(p.ask(line), want) {
		time.Sleep(time.Millisecond)
	}
}

func (p *peer) expectEnd() {
	p.t.Helper()
	if _, err := p.replies.ReadByte(); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		p.t.Fatalf("the connection has not ended: %v", err)
	}
}
