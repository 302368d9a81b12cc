//go:build linux

package main

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/tools/process"
)

// A transport is how a workload's clients reach the server.
type transport int

const (
	overTCP transport = iota
	overUnixSocket
	overTLS
)

// An endpoint is where a generator connects.
type endpoint struct {
	network, address string
	tls              *tls.Config
}

// prepare returns the directives that make a server listen that way as well, with its files in dir.
func (how transport) prepare(dir string) (directives []string, at endpoint, err error) {
	switch how {
	case overUnixSocket:
		path := filepath.Join(dir, "socket")
		return []string{"--unixsocket", path}, endpoint{network: "unix", address: path}, nil
	case overTLS:
		certFile, keyFile := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
		roots, err1 := harness.WriteSelfSigned("bench", certFile, keyFile)
		port, err2 := process.FreePort()
		directives = []string{"--tls-port", strconv.Itoa(port), "--tls-cert-file", certFile, "--tls-key-file", keyFile, "--tls-auth-clients", "no"}
		at = endpoint{"tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)), &tls.Config{RootCAs: roots, ServerName: "127.0.0.1"}}
		return directives, at, errors.Join(err1, err2)
	case overTCP:
	}
	return nil, endpoint{}, nil
}

// startOver is start for a server that the trial's generators reach by a transport.
func (t *trial) startOver(how transport, directives []string, data ...fill) error {
	dir, err := os.MkdirTemp("", "cairn-bench-")
	if err != nil {
		return err
	}
	t.scratch = append(t.scratch, dir)
	more, at, err := how.prepare(dir)
	if err != nil {
		return err
	}
	t.endpoint = at
	return t.start(append(more, directives...), data...)
}

// A wire is what a tls.Conn runs on. After the handshake it never waits: it reads
// what has been put into in, and keeps what is written for the generator to send.
type wire struct {
	net.Conn
	detached bool
	in, out  []byte
}

func (w *wire) Read(p []byte) (int, error) {
	switch {
	case !w.detached:
		return w.Conn.Read(p)
	case len(w.in) == 0:
		return 0, unix.EAGAIN // A tls.Conn survives a temporary error.
	}
	n := copy(p, w.in)
	w.in = w.in[n:]
	return n, nil
}

func (w *wire) Write(p []byte) (int, error) {
	if !w.detached {
		return w.Conn.Write(p)
	}
	w.out = append(w.out, p...)
	return len(p), nil
}

// A session is a client's TLS.
type session struct {
	conn *tls.Conn
	wire wire
}

func handshake(conn net.Conn, config *tls.Config) (*session, error) {
	s := &session{wire: wire{Conn: conn}}
	s.conn = tls.Client(&s.wire, config)
	err := s.conn.Handshake()
	s.wire.detached = true
	return s, err
}

func (s *session) seal(batch []byte) ([]byte, error) {
	s.wire.out = s.wire.out[:0]
	_, err := s.conn.Write(batch)
	return s.wire.out, err
}

// receive reads once, and counts all the replies that have come.
func (s *session) receive(from io.Reader, replies *counter, buffer []byte) error {
	sealed, plain := buffer[:len(buffer)/2], buffer[len(buffer)/2:]
	n, err := from.Read(sealed)
	s.wire.in = sealed[:n]
	for err == nil {
		err = replies.readFrom(s.conn, plain)
	}
	if errors.Is(err, unix.EAGAIN) {
		return nil
	}
	return err
}
