package blackbox

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/test/harness"
)

// runTool runs one of Redis's programs against the node, and returns all that it prints.
func runTool(t *testing.T, node *harness.Node, program, input string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*harness.Patience)
	defer cancel()
	args = append([]string{"-h", "127.0.0.1", "-p", strconv.Itoa(node.Port)}, args...)
	cmd := exec.CommandContext(ctx, harness.Tool(t, "redis", program), args...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}

func TestRedisCLI(t *testing.T) {
	onCairnAndRedis(t, func(t *testing.T, node *harness.Node) {
		for _, step := range []struct{ args, input, want string }{
			{"HSET user name Ada", "", "1\n"},
			{"--no-raw HGETALL user", "", "1) \"name\"\n2) \"Ada\"\n"},
			{"--no-raw -3 HGETALL user", "", "1# \"name\" => \"Ada\"\n"},
			{"--no-raw INCR user", "", "(error) WRONGTYPE"},
			{"-n 3 -x SET blob", "a\x00b", "OK\n"},
			{"--no-raw", "SELECT 3\nMULTI\nGET blob\nEXEC\n", "OK\nOK\nQUEUED\n1) \"a\\x00b\"\n"},
			{"--scan --pattern us[e]r", "", "user\n"},
		} {
			if got := runTool(t, node, "redis-cli", step.input, strings.Fields(step.args)...); !strings.Contains(got, step.want) {
				t.Errorf("redis-cli %s printed\n%s\nwhich lacks %q", step.args, got, step.want)
			}
		}
	})
}

func TestRedisCLISurveysWhatItLoadedBeforeACrash(t *testing.T) {
	var bulk []byte
	for i := range 1000 {
		bulk = resp.AppendRequest(bulk, "SET", fmt.Sprint("key:", i), "value")
		bulk = resp.AppendRequest(bulk, "RPUSH", "queue", "job")
		bulk = resp.AppendRequest(bulk, "XADD", "events", "*", "n", fmt.Sprint(i))
	}
	bulk = resp.AppendRequest(bulk, "SET", "large", strings.Repeat("x", 5000))
	node := harness.StartCairn(t)
	expect := func(option, input string, wanted ...string) {
		t.Helper()
		got := runTool(t, node, "redis-cli", input, option)
		for _, want := range wanted {
			if !strings.Contains(got, want) {
				t.Errorf("redis-cli %s printed\n%s\nwhich lacks %q", option, got, want)
			}
		}
	}
	expect("--pipe", string(bulk), "errors: 0, replies: 3001\n")
	node.Crash()
	expect("--bigkeys", "", "Sampled 1003 keys in the keyspace!", `list found "queue" has 1000 items`,
		`stream found "events" has 1000 entries`, `string found "large" has 5000 bytes`)
	size := node.Client().Must("MEMORY", "USAGE", "large").Int
	expect("--memkeys", "", "Sampled 1003 keys in the keyspace!", fmt.Sprintf(`string found "large" has %d bytes`, size))
	names := strings.Fields(runTool(t, node, "redis-cli", "", "--scan"))
	slices.Sort(names)
	if size < 5000 || len(slices.Compact(names)) != 1003 {
		t.Errorf("the large key takes %d bytes, and --scan lists %q", size, names)
	}
}

// redis-cli makes its help and its hints from COMMAND DOCS.
func TestRedisCLIHelp(t *testing.T) {
	onCairnAndRedis(t, func(t *testing.T, node *harness.Node) {
		for command, want := range map[string]string{
			"del":             "key [key ...]",
			"pfadd":           "key [element [element ...]]",
			"zadd":            "key [NX|XX] [GT|LT] [CH] [INCR] score member [score member ...]",
			"xread":           "STREAMS key [key ...] ",
			"xadd":            "*|id field value [field value ...]",
			"migrate":         "[KEYS key [key ...]]",
			"client tracking": "[PREFIX prefix [PREFIX prefix ...]]",
		} {
			if got := runTool(t, node, "redis-cli", "help "+command+"\n"); !strings.Contains(got, want) {
				t.Errorf("help %s printed\n%s\nwhich lacks %q", command, got, want)
			}
		}
	})
}

func TestRedisBenchmarkRunsItsDefaultList(t *testing.T) {
	node := harness.StartCairn(t)
	for _, depth := range []string{"1", "10"} {
		output := runTool(t, node, "redis-benchmark", "", "--csv", "-n", "500", "-c", "10", "-P", depth)
		for line := range strings.Lines(output) {
			if !strings.HasPrefix(line, `"`) {
				t.Errorf("redis-benchmark complains: %s", line)
			}
		}
		for _, test := range strings.Fields(`PING_INLINE PING_MBULK SET GET INCR LPUSH RPUSH LPOP RPOP SADD HSET SPOP
			ZADD ZPOPMIN LRANGE_100 LRANGE_300 LRANGE_500 LRANGE_600 MSET XADD`) {
			if !strings.Contains(output, `"`+test) {
				t.Errorf("%s is not in\n%s", test, output)
			}
		}
	}
	node.Crash()
	node.Client().Expect(`"1000"`, "GET", "counter:__rand_int__")
	node.Client().Expect(":1000", "XLEN", "mystream")
	node.Client().Expect(":1000", "LLEN", "mylist")
}
