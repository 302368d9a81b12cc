package server

import (
	"crypto/tls"
	"log/slog"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/transport"
)

// ClientTLS reads the certificates with which a replica connects to its primary.
func ClientTLS(options config.TLS) (*tls.Config, error) {
	return transport.ClientTLS(options, slog.New(slog.DiscardHandler))
}
