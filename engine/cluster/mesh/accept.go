package mesh

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"time"
)

const acceptPause = 100 * time.Millisecond

func (m *Mesh) accept(from net.Listener) {
	for {
		socket, err := from.Accept()
		switch {
		case err == nil:
			m.strangers.add(socket)
			m.running.Go(func() { m.admit(socket) })
		case errors.Is(err, net.ErrClosed):
			return
		default:
			m.complaints.log("cannot accept another node", from.Addr().String(), err)
			time.Sleep(acceptPause)
		}
	}
}

// admit hands a connection to the listener that it asks for, once it has proved that it belongs to the group.
func (m *Mesh) admit(socket net.Conn) {
	ctx, cancel := context.WithTimeout(m.life, handshakeTimeout)
	defer cancel()
	conn := m.trust.wrap(socket, func(pair *configs) *tls.Conn { return tls.Server(socket, pair.server) })
	var wanted *listener
	err := within(ctx, socket, func() (err error) {
		wanted, err = m.answer(conn)
		if isMismatchOfTLS(err) {
			_, _ = io.WriteString(socket, magic) // the other end can read no verdict, but knows these bytes
		}
		return err
	})
	m.strangers.remove(socket)
	if err != nil {
		// The port differs each time, and would defeat the limit on complaints.
		host, _, _ := net.SplitHostPort(socket.RemoteAddr().String())
		_ = m.explain("a connection to the port for other nodes is refused", host, err) // there is no caller to tell
		return
	}
	wanted.deliver(ctx, conn)
}

// answer reads the greeting and sends the verdict.
func (m *Mesh) answer(conn net.Conn) (*listener, error) {
	hello, err := readGreeting(conn)
	if err != nil {
		return nil, err
	}
	wanted := m.listenerOf(hello.channel)
	verdict := byte(welcome)
	var refusal error
	switch {
	case hello.group != m.group:
		verdict, refusal = otherGroup, errOtherGroup
	case !wanted.isOpen():
		verdict, refusal = noListener, errNoListener
	}
	_, err = conn.Write([]byte{verdict})
	if refusal != nil {
		return nil, refusal
	}
	return wanted, err
}
