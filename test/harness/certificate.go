package harness

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// SelfSigned makes a certificate that is its own authority, and returns it with its two files.
func SelfSigned(t testing.TB, name string) (pair tls.Certificate, certFile, keyFile string) {
	t.Helper()
	dir := t.TempDir()
	certFile, keyFile = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	_, err := WriteSelfSigned(name, certFile, keyFile)
	Check(t, err)
	pair, err = tls.LoadX509KeyPair(certFile, keyFile)
	Check(t, err)
	return pair, certFile, keyFile
}

// WriteSelfSigned is SelfSigned outside a test. It returns a pool that trusts the certificate.
func WriteSelfSigned(name, certFile, keyFile string) (*x509.CertPool, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	certBytes, err1 := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	keyBytes, err2 := x509.MarshalPKCS8PrivateKey(key)
	certText := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certBytes})
	keyText := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyBytes})
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certText)
	return roots, errors.Join(err1, err2, os.WriteFile(certFile, certText, 0o600), os.WriteFile(keyFile, keyText, 0o600))
}
