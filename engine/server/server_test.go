package server

import (
	"bufio"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/resp"
)

const (
	// patience only turns a hang into a failure.
	patience = time.Minute
	// hugeBacklog is more than the engine lets writers add to.
	hugeBacklog = 1 << 40
)

// rig is a server with one event loop, and a second socket whose clients are served portably.
type rig struct {
	*commandtest.Node
	t    *testing.T
	path string
}

func onBothDrivers(t *testing.T, settings []string, test func(t *testing.T, r *rig)) {
	t.Helper()
	for _, driver := range []string{"default", "portable"} {
		t.Run(driver, func(t *testing.T) {
			dir, err := os.MkdirTemp("", "") //nolint:usetesting // a test's own folder is too long a name for a socket
			must(t, err)
			t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
			own := []string{"--port", "0", "--unixsocket", filepath.Join(dir, "default"), "--io-threads", "1"}
			r := &rig{Node: commandtest.Start(t, append(own, settings...)...), t: t, path: filepath.Join(dir, driver)}
			s, err := Listen(r.Engine, Options{})
			must(t, err)
			s.Start()
			go tick(s)
			listener, err := net.Listen("unix", filepath.Join(dir, "portable"))
			must(t, err)
			go acceptPortably(s, listener)
			t.Cleanup(func() {
				r.Engine.Stop()
				r.Log.Recover()
				must(t, listener.Close())
				s.Close()
				s.Wait()
			})
			test(t, r)
		})
	}
}

func tick(s *Server) {
	for !s.isClosed() {
		time.Sleep(engine.TickInterval)
		s.engine.Tick()
	}
}

func acceptPortably(s *Server, listener net.Listener) {
	for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
		s.open.Add(1)
		go s.servePortably(socket, conn.Origin{Local: true}, false)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type peer struct {
	*net.UnixConn
	t       *testing.T
	replies *bufio.Reader
}

func (r *rig) dial() *peer {
	socket, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: r.path})
	must(r.t, err)
	must(r.t, socket.SetDeadline(time.Now().Add(patience)))
	r.t.Cleanup(func() { _ = socket.Close() })
	return &peer{socket, r.t, bufio.NewReader(socket)}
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
