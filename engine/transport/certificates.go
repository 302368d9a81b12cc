package transport

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/youmark/pkcs8"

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

// decryptKey returns the PEM text of a key that is encrypted in either of OpenSSL's ways, and any other text as it is.
//
//nolint:staticcheck // OpenSSL's older way is deprecated, but keys that were made in it are still in use
func decryptKey(text, password []byte) ([]byte, error) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		var plain []byte
		var err error
		switch isPKCS8 := block.Type == "ENCRYPTED PRIVATE KEY"; {
		case !isPKCS8 && !x509.IsEncryptedPEMBlock(block):
			continue
		case len(password) == 0:
			err = errors.New("it needs tls-key-file-pass, or tls-client-key-file-pass")
		case isPKCS8:
			plain, err = decryptPKCS8(block.Bytes, password)
		default:
			plain, err = x509.DecryptPEMBlock(block, password)
		}
		return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: plain}), err
	}
	return text, nil
}

func decryptPKCS8(encrypted, password []byte) (plain []byte, err error) {
	// The library hands a damaged length or initialisation vector to crypto/cipher, which panics.
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("the key is damaged: %v", failure)
		}
	}()
	key, err := pkcs8.ParsePKCS8PrivateKey(encrypted, password)
	if err != nil {
		return nil, err
	}
	return x509.MarshalPKCS8PrivateKey(key)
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
