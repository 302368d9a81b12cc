package server

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/transport"
)

const handshakeTimeout = 10 * time.Second

// certificates is the TLS port's configuration, and the settings that it was made from.
type certificates struct {
	options config.TLS
	secure  *tls.Config
}

// readCertificates returns the TLS port's configuration, or nil if there is no such port. It also
// tries that of outgoing connections, so that a mistake there shows now, and not when one is needed.
func (s *Server) readCertificates(settings *config.Config) (_ *certificates, err error) {
	options := settings.TLS
	if options.Replication || options.Migration {
		_, err = transport.ClientTLS(options, s.engine.Logger())
	}
	if err != nil || options.Port == 0 {
		return nil, err
	}
	secure, err := transport.ServerTLS(options, s.engine.Logger())
	return &certificates{options, secure}, err
}

// renewCertificates reads the TLS port's files again every tls-auto-reload-interval, until Close.
func (s *Server) renewCertificates() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for waited := time.Second; ; waited += time.Second {
		select {
		case <-s.life.Done():
			return
		case <-ticker.C:
		}
		old := s.tls.Load()
		if old == nil || old.options.ReloadInterval == 0 || waited < old.options.ReloadInterval {
			continue
		}
		waited = 0
		secure, err := transport.ServerTLS(old.options, slog.New(slog.DiscardHandler))
		if err != nil {
			s.engine.Logger().Warn("the certificates cannot be read again, so the old ones stay", "error", err)
			continue
		}
		// If CONFIG SET has come between, its files are the right ones.
		s.tls.CompareAndSwap(old, &certificates{old.options, secure})
	}
}

// secureConn is a connection whose handshake is done.
type secureConn struct {
	*tls.Conn
	wire wire
}

// wire is what TLS runs on. Its bytes are those of the socket, until a loop takes that over.
type wire struct {
	net.Conn
	bytes io.ReadWriter
}

func (w *wire) Read(buf []byte) (int, error)   { return w.bytes.Read(buf) }
func (w *wire) Write(data []byte) (int, error) { return w.bytes.Write(data) }

// serveTLS shakes hands on a goroutine of its own, since that waits for the client and takes long to compute.
func (s *Server) serveTLS(socket net.Conn, origin conn.Origin) {
	secure, err := s.handshake(socket)
	if err != nil {
		s.engine.Logger().Warn("a TLS handshake failed", "address", origin.Address, "error", err)
		s.drop(socket)
		return
	}
	if chains := secure.ConnectionState().VerifiedChains; len(chains) > 0 {
		origin.Certificate = chains[0][0]
	}
	if !s.loops.adopt(socket, secure, origin) {
		s.servePortably(socket, secure, origin)
	}
}

func (s *Server) handshake(socket net.Conn) (*secureConn, error) {
	ctx, cancel := context.WithTimeout(s.life, handshakeTimeout)
	defer cancel()
	current := s.tls.Load()
	if current == nil {
		return nil, errors.New("the TLS port has been closed")
	}
	secure := &secureConn{wire: wire{socket, socket}}
	secure.Conn = tls.Server(&secure.wire, current.secure)
	return secure, secure.HandshakeContext(ctx)
}
