package blackbox

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

func TestDirectoryIsPrivateAndLocked(t *testing.T) {
	first := harness.StartCairn(t)
	first.Client().Must("SET", "k", "v")
	info, err := os.Stat(first.Dir)
	harness.Check(t, err)
	if info.Mode().Perm() != 0o700 {
		t.Errorf("the directory's mode is %v", info.Mode())
	}

	second := harness.NewCairn(t)
	second.Dir = first.Dir
	expectRefusal(t, second, first.Dir)
	first.Client().Expect(":2", "APPEND", "k", "w")

	first.Kill()
	harness.Check(t, second.Start())
	second.Client().Expect(`"vw"`, "GET", "k")
}

// expectRefusal checks that the server ends with a failure, and says the given words.
func expectRefusal(t *testing.T, node *harness.Node, words ...string) {
	t.Helper()
	earlier := len(node.Output())
	harness.Check(t, node.Launch())
	if err := node.Wait(); err == nil || node.Running() {
		t.Fatalf("the server did not refuse to start: %v", err)
	}
	for _, word := range words {
		if !strings.Contains(node.Output()[earlier:], word) {
			t.Errorf("its message lacks %q", word)
		}
	}
}

func TestPortInUse(t *testing.T) {
	second := harness.NewCairn(t)
	second.Port = harness.StartCairn(t).Port
	expectRefusal(t, second, second.Addr())
}

func TestCleanStopsKeepEverything(t *testing.T) {
	shutdown := func(args ...string) func(*harness.Node) error {
		return func(node *harness.Node) error {
			if err := node.Client().Send(args...); err != nil {
				return err
			}
			return node.Wait()
		}
	}
	for name, stop := range map[string]func(*harness.Node) error{
		"SIGTERM":         func(node *harness.Node) error { return node.Stop() },
		"SHUTDOWN":        shutdown("SHUTDOWN"),
		"SHUTDOWN NOSAVE": shutdown("SHUTDOWN", "NOSAVE"),
		"SHUTDOWN SAVE":   shutdown("SHUTDOWN", "SAVE"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			node := harness.StartCairn(t, "--appendonly", "no")
			client := node.Client()
			harness.Check(t, node.Client().Send("BLPOP", "never", "0"))
			setKeys(t, client, "key:", 100_000, "value")
			client.Must("BGSAVE")
			client.Expect(":1", "INCR", "last")
			harness.Check(t, stop(node))

			harness.Check(t, node.Start())
			node.Client().Expect(":100001", "DBSIZE")
			node.Client().Expect(`"1"`, "GET", "last")
		})
	}
}

func TestClientsGetLoadingUntilAllIsThere(t *testing.T) {
	const loading = "-LOADING Redis is loading the dataset in memory"
	node := harness.StartCairn(t, "--appendfsync", "no")
	setKeys(t, node.Client(), "key:", 500_000, "value")
	harness.Eventually(t, "a client catches the server loading", func() (caught bool) {
		node.Kill()
		harness.Check(t, node.Launch())
		var conn *harness.Conn
		harness.Eventually(t, "the server listens", func() bool {
			conn, _ = harness.Dial(node.Addr())
			return conn != nil
		})
		defer conn.Close()
		harness.Eventually(t, "the server has loaded", func() bool {
			flag, err := conn.InfoInt("persistence", "loading")
			harness.Check(t, err)
			reply, err := conn.Do("DBSIZE")
			harness.Check(t, err)
			got := replies.Format(reply)
			if got != ":500000" && (got != loading || flag != 1) {
				t.Fatalf("DBSIZE gave %s after INFO showed loading:%d", got, flag)
			}
			caught = caught || got == loading
			return got != loading
		})
		return caught
	})
}

func TestDamageToSyncedDataStopsTheStart(t *testing.T) {
	const needle = "a value that is easy to find"
	node := harness.StartCairn(t)
	node.Client().Must("SET", "k", needle)
	node.Client().Must("SET", "later", "shows that the first was synced")
	node.Kill()

	path, data := fileHolding(t, node.Dir, needle)
	harness.Check(t, os.WriteFile(path, bytes.Replace(data, []byte("easy"), []byte("hard"), 1), 0o600))
	expectRefusal(t, node, filepath.Base(path), "byte")

	harness.Check(t, os.WriteFile(path, data, 0o600))
	harness.Check(t, node.Start())
	node.Client().Expect(`"`+needle+`"`, "GET", "k")
}

func fileHolding(t *testing.T, dir, needle string) (path string, data []byte) {
	harness.Check(t, filepath.WalkDir(dir, func(candidate string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		contents, err := os.ReadFile(candidate)
		if bytes.Contains(contents, []byte(needle)) {
			path = candidate
			data = contents
		}
		return err
	}))
	if path == "" {
		t.Fatalf("no file holds %q", needle)
	}
	return path, data
}
