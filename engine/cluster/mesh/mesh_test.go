package mesh

import (
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/test/harness"
)

const (
	secret      = "cluster-secret=0123456789abcdef"
	otherSecret = "cluster-secret=fedcba9876543210"
)

// node is a mesh that echoes on the channel "echo".
type node struct {
	*Mesh
	address, logFile string
}

func start(t *testing.T, directives ...string) *node {
	t.Helper()
	port, err := harness.FreePort()
	harness.Check(t, err)
	settings, err := config.Parse([]string{"cluster-port=" + strconv.Itoa(port)}, directives)
	harness.Check(t, err)
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	harness.Check(t, err)
	t.Cleanup(func() { log.Close() })
	m, err := Listen(settings, slog.New(slog.NewTextHandler(log, nil)))
	harness.Check(t, err)
	t.Cleanup(func() { m.Close() })
	go echo(m.Listener("echo"))
	return &node{m, "127.0.0.1:" + strconv.Itoa(port), log.Name()}
}

func echo(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		_, _ = io.Copy(conn, conn) // the caller checks what comes back
		conn.Close()
	}
}

func (n *node) logged(text string) int {
	log, _ := os.ReadFile(n.logFile) // an unreadable log has no lines
	return strings.Count(string(log), text)
}

func (n *node) expectEcho(t *testing.T, from *node) {
	t.Helper()
	conn, err := n.Dial(t.Context(), from.address, "echo")
	harness.Check(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, "hello")
	harness.Check(t, err)
	if got, err := readBytes(conn, 5); string(got) != "hello" {
		t.Fatalf("the echo is %q, %v", got, err)
	}
}

func withCertificate(t *testing.T) []string {
	_, cert, key := harness.SelfSigned(t, "node")
	return []string{"tls-cluster=yes", "tls-auth-clients=no", "tls-cert-file=" + cert, "tls-key-file=" + key, "tls-ca-cert-file=" + cert}
}

func TestNodesThatAreSetUpAlikeTalk(t *testing.T) {
	for name, directives := range map[string][]string{"plain": nil, "secret": {secret}, "certificates": withCertificate(t)} {
		t.Run(name, func(t *testing.T) { start(t, directives...).expectEcho(t, start(t, directives...)) })
	}
}

func TestBothNodesSayOnceHowTheyDiffer(t *testing.T) {
	for name, test := range map[string]struct {
		caller, called []string
		want           string
	}{
		"secret":       {[]string{secret}, []string{otherSecret}, "differ in cluster-secret"},
		"name":         {[]string{"cluster-name=other"}, nil, "differ in cluster-name"},
		"authority":    {withCertificate(t), withCertificate(t), "does not accept the other's certificate"},
		"plain caller": {nil, withCertificate(t), "only one of the two ends uses TLS"},
		"plain called": {withCertificate(t), nil, "only one of the two ends uses TLS"},
	} {
		t.Run(name, func(t *testing.T) {
			caller, called := start(t, test.caller...), start(t, test.called...)
			for range 3 {
				if _, err := caller.Dial(t.Context(), called.address, "echo"); err == nil || !strings.Contains(err.Error(), test.want) {
					t.Fatalf("dialling gives %v", err)
				}
			}
			harness.Eventually(t, "the called node complains", func() bool { return called.logged(test.want) > 0 })
			if caller.logged(test.want) != 1 || called.logged(test.want) != 1 {
				t.Errorf("they complain %d and %d times", caller.logged(test.want), called.logged(test.want))
			}
		})
	}
}

func TestACallerMustProveItselfToo(t *testing.T) {
	foreign, _, _ := harness.SelfSigned(t, "stranger")
	for _, called := range []*node{start(t, secret), start(t, withCertificate(t)...)} {
		for _, shown := range [][]tls.Certificate{nil, {foreign}} {
			conn, err := tls.Dial("tcp", called.address, &tls.Config{InsecureSkipVerify: true, Certificates: shown})
			harness.Check(t, err)
			if errors.Join(greeting{"cairn", "echo"}.write(conn), readVerdict(conn)) == nil {
				t.Errorf("a caller with %d foreign certificates is welcome", len(shown))
			}
			conn.Close()
		}
	}
}

func TestAChannelIsServedWhileItHasAListener(t *testing.T) {
	n := start(t, "bind-source-addr=127.0.0.1")
	n.Listener("echo").Close()
	for _, ch := range []Channel{"echo", "unknown"} {
		if _, err := n.Dial(t.Context(), n.address, ch); !errors.Is(err, errNoListener) {
			t.Errorf("%s gives %v", ch, err)
		}
	}
	go echo(n.Listener("echo"))
	n.expectEcho(t, n)
	n.Close()
	if _, err := n.Listener("late").Accept(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("after Close, Accept gives %v", err)
	}
}

func TestSilentConnectionsDoNotKeepNodesOut(t *testing.T) {
	n := start(t)
	var silent []net.Conn
	for range maxStrangers + 1 {
		conn, err := net.Dial("tcp", n.address)
		harness.Check(t, err)
		defer conn.Close()
		silent = append(silent, conn)
	}
	n.expectEcho(t, n)
	harness.Check(t, silent[0].SetDeadline(time.Now().Add(harness.Patience)))
	if _, err := readBytes(silent[0], 1); !errors.Is(err, io.EOF) {
		t.Errorf("the oldest one gives %v", err)
	}
}

func TestWithoutProtectionOnlyLoopbackIsAllowed(t *testing.T) {
	for _, directive := range []string{"bind=*", "cluster-peers=node.invalid:6379", "cluster-announce-ip=node.invalid"} {
		settings, err := config.Parse(nil, []string{directive})
		harness.Check(t, err)
		if err := new(Mesh).secure(settings, nil); !errors.Is(err, errOnlyLoopback) {
			t.Errorf("%s gives %v", directive, err)
		}
	}
	// The check is called by itself, so that nothing is sent if it is broken.
	if err := start(t).dialer.Control("tcp", "192.0.2.1:16379", nil); !errors.Is(err, errOnlyLoopback) {
		t.Errorf("dialling another machine gives %v", err)
	}
}

func TestAShortSecretIsRefused(t *testing.T) {
	if _, err := trustSecret("hunter2"); err == nil || !strings.Contains(err.Error(), "openssl rand") {
		t.Errorf("it gives %v", err)
	}
}
