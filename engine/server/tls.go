package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/cairn/cairn/engine/config"
)

const handshakeTimeout = 10 * time.Second

// tlsConfig reads the certificates, or returns nil if there is no TLS port.
func tlsConfig(settings *config.Config) (secure *tls.Config, err error) {
	options := settings.TLS
	if options.Port == 0 {
		return nil, nil //nolint:nilnil // no TLS is no error
	}
	certificate, err := tls.LoadX509KeyPair(options.CertFile, options.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("tls-cert-file and tls-key-file: %w", err)
	}
	secure = &tls.Config{
		Certificates: []tls.Certificate{certificate},
		MinVersion:   cmp.Or(options.MinVersion, tls.VersionTLS12),
		MaxVersion:   options.MaxVersion,
	}
	switch options.AuthClients {
	case "no":
		return secure, nil
	case "optional":
		secure.ClientAuth = tls.VerifyClientCertIfGiven
	default:
		secure.ClientAuth = tls.RequireAndVerifyClientCert
	}
	secure.ClientCAs, err = readAuthorities(options, "tls-auth-clients")
	return secure, err
}

func readAuthorities(options config.TLS, neededBy string) (*x509.CertPool, error) {
	var paths []string
	if options.CACertFile != "" {
		paths = append(paths, options.CACertFile)
	}
	if options.CACertDir != "" {
		entries, err := os.ReadDir(options.CACertDir)
		if err != nil {
			return nil, fmt.Errorf("tls-ca-cert-dir: %w", err)
		}
		for _, entry := range entries {
			if !entry.IsDir() {
				paths = append(paths, filepath.Join(options.CACertDir, entry.Name()))
			}
		}
	}
	pool, found := x509.NewCertPool(), false
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("certificate authority: %w", err)
		}
		found = pool.AppendCertsFromPEM(text) || found
	}
	if !found {
		return nil, fmt.Errorf("%s needs a PEM certificate in tls-ca-cert-file or tls-ca-cert-dir", neededBy)
	}
	return pool, nil
}

// handshake returns the encrypted connection, and the common name of the client's certificate.
func (s *Server) handshake(socket net.Conn) (secure *tls.Conn, name string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), handshakeTimeout)
	defer cancel()
	secure = tls.Server(socket, cmp.Or(s.tls.Load(), new(tls.Config)))
	if err := secure.HandshakeContext(ctx); err != nil {
		return nil, "", err
	}
	if chains := secure.ConnectionState().VerifiedChains; len(chains) > 0 {
		name = chains[0][0].Subject.CommonName
	}
	return secure, name, nil
}
