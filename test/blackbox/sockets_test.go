package blackbox

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cairn/cairn/test/harness"
)

func connect(t *testing.T, options *redis.Options) *redis.Client {
	options.MaxRetries = -1
	options.ReadTimeout = harness.Patience
	options.WriteTimeout = harness.Patience
	client := redis.NewClient(options)
	t.Cleanup(func() { client.Close() })
	return client
}

// exercise goes through what a driver must do besides plain replies: long
// ones, streamed ones, pipelines, blocking and messages.
func exercise(t *testing.T, client *redis.Client) {
	ctx := context.Background()
	long := strings.Repeat("x", 3<<20)
	pipeline := client.Pipeline()
	pipeline.Set(ctx, "long", long, 0)
	for i := range 10_000 {
		pipeline.RPush(ctx, "list", i)
	}
	gotLong := pipeline.Get(ctx, "long")
	gotList := pipeline.LRange(ctx, "list", 0, -1)
	_, err := pipeline.Exec(ctx)
	harness.Check(t, err)
	if gotLong.Val() != long || len(gotList.Val()) != 10_000 || gotList.Val()[9999] != "9999" {
		t.Errorf("got %d bytes and %d elements", len(gotLong.Val()), len(gotList.Val()))
	}

	subscription := client.Subscribe(ctx, "news")
	defer subscription.Close()
	_, err = subscription.Receive(ctx)
	harness.Check(t, err)
	go func() { client.Publish(ctx, "news", client.BLPop(ctx, 0, "queue").Val()[1]) }()
	harness.Eventually(t, "a client blocks", func() bool { return strings.Contains(client.Info(ctx).Val(), "blocked_clients:1") })
	client.RPush(ctx, "queue", "job")
	if message, err := subscription.ReceiveMessage(ctx); err != nil || message.Payload != "job" {
		t.Errorf("got %v, %v", message, err)
	}
}

func TestTLSWithClientCertificates(t *testing.T) {
	t.Parallel()
	server, certFile, keyFile := harness.SelfSigned(t, "server")
	trusted, authorityFile, _ := harness.SelfSigned(t, "app")
	unknown, _, _ := harness.SelfSigned(t, "app")
	port, err := harness.FreePort()
	harness.Check(t, err)
	harness.StartCairn(t, "--tls-port", strconv.Itoa(port), "--tls-cert-file", certFile, "--tls-key-file", keyFile,
		"--tls-ca-cert-file", authorityFile, "--tls-auth-clients-user", "CN", "--user", "app", "on", "~*", "&*", "+@all")
	roots := x509.NewCertPool()
	roots.AddCert(server.Leaf)
	with := func(certificates ...tls.Certificate) *redis.Client {
		return connect(t, &redis.Options{Addr: "127.0.0.1:" + strconv.Itoa(port), TLSConfig: &tls.Config{RootCAs: roots, Certificates: certificates}})
	}

	exercise(t, with(trusted))
	if name := with(trusted).ACLWhoAmI(context.Background()).Val(); name != "app" {
		t.Errorf("the certificate made the client %q", name)
	}
	for _, refused := range []*redis.Client{with(), with(unknown)} {
		if refused.Ping(context.Background()).Err() == nil {
			t.Error("a client without a trusted certificate was served")
		}
	}
}

// socketPath is outside the test's own directory, which can be longer than a socket's path may be.
func socketPath(t *testing.T) string {
	dir, err := os.MkdirTemp("", "cairn")
	harness.Check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return filepath.Join(dir, "s")
}

func TestUnixSocketSurvivesAKill(t *testing.T) {
	t.Parallel()
	path := socketPath(t)
	node := harness.StartCairn(t, "--unixsocket", path, "--unixsocketperm", "700", "--io-threads", "3")
	node.Crash()
	exercise(t, connect(t, &redis.Options{Network: "unix", Addr: path}))
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("got %v, %v", info, err)
	}
}
