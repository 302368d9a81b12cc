package replica

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"
)

// bufferSize also bounds a line of the primary's.
const bufferSize = 256 << 10

// The ways in which a primary goes away.
var (
	ErrClosed = errors.New("the primary has closed the connection")
	ErrSilent = errors.New("the primary has been silent for repl-timeout")
)

// wire is a socket to a primary, on which nothing waits for longer than a timeout. Its owner makes in.
type wire struct {
	socket  net.Conn
	in      *bufio.Reader
	timeout func() time.Duration
}

// Read never returns io.EOF, since nothing that a primary sends ends with the connection.
func (w *wire) Read(p []byte) (int, error) {
	_ = w.socket.SetReadDeadline(time.Now().Add(w.timeout())) // if it fails, so does the read
	n, err := w.socket.Read(p)
	switch {
	case n > 0:
		return n, nil
	// A primary that closes with an acknowledgement unread resets the connection.
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET):
		return 0, ErrClosed
	case errors.Is(err, os.ErrDeadlineExceeded):
		return 0, ErrSilent
	}
	return 0, err
}

func (w *wire) send(data []byte) error {
	_ = w.socket.SetWriteDeadline(time.Now().Add(w.timeout())) // if it fails, so does the write
	_, err := w.socket.Write(data)
	return err
}
