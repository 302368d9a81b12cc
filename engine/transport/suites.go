package transport

import (
	"crypto/tls"
	"errors"
	"slices"
	"strings"
	_ "unsafe" // for go:linkname
)

// crypto/tls has no setting for the suites of TLS 1.3. It offers and picks from these two lists, on processors
// with and without AES instructions, and its source promises to keep them for programs that link to them.
// In case that ever stops working, each connection's suite is also checked after its handshake.

//go:linkname suitesWithAES crypto/tls.defaultCipherSuitesTLS13
var suitesWithAES []uint16

//go:linkname suitesWithoutAES crypto/tls.defaultCipherSuitesTLS13NoAES
var suitesWithoutAES []uint16

var allSuites = []uint16{tls.TLS_AES_128_GCM_SHA256, tls.TLS_AES_256_GCM_SHA384, tls.TLS_CHACHA20_POLY1305_SHA256}

// parseSuites reads tls-ciphersuites. As in OpenSSL, names that are not known are passed over.
func parseSuites(text string) (suites []uint16) {
	if text == "" {
		return allSuites
	}
	for name := range strings.SplitSeq(text, ":") {
		for _, id := range allSuites {
			if tls.CipherSuiteName(id) == strings.TrimSpace(name) && !slices.Contains(suites, id) {
				suites = append(suites, id)
			}
		}
	}
	return suites
}

var errNoSuite = errors.New("tls-ciphersuites names none of TLS_AES_128_GCM_SHA256, TLS_AES_256_GCM_SHA384 and TLS_CHACHA20_POLY1305_SHA256")

// RestrictSuites puts tls-ciphersuites in force for the whole process. No handshake may be running.
func RestrictSuites(text string) {
	suites := parseSuites(text)
	if text != "" && len(suites) > 0 {
		suitesWithAES = suites
		suitesWithoutAES = suites
	}
}
