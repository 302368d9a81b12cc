package differential

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/generator"
	"github.com/cairn/cairn/test/harness"
)

// beyondValkey matches the commands whose effect cannot be put in Valkey's terms.
var beyondValkey = regexp.MustCompile(`(?is)^(XNACK|XCFGSET|XIDMPRECORD|XADD .* IDMP|(XADD|XTRIM) .* ACKED)`)

var refusal = regexp.MustCompile(`is sending an error.*`)

// TestRealReplicasFollowRandomCommands sends random commands to Cairn, whose real replicas must apply its stream without an error and hold its data.
func TestRealReplicasFollowRandomCommands(t *testing.T) {
	for _, peer := range []harness.Peer{harness.Redis88, harness.Valkey} {
		for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
			t.Run(fmt.Sprint(peer, "/seed=", seed), func(t *testing.T) {
				t.Parallel()
				c := newChain(t, seed, peer)
				for _, name := range generator.Families(t) {
					t.Run(name, func(t *testing.T) {
						c.t = t
						c.play(generator.Templates(t, name))
					})
				}
			})
		}
	}
}

// A chain is a Cairn and its replica. In its pair, redis is the replica.
type chain struct {
	pair
	*generator.Drawing
	replica *harness.Node
	writer  *harness.Client
	// reference is a Redis 8.8 that dumps again what Cairn has dumped, in a version that Valkey refuses.
	reference *harness.Client
	peer      harness.Peer
}

func newChain(t *testing.T, seed uint64, peer harness.Peer) *chain {
	c := &chain{pair: pair{t: t}, Drawing: generator.NewDrawing(seed), peer: peer}
	// Only one of the two has tiny thresholds, which must not show in the data.
	primaryLimits := tinyThresholds
	replicaLimits := []string(nil)
	c.Threshold = 8
	if seed%2 == 0 {
		primaryLimits, replicaLimits = replicaLimits, primaryLimits
	}
	primary := harness.StartCairn(t, slices.Concat(primaryLimits, []string{"--appendfsync", "no"})...)
	replica := peer.Start(t, slices.Concat(replicaLimits, []string{"--repl-diskless-load", "swapdb", "--replicaof", "127.0.0.1", strconv.Itoa(primary.Port)})...)
	c.replica, c.writer, c.cairn, c.redis = replica, primary.Client(), primary.Client(), replica.Client()
	c.reference = harness.StartRedis(t).Client()
	c.Dump = c.somePayload
	c.Libraries = func() string {
		c.reference.Must("FUNCTION", "RESTORE", string(c.cairn.Must("FUNCTION", "DUMP").Text), "FLUSH")
		return string(c.reference.Must("FUNCTION", "DUMP").Text)
	}
	c.compare()
	return c
}

// somePayload returns some key's value as Cairn or Redis 8.8 dumps it.
func (c *chain) somePayload() string {
	key := c.cairn.Must("RANDOMKEY")
	if key.Null {
		return "no payload"
	}
	payload := string(c.cairn.Must("DUMP", string(key.Text)).Text)
	if c.IntN(2) == 0 {
		c.reference.Must("RESTORE", "k", "0", payload, "REPLACE")
		payload = string(c.reference.Must("DUMP", "k").Text)
	}
	return payload
}

func (c *chain) play(background, own []generator.Template) {
	c.writer.Must("RESET")
	c.writer.Must("FLUSHALL")
	c.redis.Must("CONFIG", "RESETSTAT")
	c.history = nil
	for step := range *steps / 4 {
		templates := own
		if c.IntN(10) == 0 {
			templates = background
		}
		for _, args := range c.Draw(templates[c.IntN(len(templates))]) {
			if c.peer != harness.Valkey || !beyondValkey.MatchString(strings.Join(args, " ")) {
				c.history = append(c.history, command{args: args})
				c.ask(c.writer, "Cairn", command{args: args})
			}
		}
		if c.IntN(8) == 0 {
			c.writer.Do("EXEC") // refused outside a transaction
		}
		if step%50 == 0 {
			c.compare()
		}
	}
	c.compare()
	c.resync()
}

// resync has the replica ask for a history that Cairn does not know, and so load the data as a file.
func (c *chain) resync() {
	c.note("full sync")
	port := c.redis.Field("replication", "master_port")
	c.redis.Must("REPLICAOF", "NO", "ONE")
	c.redis.Must("REPLICAOF", "127.0.0.1", port)
	c.compare()
}

func (c *chain) compare() {
	harness.Check(c.t, harness.AwaitReplica(c.cairn.Conn, c.redis.Conn))
	if errors := c.redis.Field("stats", "unexpected_error_replies"); errors != "0" {
		c.fail(nil, "the replica refused commands:\n%s", strings.Join(refusal.FindAllString(c.replica.Output(), -1), "\n"))
	}
	want, blurred := c.contents(c.cairn)
	got, alsoBlurred := c.contents(c.redis)
	if diff := want.Diff(got, 0); diff != "" {
		var keys []string
		for _, key := range want.Differing(got, 0) {
			keys = append(keys, key.Name)
		}
		c.fail(keys, "the replica's data differs:\n%s", diff)
	}
	c.same(command{args: []string{"FUNCTION", "LIST", "WITHCODE"}, marker: "@unordered"})
	if !blurred && !alsoBlurred {
		c.same(command{args: []string{"DEBUG", "DIGEST"}})
	}
}

func (c *chain) same(question command) {
	c.pair.compare(question, question.rule(), c.redis.Must(question.args...), c.cairn.Must(question.args...))
}

var streamLag = regexp.MustCompile(`"lag" [^\]]*`)

// contents leaves out what a server's own ways decide, and reports whether DEBUG DIGEST would show any of that.
func (c *chain) contents(client *harness.Client) (contents harness.Contents, blurred bool) {
	contents = client.Contents()
	for key, entry := range contents {
		// In Redis too, the sign of a zero score depends on the encoding.
		if strings.HasPrefix(entry.Value, "zset") && strings.Contains(entry.Value, `"-0"`) {
			entry.Value = strings.ReplaceAll(entry.Value, `"-0"`, `"0"`)
			blurred = true
		}
		// Valkey has its own estimate of a group's lag, and its own digest of a field's deadline.
		if c.peer == harness.Valkey {
			entry.Value = streamLag.ReplaceAllString(entry.Value, "")
			blurred = blurred || slices.ContainsFunc(entry.Deadlines[1:], func(deadline int64) bool { return deadline > 0 })
		}
		contents[key] = entry
	}
	return contents, blurred
}
