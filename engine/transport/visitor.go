package transport

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"

	"github.com/cairn/cairn/engine/config"
)

// Trust is how much of a server's certificate is checked.
type Trust string

// The degrees of trust.
const (
	VerifyFull      Trust = "full" // its authority and its name
	VerifyAuthority Trust = "ca"   // as Redis does
	VerifyNone      Trust = "none"
)

// VisitorTLS reads the certificates with which a tool connects to a server. If options name no authority, the system's count.
func VisitorTLS(options config.TLS, serverName string, trust Trust) (*tls.Config, error) {
	secure := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: serverName, InsecureSkipVerify: trust != VerifyFull} //nolint:gosec // only if asked for
	var authorities *x509.CertPool
	if options.CACertFile != "" || options.CACertDir != "" {
		var err error
		authorities, err = readAuthorities(options, "TLS", slog.New(slog.DiscardHandler))
		if err != nil {
			return nil, err
		}
	}
	secure.RootCAs = authorities
	if trust == VerifyAuthority {
		secure.VerifyConnection = func(state tls.ConnectionState) error {
			_, err := verifyChain(state.PeerCertificates, authorities)
			return err
		}
	}
	if options.CertFile == "" {
		return secure, nil
	}
	certificate, err := readKeyPair(options.CertFile, options.KeyFile, options.KeyPassword)
	if err != nil {
		return nil, fmt.Errorf("the client's certificate: %w", err)
	}
	secure.Certificates = []tls.Certificate{certificate}
	return secure, nil
}
