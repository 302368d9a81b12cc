package transport

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/cairn/cairn/engine/config"
)

// ServerTLS reads the certificates for the TLS port.
func ServerTLS(options config.TLS, logger *slog.Logger) (*tls.Config, error) {
	secure, err := newPolicy(options)
	if err != nil {
		return nil, err
	}
	certificate, err := readKeyPair(options.CertFile, options.KeyFile, options.KeyPassword)
	if err != nil {
		return nil, fmt.Errorf("tls-cert-file and tls-key-file: %w", err)
	}
	secure.Certificates = []tls.Certificate{certificate}
	// Small first records help a browser to begin early. A client needs the whole reply, and each record costs a system call.
	secure.DynamicRecordSizingDisabled = true
	secure.SessionTicketsDisabled = !options.SessionCaching
	expireSessions(secure, cmp.Or(options.SessionTimeout, openSSLSessionTimeout))
	if secure.CipherSuites != nil {
		chooseInOrder(secure, options.PreferServerCiphers)
	}
	switch options.AuthClients {
	case "no":
		return secure, nil
	case "optional":
		secure.ClientAuth = tls.VerifyClientCertIfGiven
	default:
		secure.ClientAuth = tls.RequireAndVerifyClientCert
	}
	secure.ClientCAs, err = readAuthorities(options, "tls-auth-clients", logger)
	return secure, err
}

// chooseInOrder makes the first usable suite win, in the server's order or the client's.
// crypto/tls has an order of its own, so each handshake gets a configuration with that suite alone.
func chooseInOrder(secure *tls.Config, serversOrder bool) {
	secure.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		preferred := hello.CipherSuites
		other := secure.CipherSuites
		if serversOrder {
			preferred, other = other, preferred
		}
		trial := *hello
		for _, id := range preferred {
			trial.CipherSuites = []uint16{id}
			if slices.Contains(other, id) && trial.SupportsCertificate(&secure.Certificates[0]) == nil {
				narrowed := secure.Clone()
				narrowed.CipherSuites = trial.CipherSuites
				return narrowed, nil
			}
		}
		return secure, nil
	}
}

// openSSLSessionTimeout is what OpenSSL makes of a timeout of zero.
const openSSLSessionTimeout = 2 * time.Hour

// expireSessions puts a deadline into each session ticket, since those of crypto/tls last a week.
func expireSessions(secure *tls.Config, timeout time.Duration) {
	secure.WrapSession = func(state tls.ConnectionState, session *tls.SessionState) ([]byte, error) {
		deadline, err := time.Now().Add(timeout).MarshalBinary()
		if err != nil {
			return nil, err
		}
		session.Extra = [][]byte{deadline}
		return secure.EncryptTicket(state, session)
	}
	secure.UnwrapSession = func(ticket []byte, state tls.ConnectionState) (*tls.SessionState, error) {
		session, err := secure.DecryptTicket(ticket, state)
		if session == nil {
			return nil, err
		}
		var deadline time.Time
		err = deadline.UnmarshalBinary(session.Extra[0])
		if err != nil || time.Now().After(deadline) {
			return nil, err
		}
		return session, nil
	}
}
