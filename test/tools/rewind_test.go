package tools

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/test/harness"
)

func TestEveryReaderRewinds(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t)
	c := node.Client()
	c.Must("MSET", "kept", "old", "lost", "v")
	time.Sleep(3 * time.Millisecond)
	then := time.Now().Format(time.RFC3339Nano)
	time.Sleep(3 * time.Millisecond)
	c.Must("FLUSHALL")
	c.Must("MSET", "kept", "new", "added", "v")
	backup := newPath(t, "backup.tar.zst")
	cairn(t, "backup", node.Dir, "--out", backup)

	for _, source := range []string{node.Dir, backup} {
		for _, moment := range []string{"--at=" + then, "--before=2"} {
			expectAll(t, cairn(t, "get", source, "kept", moment), `"old"`)
			refused(t, "has no key", "get", source, "added", moment)
			expectAll(t, cairn(t, "dump", source, moment), `"lost"`, `"old"`)
			expectAll(t, cairn(t, "analyze", source, moment, "--json"), `"lost"`)
			past := export(t, source, moment)
			expectAll(t, cairn(t, "diff", source, past, moment), "2 the same")
			expectAll(t, runWith(t, "", "diff", source, moment).stdout, `+ db0 "added"`, `~ db0 "kept"`, `- db0 "lost"`)
		}
	}

	file := export(t, node.Dir)
	for _, args := range [][]string{{"get", file, "k"}, {"dump", file}, {"analyze", file}, {"diff", file, node.Dir}, {"export", file, "--out", newPath(t, "out")}} {
		refused(t, "RDB file has no history", append(args, "--before=2")...)
	}
	refused(t, "outside the history", "dump", node.Dir, "--before=99")
	refused(t, "numbered from 1", "dump", node.Dir, "--before=0")
	refused(t, "can't be used together", "dump", node.Dir, "--before=2", "--snapshot")
	refused(t, "give a second source", "diff", node.Dir)
	refused(t, "takes only one", "analyze", node.Dir, backup, "--before=2")
	refused(t, "--format resp", "dump", node.Dir, "--keep-existing")
}

func TestCommandsCanKeepExistingKeys(t *testing.T) {
	t.Parallel()
	original := harness.StartCairn(t)
	c := original.Client()
	c.FillVariety(harness.Redis88)
	c.FillStreams(harness.Redis88)
	c.Must("SETRANGE", "beyond a transaction", fmt.Sprint(33<<20), "end")
	c.Must("PEXPIREAT", "beyond a transaction", harness.FarDeadline)
	c.Must("FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function('f', function() return 'old' end)")
	commands := cairn(t, "dump", original.Dir, "--format", "resp", "--keep-existing")
	overdue := write(t, "overdue", `{"key":"due","type":"list","value":["v"],"deadline":1000000000000}`)
	commands += cairn(t, "dump", overdue, "--format", "resp", "--keep-existing")

	since := func(c *harness.Client) {
		c.Must("DEL", "raw", "huge", "hash:long", "volatile")
		c.Must("MSET", "huge", "new", "hash:long", "new", "volatile", "new")
		c.Must("RPUSH", "raw", "new")
		c.Must("FUNCTION", "LOAD", "REPLACE", "#!lua name=lib\nredis.register_function('f', function() return 'new' end)")
	}
	since(c)
	for _, node := range []*harness.Node{harness.StartCairn(t, "--appendfsync", "no"), harness.StartRedis(t)} {
		since(node.Client())
		pipe := exec.Command(harness.Tool(t, "redis", "redis-cli"), "-p", fmt.Sprint(node.Port), "--pipe")
		pipe.Stdin = strings.NewReader(commands)
		if output, err := pipe.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		got := node.Client()
		if digest(got) != digest(c) {
			t.Fatalf("the data differs:\n%.2000s", c.Contents().Diff(got.Contents(), 0))
		}
		got.Expect(`"new"`, "FCALL", "f", "0")
		got.Must("XADD", "stream:once", "IDMP", "producer", "message", "*", "f", "v")
		got.Expect(fmt.Sprint(":", c.Must("XLEN", "stream:once").Int), "XLEN", "stream:once")
	}
}
