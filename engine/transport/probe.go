package transport

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
)

// Probe is how a health check secures its connection.
type Probe struct {
	// With CAFile the server's certificate may have any name, as for redis-cli: a check reaches its server
	// as 127.0.0.1, which certificates seldom name. Without it, the system's authorities must vouch for Host.
	Host, CAFile string
	Insecure     bool
	// If only one of the files is given, it has both the certificate and the key.
	CertFile, KeyFile, KeyPassword string
}

// TLS reads the probe's files.
func (p Probe) TLS() (*tls.Config, error) {
	secure := &tls.Config{ServerName: p.Host, InsecureSkipVerify: p.Insecure}
	if p.CAFile != "" && !p.Insecure {
		text, err := os.ReadFile(p.CAFile)
		if err != nil {
			return nil, err
		}
		authorities := x509.NewCertPool()
		if !authorities.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("%s has no PEM certificate", p.CAFile)
		}
		secure.InsecureSkipVerify = true // VerifyConnection checks all but the name
		secure.VerifyConnection = func(state tls.ConnectionState) error {
			_, err := verifyChain(state.PeerCertificates, authorities)
			return err
		}
	}
	if p.CertFile == "" && p.KeyFile == "" {
		return secure, nil
	}
	certificate, err := readKeyPair(cmp.Or(p.CertFile, p.KeyFile), cmp.Or(p.KeyFile, p.CertFile), p.KeyPassword)
	if err != nil {
		return nil, fmt.Errorf("the client's certificate: %w", err)
	}
	secure.Certificates = []tls.Certificate{certificate}
	return secure, nil
}
