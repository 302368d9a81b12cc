package server

import (
	"bytes"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// pipeBuffer is what each direction takes before a write waits, about as much as a socket does.
const pipeBuffer = 256 << 10

// Pipe is one end of a connection inside the process.
//
// Unlike net.Pipe it has buffers, so that a write does not wait for a read. They are
// bounded, so that the limits on a client that does not read apply as on a socket.
type Pipe struct {
	in, out *lane
}

// lane is one direction of a pipe.
type lane struct {
	// turn keeps the bytes of one Write together.
	turn sync.Mutex

	mu      sync.Mutex
	changed sync.Cond
	bytes   bytes.Buffer
	reader  side
	writer  side
}

// side is the state of a lane's reader or writer.
type side struct {
	closed atomic.Bool
	// deadline is zero for none. alarm wakes the lane then.
	deadline time.Time
	alarm    *time.Timer
}

func newPipe() (near, far *Pipe) {
	there := newLane()
	back := newLane()
	return &Pipe{in: back, out: there}, &Pipe{in: there, out: back}
}

func newLane() *lane {
	l := new(lane)
	l.changed.L = &l.mu
	return l
}

// Read implements net.Conn. What the other end wrote before it closed can still be read.
func (p *Pipe) Read(buf []byte) (int, error) {
	l := p.in
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		if err := l.reader.refusal(); err != nil {
			return 0, pipeError("read", err)
		}
		switch {
		case l.bytes.Len() > 0 || len(buf) == 0:
			l.changed.Broadcast()
			return l.bytes.Read(buf)
		case l.writer.closed.Load():
			return 0, io.EOF
		}
		l.changed.Wait()
	}
}

// Write implements net.Conn.
func (p *Pipe) Write(data []byte) (written int, err error) {
	l := p.out
	l.turn.Lock()
	defer l.turn.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		if err := l.writer.refusal(); err != nil {
			return written, pipeError("write", err)
		}
		if l.reader.closed.Load() {
			// Client libraries know this error from sockets, and dial again.
			return written, pipeError("write", syscall.EPIPE)
		}
		if size := min(len(data)-written, pipeBuffer-l.bytes.Len()); size > 0 {
			l.bytes.Write(data[written : written+size])
			written += size
			l.changed.Broadcast()
		}
		if written == len(data) {
			return written, nil
		}
		l.changed.Wait()
	}
}

func (s *side) refusal() error {
	switch {
	case s.closed.Load():
		return net.ErrClosed
	case !s.deadline.IsZero() && time.Until(s.deadline) <= 0:
		return os.ErrDeadlineExceeded
	}
	return nil
}

func pipeError(operation string, err error) error {
	return &net.OpError{Op: operation, Net: pipeAddress{}.Network(), Err: err}
}

// Close implements net.Conn.
func (p *Pipe) Close() error {
	p.in.close(&p.in.reader)
	p.out.close(&p.out.writer)
	return nil
}

func (l *lane) close(s *side) {
	s.closed.Store(true)
	l.setDeadline(s, time.Time{})
	l.wake()
}

// IsClosed reports whether either end has been closed.
func (p *Pipe) IsClosed() bool { return p.in.reader.closed.Load() || p.in.writer.closed.Load() }

// SetDeadline implements net.Conn.
func (p *Pipe) SetDeadline(t time.Time) error {
	p.in.setDeadline(&p.in.reader, t)
	return p.SetWriteDeadline(t)
}

// SetReadDeadline implements net.Conn.
func (p *Pipe) SetReadDeadline(t time.Time) error {
	p.in.setDeadline(&p.in.reader, t)
	return nil
}

// SetWriteDeadline implements net.Conn.
func (p *Pipe) SetWriteDeadline(t time.Time) error {
	p.out.setDeadline(&p.out.writer, t)
	return nil
}

func (l *lane) setDeadline(s *side, t time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s.deadline = t
	if s.alarm != nil {
		s.alarm.Stop()
	}
	if !t.IsZero() && !s.closed.Load() {
		s.alarm = time.AfterFunc(time.Until(t), l.wake)
	}
}

// wake takes the lock, so that it cannot fall between a waiter's look and its wait.
func (l *lane) wake() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.changed.Broadcast()
}

// LocalAddr implements net.Conn.
func (*Pipe) LocalAddr() net.Addr { return pipeAddress{} }

// RemoteAddr implements net.Conn.
func (*Pipe) RemoteAddr() net.Addr { return pipeAddress{} }

// pipeAddress has a port, because whoever reads CLIENT LIST expects one.
type pipeAddress struct{}

func (pipeAddress) Network() string { return "pipe" }
func (pipeAddress) String() string  { return "in-process:0" }
