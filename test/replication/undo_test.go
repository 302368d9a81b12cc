package replication

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

// undoHowTo is the commands of the how-to. They are run as they are printed, but for addresses and the user.
type undoHowTo struct {
	single, sentinel, find, look, send, check, overwrite, findBreak, unfollow, rewind string
}

func readUndoHowTo(t *testing.T) undoHowTo {
	b := harness.CodeBlocks(t, "undo-flushall.md", "sh")
	return undoHowTo{b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7], b[8], b[9]}
}

// operator returns a function that runs commands beside a node's data directory.
func operator(t *testing.T, node *harness.Node, definePrimary string) func(blocks ...string) string {
	home := t.TempDir()
	harness.Check(t, os.Symlink(node.Dir, filepath.Join(home, "cairn-data")))
	harness.Check(t, os.Symlink(harness.Cairn(t), filepath.Join(home, "cairn")))
	return func(blocks ...string) string {
		t.Helper()
		runShell(t, `cd "$home"; PATH=$home:$PATH; exec > output`+"\n"+definePrimary+strings.Join(blocks, ""), "home="+home)
		output, err := os.ReadFile(filepath.Join(home, "output"))
		harness.Check(t, err)
		return string(output)
	}
}

func (g *group) operator(node *harness.Node, howTo undoHowTo) func(blocks ...string) string {
	local := strings.NewReplacer("10.0.0.1", "127.0.0.1", "26379", strconv.Itoa(g.sentinels[0].Port), "admin", "tester")
	return operator(g.t, node, local.Replace(howTo.sentinel))
}

func expectPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("%q is not in:\n%.3000s", phrase, text)
		}
	}
}

func expectContents(t *testing.T, want harness.Contents, c *harness.Client) {
	t.Helper()
	if diff := want.Diff(c.Contents(), 0); diff != "" {
		t.Fatal(diff)
	}
}

func TestTheHowToUndoesAFlushallOnOneServer(t *testing.T) {
	t.Parallel()
	howTo := readUndoHowTo(t)
	node := harness.StartCairn(t)
	run := operator(t, node, strings.Replace(howTo.single, "6379", strconv.Itoa(node.Port), 1))
	c := node.Client()
	c.Must("MSET", "lost", "v", "counter:a", "100", "name", "old")
	c.Must("FLUSHALL")
	c.Must("SAVE")
	c.Must("MSET", "counter:a", "1", "name", "new", "since", "v")

	output := run(howTo.find, howTo.look, howTo.send, howTo.check)
	expectPhrases(t, output, "client FLUSHALL", "1 added, 1 removed, 2 changed", "errors: 0", `~ db0 "counter:a"`, "1 added, 0 removed, 2 changed")
	c.Expect(`["v" "1" "new" "v"]`, "MGET", "lost", "counter:a", "name", "since")
	expectPhrases(t, run(howTo.find, howTo.overwrite, howTo.rewind), "errors: 0", "Restored 3 keys")
	c.Expect(`["v" "100" "new" "v"]`, "MGET", "lost", "counter:a", "name", "since")
}

func TestTheHowToUndoesMistakesUnderSentinel(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	howTo := readUndoHowTo(t)
	g := startGroup(t)
	primary := g.nodes[0]
	c := admin(primary)
	c.FillVariety(harness.Redis88)
	c.FillStreams(harness.Redis88)
	c.Must("FUNCTION", "LOAD", "#!lua name=own\nredis.register_function('own', function() return 1 end)")
	c.Must("SET", "count", "1000000")
	want := c.Contents()
	expectEverywhere := func() {
		t.Helper()
		g.awaitSettled(primary)
		expectContents(t, want, admin(primary))
		admin(primary).Expect(":1", "FCALL", "own", "0")
		for _, replica := range g.nodes[1:] {
			sameData(t, admin(primary), admin(replica))
		}
	}

	// A client counts all the while, and the keys come from a replica's history.
	c.Must("FLUSHALL")
	c.Must("RPUSH", "list:big", "since")
	c.Must("INCR", "count")
	// A replica acknowledges only what is in its log, whereas its INFO shows what it has applied.
	c.Expect(":2", "WAIT", "2", "0")
	var count atomic.Int64
	count.Store(1)
	stop := keepDoing(t, countOn(admin(primary).Conn, nil, &count))
	expectPhrases(t, g.operator(g.nodes[1], howTo)(howTo.find, howTo.look, howTo.send, howTo.check), "errors: 0")
	stop()
	now := c.Contents()
	for _, name := range []string{"count", "list:big"} {
		key := harness.Key{DB: "0", Name: name}
		want[key] = now[key]
	}
	c.Expect(`["since"]`, "LRANGE", "list:big", "0", "-1")
	c.Expect(strconv.Quote(strconv.FormatInt(count.Load(), 10)), "GET", "count")
	expectEverywhere()

	other := harness.StartCairn(t)
	other.Client().Must("ACL", "SETUSER", "replicator", "on", ">replicator-secret", "+@all")
	other.Client().Must("MSET", "foreign", "v", "count", "foreign")
	follow(t, c, other.Addr())
	for _, node := range g.nodes {
		reader := admin(node)
		harness.Eventually(t, "the data is replaced", func() bool { return reader.Do("EXISTS", "foreign").Int == 1 })
	}
	output := g.operator(primary, howTo)(howTo.findBreak, howTo.unfollow, howTo.look, howTo.send, howTo.check)
	expectPhrases(t, output, " keys\n", "errors: 0", "0 added, 0 removed, 0 changed")
	expectEverywhere()
}
