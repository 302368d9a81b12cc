package mesh

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
)

// Dial connects to a channel of the node whose bus port is at the address. The context bounds only the connecting.
func (m *Mesh) Dial(ctx context.Context, address string, ch Channel) (net.Conn, error) {
	if m.life.Err() != nil {
		return nil, net.ErrClosed
	}
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	socket, err := m.dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	conn := m.trust.wrap(socket, func(pair *configs) *tls.Conn { return tls.Client(socket, pair.client) })
	err = within(ctx, socket, func() error {
		if err := (greeting{m.group, ch}).write(conn); err != nil {
			return err
		}
		return readVerdict(conn)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, m.explain("cannot connect to another node", address, err))
	}
	return conn, nil
}
