package node_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"testing"
	"time"

	"github.com/cairn/cairn/engine/arena"
	"github.com/cairn/cairn/recovery/node"
	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/leaks"
)

// scene is the nodes and connections of one round. The nodes close first, so their clients are still there then.
type scene struct {
	t     *testing.T
	dir   string
	nodes []*node.Node
	peers []io.Closer
}

func expectNoLeak(t *testing.T, rounds int, play func(s *scene)) {
	t.Helper()
	dir := t.TempDir()
	// A program may well go on pointing to a node that it has closed.
	var closed []*node.Node
	leaks.Check(t, rounds, func() {
		s := &scene{t: t, dir: dir}
		play(s)
		for _, n := range s.nodes {
			must(t, n.Close())
		}
		for _, p := range s.peers {
			_ = p.Close() // TLS fails to say goodbye
		}
		closed = append(closed, s.nodes...)
	})
	for _, n := range closed {
		expectError(t, n.Err(), node.ErrClosed)
	}
}

func (s *scene) open(directives ...string) *node.Node {
	s.t.Helper()
	dir, err := os.MkdirTemp(s.dir, "")
	must(s.t, err)
	n, err := node.Open(append([]string{"dir", dir, "appendfsync no"}, directives...)...)
	must(s.t, err)
	s.nodes = append(s.nodes, n)
	return n
}

func (s *scene) keep(p *peer) *peer {
	s.peers = append(s.peers, p)
	return p
}

func fill(t *testing.T, n *node.Node) {
	t.Helper()
	const script = "for i = 1, 5000 do redis.call('SET', i, string.rep('x', 200)) redis.call('RPUSH', 'list', string.rep('y', 2000)) end"
	_, err := n.Do(t.Context(), "EVAL", script, "0")
	must(t, err)
}

func TestManyRoundsLeaveNothing(t *testing.T) {
	expectNoLeak(t, 50, func(s *scene) {
		expect(t, s.open(), "SET k v EX 100", "OK")
		expect(t, s.open(`save ""`, "appendonly no"), "SET k v", "OK")
	})
}

func TestClientsInEveryStateLeaveNothing(t *testing.T) {
	for _, loops := range []string{"0", "2"} {
		t.Run("io-threads "+loops, func(t *testing.T) {
			expectNoLeak(t, 3, func(s *scene) {
				n := s.open("io-threads", loops)
				fill(t, n)
				address, _ := listen(t, n)
				expect(t, n, "XGROUP CREATE stream group 0 MKSTREAM", "OK")
				expect(t, n, "XADD stream 1-1 f v", "1-1")
				expectPart(t, n, "XREADGROUP GROUP group first STREAMS stream >", "1-1")
				for _, line := range []string{
					"BLPOP never 0", "BLPOP never 1000", "WAIT 1 0", "XREADGROUP GROUP group second BLOCK 0 CLAIM 1000000 STREAMS stream >",
					"SUBSCRIBE news", "PSUBSCRIBE *", "MONITOR", "CLIENT TRACKING ON BCAST", "WATCH k\nMULTI\nSET k v",
					"LRANGE list 0 -1\nKEYS *", "*2\r\n$4\r\nECHO\r\n$100000", "PSYNC ? -1",
				} {
					s.keep(dial(t, address)).send(line)
					s.keep(dialInProcess(t, n)).send(line)
				}
				await(t, n, "INFO clients", "blocked_clients:8\r")
				await(t, n, "INFO replication", "connected_slaves:2\r")
				expect(t, n, "CONFIG SET shutdown-timeout 0", "OK")
				expectPart(t, n, "BGSAVE", "Background")
			})
		})
	}
}

func TestABusyScriptLeavesNothing(t *testing.T) {
	for _, loops := range []string{"0", "1"} {
		expectNoLeak(t, 3, func(s *scene) {
			n := s.open("io-threads", loops, "busy-reply-threshold 1")
			address, _ := listen(t, n)
			s.keep(dial(t, address)).send(`EVAL "redis.call('SET', 'k', 'v') while true do end" 0` + "\nSET after v")
			await(t, n, "GET k", "BUSY")
		})
	}
}

func TestAReplicaLinkLeavesNothing(t *testing.T) {
	round := 0
	expectNoLeak(t, 3, func(s *scene) {
		primary := s.open()
		fill(t, primary)
		_, port := listen(t, primary)
		replica := s.open("replicaof", "127.0.0.1", port)
		expect(t, primary, "SET k v", "OK")
		await(t, replica, "GET k", "v")
		// This one is closed in the middle of its full sync.
		s.open("replicaof", "127.0.0.1", port)
		await(t, primary, "INFO replication", "connected_slaves:2\r")
		round++
		if round%2 == 0 {
			slices.Reverse(s.nodes)
		}
	})
}

func TestTLSAndTheHTTPPortLeaveNothing(t *testing.T) {
	pair, certFile, keyFile := harness.SelfSigned(t, "node")
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AddCert(pair.Leaf)
	tlsPort := freePort(t)
	httpPort := freePort(t)
	expectNoLeak(t, 5, func(s *scene) {
		s.open("tls-port", tlsPort, "tls-cert-file", certFile, "tls-key-file", keyFile, "tls-auth-clients no", "http-port", httpPort)
		// This client never begins its handshake.
		silent, err := net.Dial("tcp", "127.0.0.1:"+tlsPort)
		s.keep(newPeer(t, silent, err))
		secure, err := tls.Dial("tcp", "127.0.0.1:"+tlsPort, trust)
		s.keep(newPeer(t, secure, err)).send("SUBSCRIBE news").expect("news")

		plain, err := net.Dial("tcp", "127.0.0.1:"+httpPort)
		scraper := s.keep(newPeer(t, plain, err)).send("GET /metrics HTTP/1.1\r\nHost: node\r\n")
		response, err := http.ReadResponse(scraper.replies, nil)
		must(t, err)
		must(t, response.Body.Close())
		if response.StatusCode != http.StatusOK {
			t.Fatalf("the metrics give %s", response.Status)
		}
	})
}

func TestAFailedOpenLeavesNothing(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	_, port, _ := net.SplitHostPort(taken.Addr().String())
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "dump.rdb"), []byte("REDIS0011 and then nonsense"), 0o600))
	free := freePort(t)
	leaks.Check(t, 3, func() {
		for _, directives := range []string{"port " + port, "http-port " + port, "rename-command nonsense x", "port " + free} {
			if _, err := node.Open("dir", dir, "io-threads 1", directives); err == nil {
				t.Fatalf("the node opens with %s", directives)
			}
		}
	})
}

func TestANodeLeavesTheProcessAlone(t *testing.T) {
	read := func() (values [3]uint64) {
		samples := []metrics.Sample{{Name: "/gc/gogc:percent"}, {Name: "/gc/gomemlimit:bytes"}, {Name: "/sched/gomaxprocs:threads"}}
		metrics.Read(samples)
		for i, sample := range samples {
			values[i] = sample.Value.Uint64()
		}
		return values
	}
	before := read()
	n := open(t, "io-threads 32", "maxmemory 64mb")
	fill(t, n)
	expect(t, n, "FLUSHALL", "OK")
	// These pages go back although nothing of cmd/cairn runs here.
	for began := time.Now(); arena.Resident() > arena.InUse(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > patience {
			t.Fatal("the free pages stay with the process")
		}
	}
	if after := read(); after != before {
		t.Errorf("GOGC, GOMEMLIMIT and GOMAXPROCS were %v, and are %v", before, after)
	}
	if _, pattern := http.DefaultServeMux.Handler(httptest.NewRequest(http.MethodGet, "/debug/pprof/", nil)); pattern != "" {
		t.Error("the program's own HTTP server would serve profiles")
	}
}
