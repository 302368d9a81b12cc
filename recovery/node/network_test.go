package node_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cairn/cairn/recovery/node"
)

func TestANodeWithoutAListenerExpiresKeysAndInvalidates(t *testing.T) {
	n := open(t)
	expect(t, n, "CONFIG GET port", "[port 0]")
	cache := dialInProcess(t, n).send("HELLO 3").expect("proto 3")
	cache.send("CLIENT TRACKING ON").expect("OK")
	cache.send("MULTI\nSET k v PX 20\nGET k\nEXEC").expect("OK").expect("QUEUED").expect("QUEUED").expect("[OK v]")
	cache.expect("[invalidate [k]]")
	expect(t, n, "DBSIZE", "0")
}

func TestGoRedisSendsALongPipelineBeforeItReads(t *testing.T) {
	client := redis.NewClient(&redis.Options{Dialer: open(t).Dial, ReadTimeout: patience})
	defer client.Close()
	value := strings.Repeat("x", 1000)
	must(t, client.Set(t.Context(), "k", value, 0).Err())
	pipeline := client.Pipeline()
	var replies []*redis.StringCmd
	for range 20_000 {
		replies = append(replies, pipeline.Get(t.Context(), "k"), pipeline.Echo(t.Context(), value))
	}
	_, err := pipeline.Exec(t.Context())
	must(t, err)
	for i, reply := range replies {
		if reply.Val() != value {
			t.Fatalf("reply %d is %.20q", i, reply.Val())
		}
	}
}

func TestGoRedisSubscribesAndDialsAgain(t *testing.T) {
	n := open(t)
	client := redis.NewClient(&redis.Options{Dialer: n.Dial, DB: 3, ReadTimeout: patience})
	defer client.Close()
	must(t, client.Set(t.Context(), "k", "v", 0).Err())
	expect(t, n, "CLIENT KILL TYPE normal", "1")
	must(t, client.Get(t.Context(), "k").Err())

	subscriber := client.Subscribe(t.Context(), "news")
	defer subscriber.Close()
	await(t, n, "PUBLISH news hello", "1")
	if message := <-subscriber.Channel(); message.Payload != "hello" {
		t.Errorf("the message is %v", message)
	}
}

func TestListenNamesItsPortAndOutlastsChangesOfTheSettings(t *testing.T) {
	n := open(t)
	first, port := listen(t, n)
	second, _ := listen(t, n)
	expectPart(t, n, "INFO server", "tcp_port:"+port+"\r")
	expect(t, n, "CONFIG SET maxmemory 1gb", "OK")
	third := freePort(t)
	expect(t, n, "CONFIG SET port "+third, "OK")
	configured, err := net.ResolveTCPAddr("tcp", "127.0.0.1:"+third)
	must(t, err)
	for _, address := range []net.Addr{first, second, configured} {
		must(t, dial(t, address).send("PING").expect("PONG").Close())
	}
	_, err = n.Listen(first.String())
	expectError(t, err, syscall.EADDRINUSE)
}

// disguisedListener hides the kind of its connections and their addresses.
type disguisedListener struct{ net.Listener }

type disguisedConn struct{ net.Conn }

func (l disguisedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return disguisedConn{conn}, err
}

func (disguisedConn) RemoteAddr() net.Addr { return &net.UDPAddr{} }

func TestProtectedModeCoversAListenerOfAnUnknownKind(t *testing.T) {
	n := open(t, "io-threads 1")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, n.ListenOn(disguisedListener{listener}))
	must(t, dial(t, listener.Addr()).expect("DENIED").Close())
	expect(t, n, "CONFIG SET protected-mode no", "OK")
	must(t, dial(t, listener.Addr()).send("PING").expect("PONG").Close())
}

func TestNodesOfOneProcessKeepApartAndReplicate(t *testing.T) {
	primary := open(t)
	_, port := listen(t, primary)
	loner := open(t)
	replica := open(t)
	_, replicaPort := listen(t, replica)
	expect(t, replica, "REPLICAOF 127.0.0.1 "+port, "OK")
	expect(t, primary, "SET k v", "OK")
	await(t, replica, "GET k", "v")
	expect(t, loner, "GET k", "(nil)")
	expectPart(t, primary, "INFO replication", "port="+replicaPort+",")
}

func TestConfigRewriteSavesNoPortThatTheProgramChose(t *testing.T) {
	file := filepath.Join(t.TempDir(), "cairn.conf")
	must(t, os.WriteFile(file, []byte("save \"\"\nappendonly no\n"), 0o600))
	n, err := node.Open(file)
	must(t, err)
	defer n.Close()
	listen(t, n)
	expect(t, n, "CONFIG SET maxmemory 1gb", "OK")
	expect(t, n, "CONFIG REWRITE", "OK")
	text, err := os.ReadFile(file)
	must(t, err)
	if strings.Contains(string(text), "port") || !strings.Contains(string(text), "maxmemory") {
		t.Errorf("the file has %q", text)
	}
}
