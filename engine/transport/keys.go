package transport

import (
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/youmark/pkcs8"
)

var (
	errNoPassword    = errors.New("it needs a password: a server takes it from tls-key-file-pass or tls-client-key-file-pass")
	errWrongPassword = errors.New("the password is wrong")
)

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
			return nil, errNoPassword
		case isPKCS8:
			plain, err = decryptPKCS8(block.Bytes, password)
		default:
			plain, err = decryptTraditional(block, password)
		}
		if err != nil && !errors.Is(err, errWrongPassword) {
			err = fmt.Errorf("%w; `openssl pkey -aes256 -in OLD -out NEW` encrypts a sound key in a way that Cairn reads", err)
		}
		return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: plain}), err
	}
	return text, nil
}

//nolint:staticcheck // as for decryptKey
func decryptTraditional(block *pem.Block, password []byte) ([]byte, error) {
	plain, err := x509.DecryptPEMBlock(block, password)
	if err != nil && !errors.Is(err, x509.IncorrectPasswordError) {
		cipher, _, _ := strings.Cut(block.Headers["DEK-Info"], ",")
		return nil, fmt.Errorf("%q: %w", cipher, err)
	}
	// The format has no checksum, so a wrong password can give noise and no error.
	var structure asn1.RawValue
	rest, err := asn1.Unmarshal(plain, &structure)
	if err != nil || len(rest) > 0 {
		return nil, errWrongPassword
	}
	return plain, nil
}

func decryptPKCS8(encrypted, password []byte) (plain []byte, err error) {
	// The library hands a damaged length or initialisation vector to crypto/cipher, which panics.
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("the key is damaged: %v", failure)
		}
	}()
	key, err := pkcs8.ParsePKCS8PrivateKey(encrypted, password)
	// The library's errors differ only by their text.
	if err != nil && strings.Contains(err.Error(), "incorrect password") {
		return nil, errWrongPassword
	}
	if err != nil {
		return nil, err
	}
	return x509.MarshalPKCS8PrivateKey(key)
}
