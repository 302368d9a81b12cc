package blackbox

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

// packagedPaths are the lines of a stock file that point into the peer's own folder.
var packagedPaths = regexp.MustCompile(`(?m)^(dir|logfile) .*$`)

func TestPeersFilesAndDefaultsAreAccepted(t *testing.T) {
	t.Parallel()
	for _, peer := range harness.Peers {
		t.Run(string(peer), func(t *testing.T) {
			t.Parallel()
			own := []string{"--pidfile", filepath.Join(t.TempDir(), "pid"), "--daemonize", "no"}
			node := peer.New(t, own...)
			// Valkey's package has no stock file.
			stock, _ := os.ReadFile(filepath.Join(filepath.Dir(node.Command[0]), "..", "etc", "redis.conf"))
			stock = packagedPaths.ReplaceAll(stock, nil)
			path := node.UseConfigFile(string(stock))
			harness.Check(t, node.Start())
			client := node.Client()
			for pair := range slices.Chunk(replies.Strings(client.Must("CONFIG", "GET", "*")), 2) {
				if _, err := config.Load([]string{"--" + pair[0], pair[1]}); err != nil {
					t.Errorf("%q: %v", pair, err)
				}
			}
			client.Must("CONFIG", "REWRITE")
			for _, text := range []string{string(stock), readFile(t, path)} {
				cairn := harness.NewCairn(t, own...)
				cairn.UseConfigFile(text)
				harness.Check(t, cairn.Start())
				cairn.Client().Expect("+OK", "SET", "k", "v")
			}
		})
	}
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	harness.Check(t, err)
	return string(text)
}

func TestValuesThatCannotBeHonouredAreRefused(t *testing.T) {
	t.Parallel()
	client := harness.StartCairn(t).Client()
	client.Must("CONFIG", "SET", "import-mode", "no", "rdma-port", "0", "locale-collate", "C.UTF-8")
	for _, change := range [][]string{{"import-mode", "yes"}, {"rdma-port", "6379"}, {"locale-collate", "de_DE.UTF-8"}} {
		expectPrefix(t, client.Do("CONFIG", "SET", change[0], change[1]), "ERR CONFIG SET failed", change)
	}
}

func TestASignalStandsForTheShutdownThatIsConfigured(t *testing.T) {
	t.Parallel()
	for directive, saves := range map[string]bool{"--shutdown-on-sigterm": true, "--shutdown-on-sigint": false} {
		node := harness.StartCairn(t, "--save", "", directive, "save", "now")
		node.Client().Must("SET", "k", "v")
		before := strings.Count(node.Output(), "snapshot published")
		harness.Check(t, node.Stop())
		if saved := strings.Count(node.Output(), "snapshot published") > before; saved != saves {
			t.Errorf("under %s, SIGTERM saved: %v", directive, saved)
		}
	}
}

func TestEvictedClientsAreCounted(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t, "--maxmemory-clients", "1mb")
	if _, err := node.Client().Conn.Do("SET", "k", strings.Repeat("x", 2<<20)); err == nil {
		t.Error("a client that is larger than the limit was served")
	}
	if count := node.Client().Field("stats", "evicted_clients"); count != "1" {
		t.Errorf("evicted_clients is %q", count)
	}
}
