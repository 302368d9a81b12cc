package blackbox

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

// oddText is made of what means something to one of the parsers that a saved user passes through.
func oddText(random *rand.Rand) string {
	pieces := []string{"a", "B", "*", "*", "\u3000", "\u00a0", "\u0085", "\u2028", "\ufeff", "\xff", "\x01", `"`, `'`, `\`, `\x41`, "(", ")", ")", "#", "~", "|"}
	var text string
	for range random.IntN(3) + random.IntN(2) {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}

func oddRules(random *rand.Rand, inSelector bool) (rules []string) {
	plain := strings.Fields("allkeys resetkeys allchannels resetchannels +@all -@all +@read -@dangerous +get -get +config|get -config +lolwut")
	open := []string{"~", "%R~", "%W~", "%RW~", "&", "+select|"}
	if !inSelector {
		plain = append(plain, "on", "off", "nopass", "skip-sanitize-payload")
		open = append(open, ">")
	}
	for range random.IntN(5) {
		switch kind := random.IntN(6); {
		case kind == 0 && !inSelector:
			rules = append(rules, "("+strings.Join(oddRules(random, true), " ")+")")
		case kind < 3:
			rules = append(rules, plain[random.IntN(len(plain))])
		default:
			rules = append(rules, open[random.IntN(len(open))]+oddText(random))
		}
	}
	return rules
}

func TestEveryUserComesBackAsItWasSaved(t *testing.T) {
	t.Parallel()
	for _, save := range [][]string{{"ACL", "SAVE"}, {"CONFIG", "REWRITE"}} {
		t.Run(save[0], func(t *testing.T) {
			t.Parallel()
			node := harness.NewCairn(t)
			if save[0] == "ACL" {
				path := filepath.Join(t.TempDir(), "users.acl")
				harness.Check(t, os.WriteFile(path, nil, 0o600))
				node.Args = []string{"--aclfile", path}
			}
			node.UseConfigFile("")
			harness.Check(t, node.Start())
			const seed = 1
			random := rand.New(rand.NewPCG(seed, 0))
			client := node.Client()
			client.Must("ACL", "SETUSER", "wide", "~a\u3000b", "%RW~*", "~c", "(~d) ~e)")
			for i := range 1000 {
				client.Do(append([]string{"ACL", "SETUSER", oddText(random) + strconv.Itoa(i%20)}, oddRules(random, false)...)...)
			}
			want := client.Must("ACL", "LIST").Items
			if len(want) < 300 || !strings.Contains(client.Must("ACL", "GETUSER", "wide").String(), "a\u3000b") {
				t.Fatalf("only %d users were accepted, or a pattern was altered", len(want))
			}
			client.Must(save...)
			node.Crash()
			got := node.Client().Must("ACL", "LIST").Items
			for i := range want {
				if i >= len(got) || string(got[i].Text) != string(want[i].Text) {
					t.Fatalf("seed %d: %q did not come back", seed, want[i].Text)
				}
			}
		})
	}
}

// expectPasswords checks that the default user takes the first password, and none of the others.
func expectPasswords(t *testing.T, node *harness.Node, right string, wrong ...string) {
	t.Helper()
	client := node.Client()
	expectPrefix(t, client.Do("PING"), "NOAUTH", nil)
	for _, password := range wrong {
		expectPrefix(t, client.Do("AUTH", password), "WRONGPASS", []string{password})
	}
	client.Expect("+OK", "AUTH", right)
}

func TestRequirepassOutlastsARewrite(t *testing.T) {
	t.Parallel()
	for name, file := range map[string]string{
		"rewritten here": "",
		"by Redis":       "user default on nopass sanitize-payload ~* &* +@all\n",
		"by Valkey":      "user default on nopass sanitize-payload ~* &* alldbs +@all\n",
		"with limits":    "user default on nopass ~* &* +@all -flushall\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			node := harness.NewCairn(t)
			node.UseConfigFile(file)
			harness.Check(t, node.Start())
			client := node.Client()
			for _, password := range []string{"first", "second"} {
				client.Must("CONFIG", "REWRITE")
				node.Args = []string{"--requirepass", password}
				node.Crash()
				client = node.Client()
				client.Must("AUTH", password)
			}
			expectPasswords(t, node, "second", "first")

			// A password that was revoked must not come back from the file.
			client.Must("ACL", "SETUSER", "default", "resetpass", ">third")
			client.Must("CONFIG", "REWRITE")
			node.Crash()
			expectPasswords(t, node, "third", "second")
			node.AwaitOutput("requirepass has no effect")
		})
	}
}

func TestUsersFromElsewhereSurviveARewrite(t *testing.T) {
	t.Parallel()
	included := filepath.Join(t.TempDir(), "users.conf")
	write := func(keptPassword string) {
		harness.Check(t, os.WriteFile(included, []byte("user changed on >1\nuser deleted on >1\nuser kept on >"+keptPassword), 0o600))
	}
	write("1")
	node := harness.NewCairn(t, "--user", "given", "on", ">1")
	node.UseConfigFile("include " + included)
	harness.Check(t, node.Start())
	client := node.Client()
	client.Must("ACL", "SETUSER", "changed", "resetpass", ">2")
	client.Must("ACL", "DELUSER", "deleted")
	client.Must("CONFIG", "REWRITE")
	write("2")
	node.Crash()
	client = node.Client()
	for _, name := range []string{"changed", "deleted", "kept"} {
		expectPrefix(t, client.Do("AUTH", name, "1"), "WRONGPASS", []string{name})
	}
	client.Must("AUTH", "given", "1")
	client.Must("AUTH", "changed", "2")
	client.Must("AUTH", "kept", "2")
}
