package replication

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

var shardNames = []string{"first", "second", "third", "fourth"}

// A router sends a command to the right one of some nodes, and returns the reply as text.
type router func(args ...string) (string, error)

// startProxy runs nutcracker with the manual's file, but for the addresses, and returns where it listens.
func startProxy(t *testing.T, nodes []*harness.Node) string {
	program := harness.Tool(t, "nutcracker", "nutcracker")
	addr := harness.FreeAddr(t)
	text := strings.Replace(harness.CodeBlocks(t, "sharding.md", "yaml")[0], "127.0.0.1:22121", addr, 1)
	for i, node := range nodes {
		if shown := fmt.Sprintf("10.0.0.%d:6379", i+1); strings.Contains(text, shown) {
			text = strings.Replace(text, shown, node.Addr(), 1)
		} else {
			text += fmt.Sprintf("    - %s:1 %s\n", node.Addr(), shardNames[i])
		}
	}
	if strings.Contains(text, "10.0.0.") {
		t.Fatalf("the file names a node that is not the test's:\n%s", text)
	}
	dir := t.TempDir()
	harness.Check(t, os.WriteFile(filepath.Join(dir, "nutcracker.yml"), []byte(text), 0o600))
	_, statsPort, _ := strings.Cut(harness.FreeAddr(t), ":")
	proxy := exec.Command(program, "-c", "nutcracker.yml", "-o", "/dev/stderr", "-p", "pid", "--stats-addr", "127.0.0.1", "--stats-port", statsPort)
	libraries, err := filepath.Glob(filepath.Join(filepath.Dir(filepath.Dir(program)), "usr", "lib", "*"))
	harness.Check(t, err)
	proxy.Dir, proxy.Env = dir, []string{"LD_LIBRARY_PATH=" + strings.Join(libraries, ":")}
	harness.Launch(t, proxy)
	harness.AwaitListener(t, addr)
	return addr
}

func dial(t *testing.T, addr string) *harness.Conn {
	conn, err := harness.Dial(addr)
	harness.Check(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func proxyRouter(t *testing.T, nodes []*harness.Node) router {
	conn := dial(t, startProxy(t, nodes))
	return func(args ...string) (string, error) {
		reply, err := conn.Must(args...)
		return string(reply.Text), err
	}
}

// newRing has the manual's options, and gives up on a dead node at once.
func newRing(t *testing.T, nodes []*harness.Node) *redis.Ring {
	options := &redis.RingOptions{
		Addrs:       map[string]string{},
		HeartbeatFn: func(context.Context, *redis.Client) bool { return true },
		MaxRetries:  -1, DialerRetries: 1, DialerRetryTimeout: time.Millisecond, ReadTimeout: harness.Patience,
	}
	for i, node := range nodes {
		options.Addrs[shardNames[i]] = node.Addr()
	}
	ring := redis.NewRing(options)
	t.Cleanup(func() { ring.Close() })
	return ring
}

func ringRouter(t *testing.T, nodes []*harness.Node) router {
	ring := newRing(t, nodes)
	return func(args ...string) (string, error) {
		words := make([]any, len(args))
		for i, arg := range args {
			words[i] = arg
		}
		reply, err := ring.Do(t.Context(), words...).Text()
		if errors.Is(err, redis.Nil) {
			err = nil
		}
		return reply, err
	}
}

func startShards(t *testing.T, count int) (nodes []*harness.Node) {
	for range count {
		nodes = append(nodes, harness.StartCairn(t, "--appendfsync", "everysec"))
	}
	return nodes
}

const shardedKeys = 600

func shardedKey(i int) string { return "user:" + strconv.Itoa(i) }

// census reads every key, each of which was set to its own name.
func (r router) census(t *testing.T) (found, missing, failed int) {
	for i := range shardedKeys {
		switch value, err := r("GET", shardedKey(i)); {
		case err != nil:
			failed++
		case value == "":
			missing++
		case value == shardedKey(i):
			found++
		default:
			t.Fatalf("%s holds %q", shardedKey(i), value)
		}
	}
	return found, missing, failed
}

func expectShare(t *testing.T, what string, keys, nodes int) {
	t.Helper()
	if fair := shardedKeys / nodes; keys < fair*2/3 || keys > fair*4/3 {
		t.Fatalf("%s %d of %d keys", what, keys, shardedKeys)
	}
}

func TestShardsDieReturnAndMultiply(t *testing.T) {
	t.Parallel()
	for name, newRouter := range map[string]func(*testing.T, []*harness.Node) router{"nutcracker": proxyRouter, "Ring": ringRouter} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			nodes := startShards(t, 4)
			route := newRouter(t, nodes[:3])
			for i := range shardedKeys {
				_, err := route("SET", shardedKey(i), shardedKey(i))
				harness.Check(t, err)
			}
			var share int
			for _, node := range nodes[:3] {
				share = int(node.Client().Must("DBSIZE").Int)
				expectShare(t, "a node has", share, 3)
			}

			nodes[2].Kill()
			if _, missing, failed := route.census(t); missing != 0 || failed != share {
				t.Fatalf("without a node of %d keys, %d fail and %d are missing", share, failed, missing)
			}
			harness.Check(t, nodes[2].Start())
			harness.Eventually(t, "every key is back", func() bool {
				found, _, _ := route.census(t)
				return found == shardedKeys
			})

			_, missing, failed := newRouter(t, nodes).census(t)
			expectShare(t, "a new node hides", missing, 4)
			if failed != 0 {
				t.Fatalf("%d reads fail", failed)
			}
		})
	}
}

// apart returns a key that is not on the node that holds the given one.
func apart(t *testing.T, nodes []*harness.Node, route router, key string) string {
	for i := 0; ; i++ {
		for _, name := range []string{key, shardedKey(i)} {
			_, err := route("SET", name, name)
			harness.Check(t, err)
		}
		if !slices.ContainsFunc(nodes, func(node *harness.Node) bool { return node.Client().Must("EXISTS", key, shardedKey(i)).Int == 2 }) {
			return shardedKey(i)
		}
	}
}

const readSecondKey = "return redis.call('GET', KEYS[2])"

func TestWhatPassesThroughNutcracker(t *testing.T) {
	t.Parallel()
	nodes := startShards(t, 3)
	addr := startProxy(t, nodes)
	far := apart(t, nodes, proxyRouter(t, nodes), "near")
	conn := dial(t, addr)
	for _, exchange := range [][]string{
		{"+OK", "MSET", "near", "1", far, "2", "{near}:also", "3"},
		{`["1" "2" "3"]`, "MGET", "near", far, "{near}:also"},
		{`"3"`, "EVAL", readSecondKey, "2", "near", "{near}:also"},
		{"$nil", "EVAL", readSecondKey, "2", "near", far},
		{":2", "DEL", "near", far},
		{":1", "HSET", "hash", "f", "v"}, {":1", "RPUSH", "list", "v"}, {":1", "ZADD", "zset", "1", "v"}, {":1", "EXPIRE", "zset", "100"},
		{":1", "SADD", "near", "v"}, {":1", "SADD", far, "v"}, {":1", "SADD", "{near}:set", "v"},
		{`["v"]`, "SINTER", "near", "{near}:set"}, {"[]", "SINTER", "near", far},
	} {
		reply, err := conn.Do(exchange[1:]...)
		harness.Check(t, err)
		if replies.Format(reply) != exchange[0] {
			t.Errorf("%q gives %s, not %s", exchange[1:], replies.Format(reply), exchange[0])
		}
	}
	for _, line := range []string{
		"HELLO 3", "MULTI", "BLPOP list 1", "SUBSCRIBE news", "PUBLISH news v", "SCAN 0", "KEYS *", "INFO", "FLUSHALL",
		"XADD events * f v", "FCALL f 1 near", "HEXPIRE hash 100 FIELDS 1 f", "SELECT 1",
	} {
		if reply, err := dial(t, addr).Do(strings.Fields(line)...); err == nil {
			t.Errorf("%s is answered with %s", line, replies.Format(reply))
		}
	}
}

func TestWhatPassesThroughARing(t *testing.T) {
	t.Parallel()
	nodes := startShards(t, 3)
	ctx := t.Context()
	ring := newRing(t, nodes)
	far := apart(t, nodes, ringRouter(t, nodes), "near")
	results, err := ring.TxPipelined(ctx, func(tx redis.Pipeliner) error {
		tx.Set(ctx, "{near}:also", "tagged", 0)
		tx.Get(ctx, far)
		return nil
	})
	harness.Check(t, err)
	subscription := ring.Subscribe(ctx, "news")
	defer subscription.Close()
	_, err = subscription.Receive(ctx)
	harness.Check(t, err)
	for _, result := range []struct {
		got  fmt.Stringer
		want string
	}{
		{results[1], far},
		{ring.MGet(ctx, "near", "{near}:also", far), "[near tagged <nil>]"},
		{ring.Eval(ctx, readSecondKey, []string{"near", "{near}:also"}), "tagged"},
		{ring.Eval(ctx, readSecondKey, []string{"near", far}), "redis: nil"},
		{ring.XAdd(ctx, &redis.XAddArgs{Stream: "events", ID: "1-1", Values: []string{"f", "v"}}), "1-1"},
		{ring.XLen(ctx, "events"), "1"},
		{ring.RPush(ctx, "list", "v"), "1"},
		{ring.BLPop(ctx, harness.Patience, "list"), "[list v]"},
		{ring.Publish(ctx, "news", "v"), "1"},
	} {
		if !strings.HasSuffix(result.got.String(), ": "+result.want) {
			t.Errorf("%s, not %s", result.got, result.want)
		}
	}
}
