// Package transport turns the settings into TLS configurations and outgoing connections.
package transport

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"

	"github.com/cairn/cairn/engine/config"
)

// newPolicy returns what both ends of a connection insist on: versions, suites and the strength of keys.
func newPolicy(options config.TLS) (*tls.Config, error) {
	secure := &tls.Config{MinVersion: cmp.Or(options.MinVersion, tls.VersionTLS12), MaxVersion: cmp.Or(options.MaxVersion, tls.VersionTLS13)}
	suites := parseSuites(options.Suites)
	if len(suites) == 0 && secure.MaxVersion == tls.VersionTLS13 {
		return nil, errNoSuite
	}
	level := 0
	if options.Ciphers != "" {
		list, err := parseCiphers(options.Ciphers)
		if err != nil {
			return nil, fmt.Errorf("tls-ciphers: %w", err)
		}
		if len(list.chosen) == 0 && secure.MinVersion < tls.VersionTLS13 {
			return nil, errors.New("tls-ciphers selects no suite that Cairn has: " +
				"add one with ECDHE and AES or CHACHA20, or set tls-protocols to TLSv1.3")
		}
		secure.CipherSuites = list.ids()
		level = list.level
	}
	secure.VerifyConnection = func(state tls.ConnectionState) error {
		if state.Version == tls.VersionTLS13 && !slices.Contains(suites, state.CipherSuite) {
			return fmt.Errorf("%s is not in tls-ciphersuites", tls.CipherSuiteName(state.CipherSuite))
		}
		return checkKeys(slices.Concat(state.PeerCertificates, slices.Concat(state.VerifiedChains...)), level)
	}
	return secure, nil
}

// shortestKeys are the bits that each of OpenSSL's security levels demands.
var shortestKeys = [maxLevel + 1]struct{ rsa, curve int }{{0, 0}, {1024, 160}, {2048, 224}, {3072, 256}}

func checkKeys(chain []*x509.Certificate, level int) error {
	for _, certificate := range chain {
		weak := false
		switch key := certificate.PublicKey.(type) {
		case *rsa.PublicKey:
			weak = key.N.BitLen() < shortestKeys[level].rsa
		case *ecdsa.PublicKey:
			weak = key.Params().BitSize < shortestKeys[level].curve
		}
		if weak {
			return fmt.Errorf("the key of %s is too short for @SECLEVEL=%d", certificate.Subject, level)
		}
	}
	return nil
}
