package transport

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"net"

	"github.com/cairn/cairn/engine/config"
)

// Purpose is why the server connects to another, which decides whether it uses TLS.
type Purpose uint8

// The purposes.
const (
	Replication Purpose = iota
	Migration
)

// Dial connects to another server. The context bounds only the connecting and the handshake.
func Dial(ctx context.Context, settings *config.Config, address string, purpose Purpose) (net.Conn, error) {
	dialer, err := NewDialer(settings)
	if err != nil {
		return nil, err
	}
	encrypted := settings.TLS.Migration
	if purpose == Replication {
		encrypted = settings.TLS.Replication
		dialer.SetMultipathTCP(settings.Replication.Multipath)
	}
	if !encrypted {
		return dialer.DialContext(ctx, "tcp", address)
	}
	// The server has warned of ignored files when it took the settings.
	secure, err := ClientTLS(settings.TLS, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	return (&tls.Dialer{NetDialer: dialer, Config: secure}).DialContext(ctx, "tcp", address)
}

// NewDialer returns a dialer whose connections come from bind-source-addr.
func NewDialer(settings *config.Config) (*net.Dialer, error) {
	if settings.SourceAddress == "" {
		return new(net.Dialer), nil
	}
	source, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(settings.SourceAddress, "0"))
	if err != nil {
		return nil, fmt.Errorf("bind-source-addr: %w", err)
	}
	return &net.Dialer{LocalAddr: source}, nil
}

// ClientTLS reads the certificates with which the server connects to another. As in Redis, the other's
// must come from one of the authorities and may have any name: Sentinel names primaries by address.
func ClientTLS(options config.TLS, logger *slog.Logger) (*tls.Config, error) {
	secure, err := newPolicy(options)
	if err != nil {
		return nil, err
	}
	authorities, err := readAuthorities(options, "tls-replication or tls-cluster", logger)
	if err != nil {
		return nil, err
	}
	checkPolicy := secure.VerifyConnection
	secure.InsecureSkipVerify = true // VerifyConnection checks all but the name
	secure.VerifyConnection = func(state tls.ConnectionState) (err error) {
		state.VerifiedChains, err = verifyChain(state.PeerCertificates, authorities)
		if err != nil {
			return err
		}
		return checkPolicy(state)
	}
	certFile := options.ClientCertFile
	keyFile := options.ClientKeyFile
	password := options.ClientKeyPassword
	if certFile == "" {
		certFile = options.CertFile
		keyFile = options.KeyFile
		password = options.KeyPassword
	}
	if certFile == "" {
		return secure, nil
	}
	certificate, err := readKeyPair(certFile, keyFile, password)
	if err != nil {
		return nil, fmt.Errorf("the certificate for tls-replication or tls-cluster: %w", err)
	}
	secure.Certificates = []tls.Certificate{certificate}
	return secure, nil
}

// verifyChain takes a client's view of a connection, in which the chain is never empty.
func verifyChain(chain []*x509.Certificate, authorities *x509.CertPool) ([][]*x509.Certificate, error) {
	options := x509.VerifyOptions{Roots: authorities, Intermediates: x509.NewCertPool()}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	return chain[0].Verify(options)
}
