package blackbox

import (
	"net"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/redcon"

	"github.com/cairn/cairn/test/harness"
)

// expectPing runs `cairn ping`, which must succeed just if PONG is wanted. A first argument may set REDISCLI_AUTH.
func expectPing(t *testing.T, want string, args ...string) {
	t.Helper()
	env := []string{}
	if strings.HasPrefix(args[0], "REDISCLI_AUTH=") {
		env = args[:1]
		args = args[1:]
	}
	cmd := exec.Command(harness.Cairn(t), append([]string{"ping", "--timeout", harness.Patience.String()}, args...)...)
	cmd.Env = env
	out, _ := cmd.CombinedOutput() // the status is checked below
	status := 1
	if want == "PONG" {
		status = 0
	}
	if !strings.Contains(string(out), want) || cmd.ProcessState.ExitCode() != status {
		t.Errorf("%q: status %d and %q, want %q", args, cmd.ProcessState.ExitCode(), out, want)
	}
}

func TestPingLogsInOverTCPAndAUnixSocket(t *testing.T) {
	t.Parallel()
	socket := socketPath(t)
	node := harness.StartCairn(t, "--unixsocket", socket, "--user probe on >other +ping")
	port := strconv.Itoa(node.Port)
	expectPing(t, "PONG", "-p", port)
	expectPing(t, "PONG", "REDISCLI_AUTH=needless", "-s", socket)
	node.Client().Must("CONFIG", "SET", "requirepass", "a\xff b")
	expectPing(t, "set REDISCLI_AUTH", "-p", port)
	expectPing(t, "WRONGPASS", "-p", port, "-a", "wrong")
	expectPing(t, "PONG", "REDISCLI_AUTH=a\xff b", "-p", port)
	expectPing(t, "PONG", "-s", socket, "--user", "probe", "--pass", "other")
	node.Kill()
	expectPing(t, "connection refused", "-p", port)
	node = harness.StartCairn(t, "--rename-command", "AUTH", "")
	expectPing(t, "unknown command 'AUTH'\n", "-p", strconv.Itoa(node.Port), "-a", "secret")
}

func TestPingOverTLS(t *testing.T) {
	t.Parallel()
	n := startSecure(t, "--tls-auth-clients", "yes")
	_, stranger, _ := harness.SelfSigned(t, "stranger")
	expectPing(t, "PONG", "-p", n.port, "--cacert", n.certFile, "--cert", n.certFile, "--key", n.keyFile)
	expectPing(t, "PONG", "-p", n.port, "--insecure", "--cert", n.certFile, "--key", n.keyFile)
	expectPing(t, "unknown authority", "-p", n.port, "--cacert", stranger)
	expectPing(t, "unknown authority", "-p", n.port, "--tls")
	expectPing(t, "cert", "-p", n.port, "--cacert", n.certFile)
	expectPing(t, "--tls", "-p", n.port)
}

func TestPingFailsOnAServerThatLoadsOrIsSilent(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Check(t, err)
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	expectPing(t, "no answer within 50ms", "-p", port, "--timeout", "50ms")
	go func() {
		// It serves until the listener is closed.
		_ = redcon.Serve(listener, func(conn redcon.Conn, _ redcon.Command) { conn.WriteError("LOADING wait") }, nil, nil)
	}()
	expectPing(t, "LOADING wait", "-p", port)
}

func TestPingChecksTheRole(t *testing.T) {
	t.Parallel()
	primary := strconv.Itoa(harness.StartCairn(t).Port)
	replica := strconv.Itoa(harness.StartCairn(t, "--replicaof", "127.0.0.1", primary).Port)
	expectPing(t, "PONG", "-p", primary, "--role", "primary")
	expectPing(t, "PONG", "-p", replica, "--role", "replica")
	expectPing(t, "PONG", "-p", replica, "--role", "any")
	expectPing(t, "does not serve as a primary", "-p", replica, "--role", "primary")
	expectPing(t, "does not serve as a replica", "-p", primary, "--role", "replica")
}
