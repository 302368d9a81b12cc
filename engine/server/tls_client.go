package server

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"

	"github.com/cairn/cairn/engine/config"
)

// ClientTLS reads the certificates with which a replica connects to its primary. As in Redis, the primary's
// must come from one of the authorities and may have any name: Sentinel names primaries by address.
func ClientTLS(options config.TLS) (*tls.Config, error) {
	authorities, err := readAuthorities(options, "tls-replication")
	if err != nil {
		return nil, err
	}
	secure := &tls.Config{
		MinVersion: cmp.Or(options.MinVersion, tls.VersionTLS12), MaxVersion: options.MaxVersion,
		InsecureSkipVerify: true, //nolint:gosec // VerifyConnection checks all but the name
		VerifyConnection:   func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, authorities) },
	}
	certFile, keyFile := options.ClientCertFile, options.ClientKeyFile
	if certFile == "" {
		certFile, keyFile = options.CertFile, options.KeyFile
	}
	if certFile == "" {
		return secure, nil
	}
	certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("the certificate for tls-replication: %w", err)
	}
	secure.Certificates = []tls.Certificate{certificate}
	return secure, nil
}

// verifyChain takes a client's view of a connection, in which the chain is never empty.
func verifyChain(chain []*x509.Certificate, authorities *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: authorities, Intermediates: x509.NewCertPool()}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	_, err := chain[0].Verify(options)
	return err
}
