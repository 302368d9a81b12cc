package mesh

import (
	"context"
	"net"
)

// listener is the end of a channel at which connections arrive.
type listener struct {
	address  net.Addr
	arrivals chan net.Conn
	life     context.Context
	end      context.CancelFunc
}

// Listener returns the listener of a channel. While a channel has none, or that is closed, its connections are refused.
func (m *Mesh) Listener(ch Channel) net.Listener {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.listeners[ch].isOpen() {
		life, end := context.WithCancel(m.life)
		m.listeners[ch] = &listener{m.sockets[0].Addr(), make(chan net.Conn), life, end}
	}
	return m.listeners[ch]
}

// listenerOf returns nil for a channel that never had a listener.
func (m *Mesh) listenerOf(ch Channel) *listener {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.listeners[ch]
}

func (l *listener) isOpen() bool { return l != nil && l.life.Err() == nil }

// deliver waits for Accept to take the connection, and closes it if that does not happen.
func (l *listener) deliver(ctx context.Context, conn net.Conn) {
	select {
	case l.arrivals <- conn:
		return
	case <-l.life.Done():
	case <-ctx.Done():
	}
	conn.Close()
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.arrivals:
		return conn, nil
	case <-l.life.Done():
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.end()
	return nil
}

func (l *listener) Addr() net.Addr { return l.address }
