// Package mesh is the one port on which the nodes of a group talk to each other.
//
// A connection begins with a TLS handshake in which both ends prove that they belong, unless the group keeps to
// loopback. The caller then names the group and a channel, and the other end hands the connection to that channel's
// listener. From there on the mesh has no part in it: its owner reads, writes and closes it.
package mesh

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/transport"
)

// Channel names a kind of connection, in at most 255 bytes.
type Channel string

// Mesh listens for other nodes and connects to them.
type Mesh struct {
	group string
	// trust is nil if the group keeps to loopback, without TLS.
	trust      *trust
	dialer     *net.Dialer
	sockets    []net.Listener
	strangers  strangers
	complaints complaints

	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	mu        sync.Mutex
	listeners map[Channel]*listener
}

// Listen opens the bus port on the addresses of bind.
func Listen(settings *config.Config, logger *slog.Logger) (*Mesh, error) {
	m := &Mesh{group: settings.Cluster.Name, listeners: map[Channel]*listener{}}
	m.complaints.logger = logger
	if err := m.secure(settings, logger); err != nil {
		return nil, err
	}
	m.life, m.end = context.WithCancel(context.Background())
	if err := m.bind(settings, logger); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	for _, socket := range m.sockets {
		m.running.Go(func() { m.accept(socket) })
	}
	return m, nil
}

// secure settles whom the mesh trusts, and where it may connect.
func (m *Mesh) secure(settings *config.Config, logger *slog.Logger) (err error) {
	m.dialer, err = transport.NewDialer(settings)
	if err != nil {
		return err
	}
	switch {
	case settings.Cluster.Secret != "":
		m.trust, err = trustSecret(settings.Cluster.Secret)
	case settings.TLS.Migration:
		m.trust, err = trustCertificates(settings.TLS, logger)
	default:
		transport.StayOnLoopback(m.dialer, errOnlyLoopback)
		err = checkLoopback(settings)
	}
	return err
}

func (m *Mesh) bind(settings *config.Config, logger *slog.Logger) error {
	for _, at := range transport.Binds(settings) {
		address := at.Address(settings.BusPort())
		socket, err := net.Listen(at.Network, address)
		if at.MayLack(err) {
			continue // the server warns of the same address
		}
		if err != nil {
			return fmt.Errorf("the port for other nodes, which cluster-port can change: %w", err)
		}
		logger.Info("listening for other nodes", "address", address, "tls", m.trust != nil)
		m.sockets = append(m.sockets, socket)
	}
	if len(m.sockets) == 0 {
		return errors.New("bind has no address on which to listen for other nodes")
	}
	return nil
}

// Close closes the port and the listeners of all channels. Connections that have been handed out stay open.
func (m *Mesh) Close() error {
	m.end()
	for _, socket := range m.sockets {
		_ = socket.Close() // nothing is lost with a listener
	}
	m.running.Wait()
	return nil
}
