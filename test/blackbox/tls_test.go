package blackbox

import (
	"crypto/tls"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/test/harness"
)

// secureNode is a server with a TLS port, whose certificate is its own authority.
type secureNode struct {
	*harness.Node
	t                 *testing.T
	addr, port        string
	certFile, keyFile string
}

func newSecureNode(t *testing.T, node *harness.Node) *secureNode {
	n := &secureNode{Node: node, t: t, addr: harness.FreeAddr(t)}
	_, n.port, _ = net.SplitHostPort(n.addr)
	_, n.certFile, n.keyFile = harness.SelfSigned(t, "server")
	n.Args = slices.Concat([]string{"--tls-port", n.port, "--tls-auth-clients", "no"}, n.identity(), n.Args)
	return n
}

func startSecure(t *testing.T, directives ...string) *secureNode {
	n := newSecureNode(t, harness.NewCairn(t, directives...))
	harness.Check(t, n.Start())
	return n
}

func (n *secureNode) identity() []string {
	return []string{"--tls-cert-file", n.certFile, "--tls-key-file", n.keyFile, "--tls-ca-cert-file", n.certFile}
}

// ping reports whether a client is served, and how.
func (n *secureNode) ping(options *tls.Config) (state tls.ConnectionState, served bool) {
	options.InsecureSkipVerify = true
	conn, err := tls.Dial("tcp", n.addr, options)
	if err != nil {
		return state, false
	}
	defer conn.Close()
	harness.Check(n.t, conn.SetDeadline(time.Now().Add(harness.Patience)))
	if _, err = conn.Write([]byte("PING\r\n")); err == nil {
		_, err = conn.Read(make([]byte, 16))
	}
	return conn.ConnectionState(), err == nil
}

// negotiate returns the suite that OpenSSL's client gets, or "(NONE)".
func (n *secureNode) negotiate(options ...string) string {
	client := exec.Command(harness.Tool(n.t, "redis", "openssl"), append([]string{"s_client", "-connect", n.addr}, options...)...)
	out, _ := client.Output() // a refusal shows in the output
	_, rest, _ := strings.Cut(string(out), "Cipher is ")
	suite, _, _ := strings.Cut(rest, "\n")
	return suite
}

func TestCiphersAreChosenAsRedisChoosesThem(t *testing.T) {
	t.Parallel()
	const aes128, aes256, chaCha = "ECDHE-ECDSA-AES128-GCM-SHA256", "ECDHE-ECDSA-AES256-GCM-SHA384", "ECDHE-ECDSA-CHACHA20-POLY1305"
	directives := []string{"--tls-ciphers", "aRSA:CHACHA20:EECDH+AESGCM:!AES128", "--tls-ciphersuites", "TLS_AES_256_GCM_SHA384"}
	for _, node := range []*harness.Node{harness.NewCairn(t, directives...), harness.Redis88.New(t, directives...)} {
		n := newSecureNode(t, node)
		harness.Check(t, n.Start())
		expect := func(want string, options ...string) {
			t.Helper()
			if got := n.negotiate(options...); got != want {
				t.Errorf("%s with %q chose %q, not %s", n.Command[0], options, got, want)
			}
		}
		expect("(NONE)", "-tls1_2", "-cipher", aes128)
		expect(aes256, "-tls1_2", "-cipher", aes128+":"+aes256+":"+chaCha)
		expect(chaCha, "-tls1_2", "-cipher", chaCha+":"+aes256)
		n.Client().Must("CONFIG", "SET", "tls-prefer-server-ciphers", "yes")
		expect(chaCha, "-tls1_2", "-cipher", aes256+":"+chaCha)
		expect("(NONE)", "-tls1_3", "-ciphersuites", "TLS_AES_128_GCM_SHA256")
		expect("TLS_AES_256_GCM_SHA384", "-tls1_3", "-ciphersuites", "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384")
	}
}

func TestCipherListsThatCannotBeHonouredAreRefused(t *testing.T) {
	t.Parallel()
	n := startSecure(t)
	client := n.Client()
	for _, change := range [][]string{{"tls-ciphers", "DHE+AESGCM"}, {"tls-ciphers", "ALL@SECLEVEL=5"}, {"tls-ciphersuites", "TLS_AES_256_GCM_SHA384"}} {
		expectPrefix(t, client.Do("CONFIG", "SET", change[0], change[1]), "ERR CONFIG SET failed", change)
	}
	client.Must("CONFIG", "SET", "tls-ciphers", "DHE+AESGCM", "tls-protocols", "TLSv1.3")
	if _, served := n.ping(new(tls.Config)); !served {
		t.Error("TLS 1.3 needs none of tls-ciphers")
	}
	expectRefusal(t, newSecureNode(t, harness.NewCairn(t, "--tls-ciphersuites", "TLS_AES_128_CCM_SHA256")).Node, "tls-ciphersuites")
}

func TestSessionsResumeOnlyAsLongAsAllowed(t *testing.T) {
	t.Parallel()
	n := startSecure(t, "--tls-ciphers", "HIGH")
	resumesAfter := func(pause time.Duration, version uint16) bool {
		options := &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(1), MaxVersion: version}
		n.ping(options)
		time.Sleep(pause)
		state, served := n.ping(options)
		if !served {
			t.Fatal("the client was not served")
		}
		return state.DidResume
	}
	if !resumesAfter(0, tls.VersionTLS12) || !resumesAfter(0, tls.VersionTLS13) {
		t.Error("a fresh session was not resumed")
	}
	n.Client().Must("CONFIG", "SET", "tls-session-cache-timeout", "1")
	if resumesAfter(1100*time.Millisecond, tls.VersionTLS13) {
		t.Error("an old session was resumed")
	}
	n.Client().Must("CONFIG", "SET", "tls-session-cache-timeout", "300", "tls-session-caching", "no")
	if resumesAfter(0, tls.VersionTLS12) || resumesAfter(0, tls.VersionTLS13) {
		t.Error("a session was resumed without caching")
	}
}

func TestARetiredAuthorityIsDistrustedAsRedisDistrustsIt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	current, currentFile, _ := harness.SelfSigned(t, "current")
	old, oldFile, _ := harness.SelfSigned(t, "old")
	harness.Check(t, os.Symlink(filepath.Dir(currentFile), filepath.Join(dir, "..data")))
	harness.Check(t, os.Symlink("..data/cert.pem", filepath.Join(dir, "ca.crt")))
	harness.Check(t, os.Rename(oldFile, filepath.Join(dir, "old.crt.disabled")))
	check := func(node *harness.Node) {
		n := newSecureNode(t, node)
		n.Args = append(n.Args, "--tls-auth-clients", "yes", "--tls-ca-cert-dir", dir)
		harness.Check(t, n.Start())
		for certificate, want := range map[*tls.Certificate]bool{&current: true, &old: false} {
			show := func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certificate, nil }
			if _, served := n.ping(&tls.Config{GetClientCertificate: show}); served != want {
				t.Errorf("%s served %s: %v", n.Command[0], certificate.Leaf.Subject, served)
			}
		}
	}
	check(harness.NewCairn(t))
	harness.Check(t, exec.Command(harness.Tool(t, "redis", "openssl"), "rehash", dir).Run())
	check(harness.NewCairn(t))
	check(harness.Redis88.New(t))
}

func TestCertificatesAreReadAgainByThemselves(t *testing.T) {
	t.Parallel()
	n := startSecure(t, "--tls-auto-reload-interval", "1")
	shows := func(name string) bool {
		state, served := n.ping(new(tls.Config))
		return served && state.PeerCertificates[0].Subject.CommonName == name
	}
	_, certFile, keyFile := harness.SelfSigned(t, "renewed")
	harness.Check(t, os.Rename(certFile, n.certFile))
	n.AwaitOutput("the old ones stay")
	if !shows("server") {
		t.Error("the old certificate is gone")
	}
	harness.Check(t, os.Rename(keyFile, n.keyFile))
	harness.Eventually(t, "the new certificate is shown", func() bool { return shows("renewed") })
}

func TestMigrateAndReplicationObeyTheTLSSettings(t *testing.T) {
	t.Parallel()
	target := startSecure(t, "--tls-auth-clients", "yes", "--tls-ciphers", "AESGCM")
	// Left to itself, the target would choose AES-128, which the source does not allow.
	source := harness.StartCairn(t, append(target.identity(),
		"--tls-cluster", "yes", "--tls-replication", "yes", "--tls-ciphersuites", "TLS_AES_256_GCM_SHA384")...).Client()
	source.Must("MSET", "moved", "1", "kept", "1")
	source.Expect("+OK", "MIGRATE", "127.0.0.1", target.port, "moved", "0", "60000")
	target.Client().Expect(`"1"`, "GET", "moved")

	source.Must("CONFIG", "SET", "tls-protocols", "TLSv1.2", "tls-ciphers", "CHACHA20")
	expectPrefix(t, source.Do("MIGRATE", "127.0.0.1", target.port, "kept", "0", "60000"), "IOERR", nil)
	source.Must("REPLICAOF", "127.0.0.1", target.port)
	harness.Eventually(t, "the link is refused", func() bool {
		return strings.Contains(source.Must("INFO", "replication").String(), "handshake failure")
	})
	source.Must("CONFIG", "SET", "tls-ciphers", "CHACHA20:AES256")
	harness.Eventually(t, "the link is up", func() bool { return source.Field("replication", "master_link_status") == "up" })
}
