package transport

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cairn/cairn/engine/config"
)

func readKeyPair(certFile, keyFile, password string) (tls.Certificate, error) {
	chain, err := os.ReadFile(certFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := os.ReadFile(keyFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err = decryptKey(key, []byte(password))
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("%s cannot be decrypted: %w", keyFile, err)
	}
	return tls.X509KeyPair(chain, key)
}

func readAuthorities(options config.TLS, neededBy string, logger *slog.Logger) (*x509.CertPool, error) {
	var paths, ignored []string
	if options.CACertDir != "" {
		var err error
		paths, ignored, err = listAuthorities(options.CACertDir)
		if err != nil {
			return nil, fmt.Errorf("tls-ca-cert-dir: %w", err)
		}
	}
	if len(ignored) > 0 {
		logger.Warn("these files in tls-ca-cert-dir are not trusted, because of their names", "files", ignored)
	}
	if options.CACertFile != "" {
		paths = append(paths, options.CACertFile)
	}
	pool := x509.NewCertPool()
	found := false
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("certificate authority: %w", err)
		}
		found = pool.AppendCertsFromPEM(text) || found
	}
	if !found {
		return nil, fmt.Errorf("%s needs a PEM certificate in tls-ca-cert-file, or in a .pem, .crt or .cer file in tls-ca-cert-dir", neededBy)
	}
	return pool, nil
}

var (
	hashedName      = regexp.MustCompile(`^[0-9a-f]{8}\.[0-9]+$`)
	certificateName = regexp.MustCompile(`(?i)\.(pem|crt|cer)$`)
)

// listAuthorities returns the paths of the files that are to be trusted, and the names of the others.
//
// OpenSSL trusts only the links that `openssl rehash` makes, so where there are any, they decide. Elsewhere
// the files count that it would link to. Hidden names are passed over: Kubernetes keeps its own folders under them.
func listAuthorities(dir string) (trusted, ignored []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, err
	}
	trustedName := certificateName
	if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return hashedName.MatchString(entry.Name()) }) {
		trustedName = hashedName
	}
	linked := map[string]bool{}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		switch {
		case strings.HasPrefix(entry.Name(), ".") || errors.Is(err, os.ErrNotExist) || err == nil && !info.Mode().IsRegular():
		case trustedName.MatchString(entry.Name()):
			trusted = append(trusted, path)
			target, _ := os.Readlink(path) // a plain file has none
			linked[filepath.Base(target)] = true
		default:
			ignored = append(ignored, entry.Name())
		}
	}
	return trusted, slices.DeleteFunc(ignored, func(name string) bool { return linked[name] }), nil
}
