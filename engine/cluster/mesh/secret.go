package mesh

import (
	"crypto/ed25519"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
)

const (
	shortestSecret   = 16
	howToMakeASecret = "make one secret with `openssl rand -hex 32`, and give it to every node as cluster-secret"
)

// Anyone who reaches the port sees the public key, and can try secrets against it at leisure, so the derivation is slow.
// Nodes that differ in these two values cannot talk.
const (
	derivationSalt   = "cairn cluster-secret 1"
	derivationRounds = 200_000
)

var errOtherKey = errors.New("its key does not come from this node's secret")

// trustSecret derives one key from the secret, and trusts whoever proves in the handshake to have that key.
// The certificate only carries it. Its names and dates are never looked at, so clocks do not matter.
func trustSecret(secret string) (*trust, error) {
	if len(secret) < shortestSecret {
		return nil, fmt.Errorf("cluster-secret needs at least %d characters: %s", shortestSecret, howToMakeASecret)
	}
	seed, err := pbkdf2.Key(sha256.New, secret, []byte(derivationSalt), derivationRounds, ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	key := ed25519.NewKeyFromSeed(seed)
	template := new(x509.Certificate)
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	secure := &tls.Config{
		MinVersion:                  tls.VersionTLS13,
		Certificates:                []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		ClientAuth:                  tls.RequireAnyClientCert,
		InsecureSkipVerify:          true, // VerifyConnection checks the key instead
		VerifyConnection:            func(state tls.ConnectionState) error { return checkKey(state.PeerCertificates[0], key) },
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
	}
	pair := &configs{secure, secure}
	return &trust{func() *configs { return pair }, "the two nodes seem to differ in cluster-secret"}, nil
}

func checkKey(shown *x509.Certificate, own ed25519.PrivateKey) error {
	public, ok := shown.PublicKey.(ed25519.PublicKey)
	if !ok || !public.Equal(own.Public()) {
		return errOtherKey
	}
	return nil
}
