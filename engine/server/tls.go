package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"net"
	"time"

	"github.com/cairn/cairn/engine/config"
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

// handshake returns the encrypted connection, and the client's certificate if it has a verified one.
func (s *Server) handshake(socket net.Conn) (secure *tls.Conn, certificate *x509.Certificate, err error) {
	ctx, cancel := context.WithTimeout(s.life, handshakeTimeout)
	defer cancel()
	current := s.tls.Load()
	if current == nil {
		return nil, nil, errors.New("the TLS port has been closed")
	}
	secure = tls.Server(socket, current.secure)
	if err := secure.HandshakeContext(ctx); err != nil {
		return nil, nil, err
	}
	if chains := secure.ConnectionState().VerifiedChains; len(chains) > 0 {
		certificate = chains[0][0]
	}
	return secure, certificate, nil
}
