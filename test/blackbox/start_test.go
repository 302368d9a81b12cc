package blackbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

func TestArgumentsAreReadAsRedisReadsThem(t *testing.T) {
	t.Parallel()
	args := []string{`--save ""`, `--masterauth "a b\x21"`, "--masteruser", `"kept"`, "--maxmemory", "", "--oom-score-adj-values 1 2", "3"}
	for _, node := range []*harness.Node{harness.StartCairn(t, args...), harness.StartRedis(t, args...)} {
		client := node.Client()
		for name, want := range map[string]string{"save": "", "masterauth": "a b!", "masteruser": `"kept"`, "maxmemory": "0", "oom-score-adj-values": "1 2 3"} {
			if got := replies.Strings(client.Must("CONFIG", "GET", name))[1]; got != want {
				t.Errorf("%s has %s %q", node.Command[0], name, got)
			}
		}
	}
}

func TestTotalSystemMemoryIsRedis(t *testing.T) {
	t.Parallel()
	want := harness.StartRedis(t).Client().Field("memory", "total_system_memory")
	if got := harness.StartCairn(t).Client().Field("memory", "total_system_memory"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestVersionOptions(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{"--version": "cairn ", "serve --version": "Redis server v=8.8.0 (cairn ", "serve -v": "Redis server v="} {
		out, err := exec.Command(harness.Cairn(t), strings.Fields(args)...).Output()
		if err != nil || !strings.HasPrefix(string(out), want) {
			t.Errorf("%s: %q, %v", args, out, err)
		}
	}
}

func TestADaemonNamedRedisServerReadsStandardInput(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// A link would not do: the daemon is started by the name of the file itself.
	program := filepath.Join(dir, "redis-server")
	harness.Check(t, exec.Command("cp", harness.Cairn(t), program).Run())
	addr := harness.FreeAddr(t)
	_, port, _ := strings.Cut(addr, ":")
	pidFile := filepath.Join(dir, "pid")
	cmd := exec.Command(program, "-", "--bind", "127.0.0.1", "--port", port, "--dir", filepath.Join(dir, "data"), "--pidfile", pidFile)
	cmd.Stdin = strings.NewReader("daemonize yes\ntimeout 77\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	conn, err := harness.Dial(addr)
	harness.Check(t, err)
	defer conn.Close()
	reply, err := conn.Must("CONFIG", "GET", "timeout")
	if err != nil || replies.Format(reply) != `["timeout" "77"]` {
		t.Errorf("%s, %v", replies.Format(reply), err)
	}
	if _, err := conn.Do("SHUTDOWN", "NOSAVE"); err == nil {
		t.Fatal("the daemon has not stopped")
	}
	// It drops its clients first, and its directory cannot be removed while it still changes that.
	harness.Eventually(t, "the daemon has removed its pid file", func() bool {
		_, err := os.Stat(pidFile)
		return os.IsNotExist(err)
	})
}

var directiveLike = regexp.MustCompile(`^[a-z0-9_-]{2,60}$`)

// allSettings asks a peer for each word in its program, since CONFIG GET shows a hidden directive only by its name.
func allSettings(t *testing.T, node *harness.Node) (pairs [][]string) {
	var names []string
	for text := range strings.SplitSeq(readFile(t, node.Command[0]), "\x00") {
		if len(text) > 1 && directiveLike.MatchString(text) {
			names = append(names, text)
		}
	}
	found := node.Client().Must(append([]string{"CONFIG", "GET", "*"}, names...)...)
	return slices.Collect(slices.Chunk(replies.Strings(found), 2))
}

func TestHiddenDirectivesAndEveryKeywordAreAccepted(t *testing.T) {
	t.Parallel()
	for _, peer := range []harness.Peer{harness.Redis88, harness.Valkey} {
		node := peer.Start(t)
		client := node.Client()
		pairs := allSettings(t, node)
		if !slices.ContainsFunc(pairs, func(pair []string) bool { return pair[0] == "rdb-key-save-delay" }) {
			t.Errorf("the hidden directives of %s were not found", peer)
		}
		for _, pair := range pairs {
			values := pair[1:]
			// Only a directive with keywords has such a value. The refusal of a wrong one lists them.
			if keyword.MatchString(pair[1]) {
				_, list, _ := strings.Cut(string(client.Do("CONFIG", "SET", pair[0], "?", "hz", "?").Text), "one of the following: ")
				values = append(values, strings.Fields(strings.ReplaceAll(list, ",", ""))...)
			}
			for _, value := range values {
				if _, err := config.Load([]string{"--" + pair[0], value}); err != nil {
					t.Errorf("%s %s %q: %v", peer, pair[0], value, err)
				}
			}
		}
	}
}

var keyword = regexp.MustCompile(`^[a-z-]+$`)

func TestUsersThatAPeerHasRewrittenLoad(t *testing.T) {
	t.Parallel()
	for peer, own := range map[harness.Peer][]string{harness.Redis88: nil, harness.Valkey: {"db=2,1", "(resetdbs +ping)"}} {
		node := peer.New(t)
		path := node.UseConfigFile("")
		harness.Check(t, node.Start())
		client := node.Client()
		rules := slices.Concat([]string{"ACL", "SETUSER", "app", "on", ">secret", "%R~a*", "&b"}, own)
		for _, category := range replies.Strings(client.Must("ACL", "CAT")) {
			rules = append(rules, "-@"+category)
		}
		for _, name := range replies.Strings(client.Must("COMMAND", "LIST")) {
			rules = append(rules, "+"+name)
		}
		client.Must(rules...)
		client.Must("CONFIG", "SET", "rdb-key-save-delay", "1", "loading-process-events-interval-bytes", "4194304")
		client.Must("CONFIG", "REWRITE")
		cairn := harness.NewCairn(t)
		cairn.UseConfigFile(readFile(t, path))
		harness.Check(t, cairn.Start())
		cairn.Client().Expect("+OK", "AUTH", "app", "secret")
	}
}

func TestABadRuleIsNamedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	for rule, want := range map[string]string{"alldb": "'alldb': Syntax error", "<hunter": "'<(redacted)'", "(>hunter)": "'(>(redacted)'"} {
		node := harness.NewCairn(t, "--user", "app", ">hunter2", rule)
		if err := node.Start(); err == nil || !strings.Contains(node.Output(), want) || strings.Contains(node.Output(), "hunter") {
			t.Errorf("%s: %s", rule, node.Output())
		}
	}
}
