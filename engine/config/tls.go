package config

import (
	"crypto/tls"
	"slices"
	"strings"
	"time"
)

// TLS is the settings of encrypted connections.
type TLS struct {
	Port                  int
	CertFile, KeyFile     string
	KeyPassword           string
	CACertFile, CACertDir string
	ReloadInterval        time.Duration
	AuthClients           string // yes, no or optional
	UserFrom              CertificateField

	MinVersion, MaxVersion uint16 // crypto/tls's constants; zero leaves them to it
	// Ciphers and Suites are OpenSSL's lists, for the versions up to 1.2 and for 1.3.
	Ciphers, Suites     string
	PreferServerCiphers bool
	SessionCaching      bool
	SessionTimeout      time.Duration

	// These encrypt the link to a primary and MIGRATE's connections, with the client certificate if there is one.
	Replication, Migration        bool
	ClientCertFile, ClientKeyFile string
	ClientKeyPassword             string
}

// CertificateField is the part of a client's certificate that names its user.
type CertificateField uint8

// The values of tls-auth-clients-user.
const (
	NoField CertificateField = iota
	CommonName
	AlternativeURI
)

var certificateFields = []option[CertificateField]{{"CN", CommonName}, {"URI", AlternativeURI}, {"off", NoField}}

func (c *Config) encryption() table {
	t := &c.TLS
	return table{
		{"tls-port", "", "0", integer(&t.Port, 0, maxPort), 0, "TLS port; 0 for none."},
		{"tls-cert-file", "", "", c.path(&t.CertFile), 0, "The server's certificate chain, in PEM."},
		{"tls-key-file", "", "", c.path(&t.KeyFile), 0, "Its private key, in PEM."},
		{"tls-key-file-pass", "", "", text(&t.KeyPassword), secret, "The key's password, if it is encrypted."},
		{"tls-ca-cert-file", "", "", c.path(&t.CACertFile), 0, "Authorities that sign clients' certificates."},
		{"tls-ca-cert-dir", "", "", c.path(&t.CACertDir), 0, "A directory of such files; see [which are trusted](operations.md#tls)."},
		{"tls-auto-reload-interval", "", "0", seconds(&t.ReloadInterval, 0), 0, "Seconds after which all these files are read again; 0 for never."},
		{"tls-auth-clients", "", "yes", word(&t.AuthClients, "no yes optional"), 0, "Whether a client must show a certificate: `yes`, `no` or `optional`."},
		{"tls-auth-clients-user", "", "off", oneOf(&t.UserFrom, certificateFields), 0, "`CN` or `URI` logs a client in as the user that this field of its certificate names."},
		{"tls-protocols", "", "", (*tlsProtocols)(t), several, "Versions to accept, such as `TLSv1.3`; empty means 1.2 and later."},
		{"tls-ciphers", "", "", text(&t.Ciphers), 0, "Suites for TLS 1.2 and earlier, in OpenSSL's syntax; empty for Go's defaults."},
		{"tls-ciphersuites", "", "", text(&t.Suites), restated, "Suites for TLS 1.3, best first, with colons between; empty for all three."},
		{"tls-prefer-server-ciphers", "", "no", yesNo(&t.PreferServerCiphers), 0, "Whether the order of `tls-ciphers` counts, and not the client's."},
		{"tls-session-caching", "", "yes", yesNo(&t.SessionCaching), 0, "Whether a client may resume a session."},
		{"tls-session-cache-timeout", "", "300", seconds(&t.SessionTimeout, 0), 0, "Seconds for which it may; 0 means two hours."},
		{"tls-replication", "", "no", yesNo(&t.Replication), 0, "Whether a replica connects to its primary with TLS."},
		{"tls-cluster", "", "no", yesNo(&t.Migration), 0, "Whether MIGRATE connects with TLS, and a group without `cluster-secret` uses the certificates."},
		{"tls-client-cert-file", "", "", c.path(&t.ClientCertFile), 0, "The certificate that both show; empty for `tls-cert-file`."},
		{"tls-client-key-file", "", "", c.path(&t.ClientKeyFile), 0, "That certificate's private key."},
		{"tls-client-key-file-pass", "", "", text(&t.ClientKeyPassword), secret, "That key's password."},
	}
}

var tlsVersions = []option[uint16]{
	{"TLSv1", tls.VersionTLS10}, {"TLSv1.1", tls.VersionTLS11}, {"TLSv1.2", tls.VersionTLS12}, {"TLSv1.3", tls.VersionTLS13},
}

// tlsProtocols is a list of versions. crypto/tls takes only a range, so one with a gap is refused.
type tlsProtocols TLS

func (t *tlsProtocols) Set(text string) error {
	var versions []uint16
	for name := range strings.FieldsSeq(text) {
		var version uint16
		if err := oneOf(&version, tlsVersions).Set(name); err != nil {
			return err
		}
		versions = append(versions, version)
	}
	slices.Sort(versions)
	versions = slices.Compact(versions)
	if len(versions) == 0 {
		versions = []uint16{0}
	}
	t.MinVersion = versions[0]
	t.MaxVersion = versions[len(versions)-1]
	if int(t.MaxVersion-t.MinVersion) >= len(versions) {
		return reason("the versions must be consecutive")
	}
	return nil
}

func (t *tlsProtocols) String() string {
	var names []string
	for _, o := range tlsVersions {
		if t.MinVersion <= o.value && o.value <= t.MaxVersion {
			names = append(names, o.name)
		}
	}
	return strings.Join(names, " ")
}
