package transport

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

func TestWhichFilesOfADirectoryAreAuthorities(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	link := func(name, target string) { harness.Check(t, os.Symlink(target, filepath.Join(dir, name))) }
	expect := func(wantTrusted, wantIgnored []string) {
		t.Helper()
		trusted, ignored, err := listAuthorities(dir)
		harness.Check(t, err)
		for i, path := range trusted {
			trusted[i] = filepath.Base(path)
		}
		if !slices.Equal(trusted, wantTrusted) || !slices.Equal(ignored, wantIgnored) {
			t.Errorf("trusted %q and ignored %q", trusted, ignored)
		}
	}

	// This is how Kubernetes mounts a secret.
	harness.Check(t, os.Mkdir(filepath.Join(dir, "..2027_01_02"), 0o700))
	link("..data", "..2027_01_02")
	link("ca.crt", "..data/ca.crt")
	for _, name := range []string{"..2027_01_02/ca.crt", "old.crt.disabled", "old.pem~", "second.PEM", ".hidden.crt"} {
		harness.Check(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	expect([]string{"ca.crt", "second.PEM"}, []string{"old.crt.disabled", "old.pem~"})

	link("0123abcd.0", "ca.crt")
	link("4567abcd.0", "old.crt")
	expect([]string{"0123abcd.0"}, []string{"old.crt.disabled", "old.pem~", "second.PEM"})
}

func TestKeysThatOpenSSLHasEncrypted(t *testing.T) {
	t.Parallel()
	openssl := harness.Tool(t, "redis", "openssl")
	_, certFile, keyFile := harness.SelfSigned(t, "server")
	for _, way := range [][]string{{"pkey", "-aes256"}, {"pkey", "-des3"}, {"pkey", "-aes128", "-traditional"}, {"pkcs8", "-topk8", "-scrypt"}} {
		encrypted := filepath.Join(t.TempDir(), "key.pem")
		harness.Check(t, exec.Command(openssl, append(way, "-in", keyFile, "-out", encrypted, "-passout", "pass:right")...).Run())
		for _, password := range []string{"right", "wrong", ""} {
			if _, err := readKeyPair(certFile, encrypted, password); (err == nil) != (password == "right") {
				t.Errorf("%s with %q: %v", way, password, err)
			}
		}
	}
}

func TestAKeyThatCannotBeDecryptedSaysWhy(t *testing.T) {
	t.Parallel()
	openssl := harness.Tool(t, "redis", "openssl")
	_, certFile, keyFile := harness.SelfSigned(t, "server")
	for way, want := range map[string]string{
		"pkey -aes256":                   "the password is wrong",
		"pkey -aes256 -traditional":      "the password is wrong",
		"pkey -camellia256":              "`openssl pkey -aes256",
		"pkey -camellia256 -traditional": "CAMELLIA-256-CBC",
		"pkcs8 -topk8 -v1 PBE-SHA1-3DES": "`openssl pkey -aes256",
	} {
		encrypted := filepath.Join(t.TempDir(), "key.pem")
		harness.Check(t, exec.Command(openssl, append(strings.Fields(way), "-in", keyFile, "-out", encrypted, "-passout", "pass:right")...).Run())
		if _, err := readKeyPair(certFile, encrypted, "wrong"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", way, err)
		}
	}
}
