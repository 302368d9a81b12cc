package replication

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

var onRedis = flag.Bool("redis", false, "put Redis in Cairn's place under Sentinel, to check the test")

const (
	service = "cache"
	// patientMs is how long Sentinel waits for a node, but for when one has been killed. A busy machine causes no failover.
	patientMs = "60000"
)

// A group is three nodes and three Sentinels, with the files that the manual shows.
type group struct {
	t                *testing.T
	nodes, sentinels []*harness.Node
}

func startGroup(t *testing.T) *group {
	return startGroupOf(t, func(int) *harness.Node { return newNode(t) })
}

// startGroupOf starts the nodes that prepare gives, the first as the primary.
func startGroupOf(t *testing.T, prepare func(index int) *harness.Node) *group {
	files := harness.CodeBlocks(t, "sentinel.md", "conf")
	g := &group{t: t}
	for i := range 3 {
		node := prepare(i)
		file := files[0] + "user tester on >tester-secret ~* &* +@all\n"
		if i > 0 {
			file += "replicaof " + hostAndPort(g.nodes[0]) + "\n"
		}
		node.UseConfigFile(file)
		harness.Check(t, node.Start())
		g.nodes = append(g.nodes, node)
	}
	for range 3 {
		sentinel := harness.Redis88.New(t)
		sentinel.UseConfigFile(strings.Replace(files[1], "10.0.0.1 6379", hostAndPort(g.nodes[0]), 1))
		sentinel.Args = []string{"--sentinel"}
		harness.Check(t, sentinel.Start())
		g.sentinels = append(g.sentinels, sentinel)
	}
	g.tell("SET", service, "down-after-milliseconds", patientMs, "failover-timeout", "5000")
	g.tell("DEBUG", "ask-period", "200", "tilt-trigger", patientMs)
	g.hurry()
	g.awaitSettled(g.nodes[0])
	return g
}

func newNode(t *testing.T) *harness.Node {
	if *onRedis {
		return harness.Redis88.New(t, "--appendonly", "yes", "--repl-diskless-sync-delay", "0")
	}
	return harness.NewCairn(t)
}

func admin(node *harness.Node) *harness.Client {
	c := node.Client()
	c.Must("AUTH", "tester", "tester-secret")
	return c
}

// ask sends a SENTINEL command, and returns the reply as text.
func ask(sentinel *harness.Node, args ...string) string {
	c := sentinel.Client()
	defer c.Close()
	c.Must("AUTH", "watcher-secret")
	return replies.Format(c.Do(append([]string{"SENTINEL"}, args...)...))
}

func (g *group) tell(args ...string) {
	g.t.Helper()
	for _, sentinel := range g.sentinels {
		if reply := ask(sentinel, args...); reply != "+OK" {
			g.t.Fatalf("SENTINEL %q: %s", args, reply)
		}
	}
}

// await waits until the condition holds for each Sentinel in turn.
func (g *group) await(what string, condition func(sentinel *harness.Node) bool) {
	g.t.Helper()
	for _, sentinel := range g.sentinels {
		harness.Eventually(g.t, what, func() bool {
			time.Sleep(20 * time.Millisecond) // each question takes a connection
			return condition(sentinel)
		})
	}
}

func names(sentinel, node *harness.Node) bool {
	return strings.Contains(ask(sentinel, "GET-MASTER-ADDR-BY-NAME", service), strconv.Quote(strconv.Itoa(node.Port)))
}

// awaitSettled waits until both other nodes follow the primary, and every Sentinel knows all that it needs for a failover.
// It asks only the Sentinels, which close a node's connections when they change its role.
func (g *group) awaitSettled(primary *harness.Node) {
	g.t.Helper()
	g.await("Sentinel knows the group", func(sentinel *harness.Node) bool {
		replicas := ask(sentinel, "REPLICAS", service)
		return names(sentinel, primary) && strings.Contains(ask(sentinel, "MASTER", service), `"flags" "master"`) &&
			strings.Count(replicas, `"flags" "slave"`) == 2 && strings.Count(replicas, `"master-link-status" "ok"`) == 2 &&
			strings.Count(replicas, fmt.Sprintf(`"master-port" "%d"`, primary.Port)) == 2 &&
			strings.Count(ask(sentinel, "SENTINELS", service), `"flags" "sentinel"`) == 2
	})
}

// awaitReplicas waits until every Sentinel shows a field with that value for so many replicas.
func (g *group) awaitReplicas(count int, field, value string) {
	g.t.Helper()
	shown := fmt.Sprintf("%q %q", field, value)
	g.await("Sentinel shows "+shown, func(sentinel *harness.Node) bool {
		return strings.Count(ask(sentinel, "REPLICAS", service), shown) == count
	})
}

// hurry makes the Sentinels quick to learn of a change.
func (g *group) hurry() {
	g.t.Helper()
	g.tell("DEBUG", "info-period", "200", "publish-period", "200", "ping-period", "200")
}

// failOver calls begin, and waits until the Sentinels name another primary.
//
// They must not hurry meanwhile, since their deadlines are a few of those periods, whereas a failover asks for INFO only once
// a second. The leader would find what it knows of the replicas too old, or the others would undo its promotion before they hear of it.
func (g *group) failOver(old *harness.Node, begin func()) (successor *harness.Node) {
	g.t.Helper()
	g.tell("DEBUG", "info-period", "2000", "publish-period", "2000", "ping-period", "1000")
	begin()
	g.await("Sentinel names another primary", func(sentinel *harness.Node) bool { return !names(sentinel, old) })
	g.tell("SET", service, "down-after-milliseconds", patientMs)
	g.hurry()
	return g.nodes[slices.IndexFunc(g.nodes, func(node *harness.Node) bool { return names(g.sentinels[0], node) })]
}

// losePatience lets the Sentinels find that a node is down.
func (g *group) losePatience() { g.tell("SET", service, "down-after-milliseconds", "1000") }

// An application writes numbered keys through go-redis's failover client, and notes those that WAIT confirms.
type application struct {
	client *redis.Client
	copies int64 // the replicas that must confirm
	next   int

	mu        sync.Mutex
	confirmed []string
}

func (g *group) newApplication(copies int64) *application {
	options := &redis.FailoverOptions{MasterName: service, SentinelPassword: "watcher-secret", Username: "app", Password: "app-secret"}
	for _, sentinel := range g.sentinels {
		options.SentinelAddrs = append(options.SentinelAddrs, sentinel.Addr())
	}
	a := &application{client: redis.NewFailoverClient(options), copies: copies}
	g.t.Cleanup(func() { a.client.Close() })
	return a
}

func (a *application) write() error {
	ctx := context.Background()
	key := "key:" + strconv.Itoa(a.next)
	a.next++
	pipeline := a.client.Pipeline()
	pipeline.Set(ctx, key, "value", 0)
	copies := pipeline.Do(ctx, "WAIT", a.copies, 1000)
	if _, err := pipeline.Exec(ctx); err == nil && copies.Val().(int64) >= a.copies {
		a.mu.Lock()
		a.confirmed = append(a.confirmed, key)
		a.mu.Unlock()
	}
	time.Sleep(5 * time.Millisecond) // leaves the processor to other tests
	return nil
}

func (a *application) keys() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.confirmed)
}

func (a *application) awaitProgress(t *testing.T) {
	t.Helper()
	before := len(a.keys())
	harness.Eventually(t, "the application's writes are confirmed", func() bool { return len(a.keys()) > before+20 })
}

func (g *group) expectEverywhere(primary *harness.Node, keys []string) {
	g.t.Helper()
	admin(primary).Expect(":"+strconv.Itoa(len(keys)), append([]string{"EXISTS"}, keys...)...)
	for _, node := range g.nodes {
		if node != primary {
			sameData(g.t, admin(primary), admin(node))
		}
	}
}

func TestSentinelReplacesAKilledPrimary(t *testing.T) {
	t.Parallel()
	g := startGroup(t)
	app := g.newApplication(1)
	old := g.nodes[0]
	stop := keepDoing(t, app.write)
	app.awaitProgress(t)

	old.Kill()
	// Sentinel chooses by the offsets that it has last seen, which must be the final ones.
	g.awaitReplicas(2, "master-link-status", "err")
	primary := g.failOver(old, g.losePatience)
	app.awaitProgress(t)

	harness.Check(t, old.Start())
	g.awaitSettled(primary)
	app.awaitProgress(t)
	stop()
	g.expectEverywhere(primary, app.keys())

	// With no Sentinel left, the roles can come only from the rewritten files.
	for _, node := range slices.Concat(g.sentinels, g.nodes) {
		node.Kill()
	}
	for _, node := range g.nodes {
		harness.Check(t, node.Start())
	}
	awaitField(t, admin(primary), "connected_slaves", "2")
	g.expectEverywhere(primary, app.keys())
}

// The old primary keeps one replica for a moment after the other is promoted, so both must confirm.
func TestSentinelFailsOverOnRequest(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	g := startGroup(t)
	app := g.newApplication(2)
	old := g.nodes[0]
	stop := keepDoing(t, app.write)
	app.awaitProgress(t)

	primary := g.failOver(old, func() {
		harness.Eventually(t, "the failover starts", func() bool { return ask(g.sentinels[0], "FAILOVER", service) == "+OK" })
	})
	g.awaitSettled(primary)
	app.awaitProgress(t)
	stop()
	g.expectEverywhere(primary, app.keys())
}
