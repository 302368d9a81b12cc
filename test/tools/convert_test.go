package tools

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

const library = "#!lua name=lib\nredis.register_function('one', function() return 1 end)"

// versionFlags ask for a file that the peer loads.
func versionFlags(peer harness.Peer) []string {
	return map[harness.Peer][]string{harness.Redis62: {"--rdb-version", "9"}, harness.Valkey: {"--rdb-version", "80"}}[peer]
}

func fillAll(c *harness.Client, peer harness.Peer) {
	c.FillVariety(peer)
	c.FillStreams(peer)
	if peer != harness.Redis62 {
		c.Must("FUNCTION", "LOAD", library)
	}
}

// expectSame compares by the server's own digest, and by what that leaves out: deadlines, groups and libraries.
func expectSame(t *testing.T, route string, peer harness.Peer, want, got *harness.Client) {
	t.Helper()
	if peer != harness.Redis62 {
		diff := want.Contents().Diff(got.Contents(), 0)
		if libraries := []string{"FUNCTION", "LIST", "WITHCODE"}; replies.Format(want.Must(libraries...)) != replies.Format(got.Must(libraries...)) {
			diff += "other libraries"
		}
		if diff != "" {
			t.Errorf("%s: %s", route, diff)
		}
	}
	if digest(want) != digest(got) {
		t.Errorf("%s: another digest", route)
	}
}

func TestFilesOfRealServersComeBackTheSame(t *testing.T) {
	harness.Slow(t)
	for _, peer := range harness.Peers {
		t.Run(string(peer), func(t *testing.T) {
			t.Parallel()
			node := peer.Start(t)
			origin := node.Client()
			fillAll(origin, peer)
			file := save(t, node)
			check := func(route, source string) {
				expectSame(t, route, peer, origin, loaded(t, peer, export(t, source, versionFlags(peer)...)))
				cairn(t, "diff", file, source)
			}
			check("export", file)
			check("JSON Lines", write(t, "keys.jsonl", cairn(t, "dump", file)))
			check("restore", restore(t, file))
		})
	}
}

func TestCommandsFeedRedisCLI(t *testing.T) {
	t.Parallel()
	node := harness.Redis88.Start(t)
	target := harness.Redis88.Start(t, "--proto-max-bulk-len", "4mb")
	origin := node.Client()
	fillAll(origin, harness.Redis88)
	commands := cairn(t, "dump", save(t, node), "--format", "resp")
	expectAll(t, commands, "APPEND")
	target.Client().Must("SET", "list:big", "of another type")
	for range 2 {
		pipe(t, target, commands)
		expectSame(t, "commands", harness.Redis88, origin, target.Client())
	}
	again := []string{"XADD", "stream:once", "IDMP", "producer", "message", "*", "f", "v"}
	target.Client().Expect(replies.Format(origin.Must(again...)), again...)
}

func pipe(t *testing.T, target *harness.Node, commands string) {
	t.Helper()
	cli := exec.Command(harness.Tool(t, "redis", "redis-cli"), "-p", strconv.Itoa(target.Port), "--pipe")
	cli.Stdin = strings.NewReader(commands)
	if out, err := cli.CombinedOutput(); err != nil || !strings.Contains(string(out), "errors: 0,") {
		t.Fatalf("%v: %s", err, out)
	}
}

func TestPublicSamplesComeBackTheSame(t *testing.T) {
	harness.Slow(t)
	root, err := harness.Root()
	harness.Check(t, err)
	files, _ := filepath.Glob(filepath.Join(root, "..", "shared", "rdb-samples", "*.rdb"))
	if len(files) == 0 {
		t.Skip("../shared/rdb-samples is missing")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			cairn(t, "inspect", file)
			lines := write(t, "keys.jsonl", cairn(t, "dump", file))
			for _, peer := range []harness.Peer{harness.Redis88, harness.Valkey} {
				node, err := load(t, peer, file)
				if err != nil {
					continue
				}
				want := digest(node.Client())
				check := func(source string) {
					loaded(t, peer, export(t, source, versionFlags(peer)...)).Expect("+"+want, "DEBUG", "DIGEST")
				}
				check(file)
				if read(t, lines) != "" {
					check(lines)
				}
				check(restore(t, file))
				return
			}
			t.Log("no server loads it")
		})
	}
}

func TestExportPicksTheOldestVersionAndRefusesAnOlderOne(t *testing.T) {
	t.Parallel()
	node := harness.Redis88.Start(t)
	c := node.Client()
	for _, step := range []struct{ command, header, older, lacks string }{
		{"XGROUP CREATE s g 0 MKSTREAM", "REDIS0011", "", ""},
		{"HSETEX h PXAT " + harness.FarDeadline + " FIELDS 1 f v", "REDIS0012", "11", `field deadlines, such as key "h"`},
		{"XADD s IDMP p m * f v", "REDIS0013", "80", `idempotent producers, such as key "s"`},
		{"ARSET a 5 x", "REDIS0014", "13", `type array, such as key "a"`},
	} {
		c.Must(strings.Fields(step.command)...)
		file := save(t, node)
		out := export(t, file)
		if header := read(t, out)[:9]; header != step.header || digest(loaded(t, harness.Redis88, out)) != digest(c) {
			t.Errorf("after %s: %s, or another digest", step.command, header)
		}
		out = newPath(t, "old.rdb")
		if step.older != "" {
			refused(t, step.lacks, "export", file, "--out", out, "--rdb-version", step.older)
			if left, _ := filepath.Glob(out + "*"); left != nil {
				t.Errorf("a failed export left %v", left)
			}
		}
	}
	c.Must("FUNCTION", "LOAD", library)
	out := newPath(t, "old.rdb")
	expectAll(t, cairn(t, "export", save(t, node), "--out", out, "--rdb-version", "9", "--drop-unsupported"),
		"field deadlines (1", "idempotent producers (1", "type array (1", "function libraries (1")
	old := loaded(t, harness.Redis62, out)
	old.Expect(`"v"`, "HGET", "h", "f")
	old.Expect(":1", "XLEN", "s")
	refused(t, "exists", "export", out, "--out", out)
	refused(t, "version 10", "export", out, "--out", newPath(t, "x"), "--rdb-version", "10")
}

func TestExportConvertsBetweenRedisAndValkey(t *testing.T) {
	t.Parallel()
	node := harness.Valkey.Start(t)
	node.Client().FillVariety(harness.Valkey)
	want := node.Client().Contents()
	forRedis := export(t, save(t, node))
	for peer, file := range map[harness.Peer]string{harness.Redis74: forRedis, harness.Valkey: export(t, forRedis, "--rdb-version", "80")} {
		if diff := want.Diff(loaded(t, peer, file).Contents(), 0); diff != "" {
			t.Errorf("%s: %s", peer, diff)
		}
	}
}

func TestTypesThatCairnLacksAreNeverDroppedInSilence(t *testing.T) {
	t.Parallel()
	node := harness.Redis88.Start(t)
	target := harness.Redis88.Start(t)
	for _, command := range []string{"SET k v", "ARMSET array 0 text 1 7 2 3.5 900 more-than-a-short-one", "VADD vectors VALUES 2 1 2 e"} {
		node.Client().Must(strings.Fields(command)...)
	}
	file := save(t, node)
	expectAll(t, cairn(t, "inspect", file), "array", "vectorset")
	lines := runWith(t, "", "dump", file)
	expectAll(t, lines.stdout+lines.stderr, `"module":"vectorset"`, `"elements":4`, "left out: values of type array")
	for _, source := range []string{file, write(t, "keys.jsonl", lines.stdout)} {
		refused(t, "not a type that Cairn serves", "restore", source, "--to", newPath(t, "data"))
		expectAll(t, cairn(t, "restore", source, "--to", newPath(t, "data"), "--drop-unsupported"), "array", "vectorset")
	}
	pipe(t, target, cairn(t, "dump", file, "--format", "resp"))
	for _, c := range []*harness.Client{target.Client(), loaded(t, harness.Redis88, export(t, file))} {
		c.Expect(`"3.5"`, "ARGET", "array", "2")
		c.Expect(":1", "VCARD", "vectors")
	}
}
