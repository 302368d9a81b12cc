package server

import (
	"errors"
	"io"

	"golang.org/x/sys/unix"
)

const (
	// recordSize is the most text that TLS puts in one record.
	recordSize = 16 << 10
	// A tls.Conn also writes by itself, when the client asks for new keys. maxUnsent bounds that for one that never reads.
	maxUnsent = 4 * recordSize
)

var errUnread = errors.New("the client does not read")

// tlsSocket is TLS on a loop's socket.
//
// Package tls expects a socket that waits, so it is given one that never has to. A read that finds nothing
// fails with EAGAIN, which tls takes for temporary. A write keeps the bytes that the kernel does not take.
type tlsSocket struct {
	secure *secureConn
	fd     int
	// quota is how much more may be read from the kernel in this turn.
	quota int
	// unsent is encrypted. It includes the last record, whose text of owed bytes has not been reported as sent.
	unsent []byte
	owed   int
}

// newTLSSocket also returns the text that came with the end of the handshake, of which epoll knows nothing.
func newTLSSocket(secure *secureConn, fd int) (s *tlsSocket, early []byte) {
	s = &tlsSocket{secure: secure, fd: fd}
	secure.wire.bytes = s
	early, err := io.ReadAll(secure)
	s.noteEnd(err)
	return s, early
}

// receive is like recv(2). It leaves no whole record undecrypted, since no event would follow for that.
func (s *tlsSocket) receive(buf []byte) (n int, errno unix.Errno) {
	// The rest of buf is ample for a record that began in an earlier turn.
	s.quota = len(buf) / 2
	var err error
	for err == nil && n < len(buf) {
		var more int
		more, err = s.secure.Read(buf[n:])
		n += more
	}
	if ended := s.noteEnd(err); !ended && n == 0 {
		return 0, unix.EAGAIN
	}
	return n, 0
}

// noteEnd reports whether a read has met the end of the input. That may lie in a record, so it has epoll report it too.
func (s *tlsSocket) noteEnd(err error) bool {
	if errors.Is(err, unix.EAGAIN) {
		return false
	}
	_ = unix.Shutdown(s.fd, unix.SHUT_RD) // if the socket is broken, epoll reports that
	return true
}

// send is like send(2), but what it has not reported as sent must be offered again.
func (s *tlsSocket) send(data []byte) (n int, errno unix.Errno) {
	if len(s.unsent) > 0 {
		sent, errno := rawTransfer(unix.SYS_SENDTO, s.fd, s.unsent)
		if errno != 0 {
			return 0, errno
		}
		s.unsent = s.unsent[sent:]
	}
	for len(s.unsent) == 0 {
		s.unsent = nil
		n += s.owed
		s.owed = min(len(data)-n, recordSize)
		if s.owed == 0 {
			break
		}
		if _, err := s.secure.Write(data[n : n+s.owed]); err != nil {
			return 0, unix.EPIPE
		}
	}
	if n == 0 {
		return 0, unix.EAGAIN
	}
	return n, 0
}

// sayGoodbye tells the client that the end which follows is meant, if the socket has room for that.
func (s *tlsSocket) sayGoodbye() {
	_ = s.secure.CloseWrite() // a courtesy
}

// Read is for package tls.
func (s *tlsSocket) Read(buf []byte) (int, error) {
	buf = buf[:min(len(buf), s.quota)]
	if len(buf) == 0 {
		return 0, unix.EAGAIN
	}
	n, errno := rawTransfer(unix.SYS_RECVFROM, s.fd, buf)
	switch {
	case errno == unix.EINTR:
		return 0, unix.EAGAIN
	case errno != 0:
		return 0, errno
	case n == 0:
		return 0, io.EOF
	case n < len(buf):
		s.quota = 0 // Another call would find nothing.
	default:
		s.quota -= n
	}
	return n, nil
}

// Write is for package tls.
func (s *tlsSocket) Write(record []byte) (int, error) {
	if len(s.unsent) > maxUnsent {
		return 0, errUnread
	}
	rest := record
	if len(s.unsent) == 0 {
		switch sent, errno := rawTransfer(unix.SYS_SENDTO, s.fd, record); errno {
		case 0:
			rest = record[sent:]
		case unix.EAGAIN, unix.EINTR:
		default:
			return 0, errno
		}
	}
	s.unsent = append(s.unsent, rest...)
	return len(record), nil
}
