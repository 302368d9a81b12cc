package mesh

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/transport"
)

// trust is how nodes recognize each other.
type trust struct {
	current func() *configs
	// advice names the likely cause of a failed handshake.
	advice string
}

// configs has the TLS configurations of the two ends.
type configs struct{ client, server *tls.Config }

// wrap puts one end of TLS on the socket, or nothing if there is no trust. The first read or write shakes hands.
func (t *trust) wrap(socket net.Conn, end func(*configs) *tls.Conn) net.Conn {
	if t == nil {
		return socket
	}
	return secureConn{end(t.current())}
}

type secureConn struct{ *tls.Conn }

// Close sends no farewell, for which crypto/tls would wait five seconds when a frozen node has stopped reading.
func (c secureConn) Close() error { return c.NetConn().Close() }

var errOnlyLoopback = errors.New("without cluster-secret or tls-cluster, nodes may talk only on loopback")

// checkLoopback finds at the start what would let plain traffic off the machine.
func checkLoopback(settings *config.Config) error {
	for i, bind := range transport.Binds(settings) {
		if !transport.IsLoopback(bind.Host) {
			return notLoopback("bind", settings.Bind[i])
		}
	}
	for _, peer := range settings.Cluster.Peers {
		if !transport.IsLoopback(peer.Host) {
			return notLoopback("cluster-peers", peer.Host)
		}
	}
	if host := settings.Cluster.Announce.Host; host != "" && !transport.IsLoopback(host) {
		return notLoopback("cluster-announce-ip", host)
	}
	return nil
}

func notLoopback(directive, host string) error {
	return fmt.Errorf("%s has %s, but %w: %s", directive, host, errOnlyLoopback, howToMakeASecret)
}
