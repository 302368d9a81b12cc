package blackbox

import (
	"context"
	"fmt"
	"os/exec"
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
	var bulk []byte
	for i := range 1000 {
		bulk = resp.AppendRequest(bulk, "SET", fmt.Sprint("key:", i), "value")
		bulk = resp.AppendRequest(bulk, "RPUSH", "queue", "job")
	}
	onCairnAndRedis(t, func(t *testing.T, node *harness.Node) {
		for _, step := range []struct{ args, input, want string }{
			{"HSET user name Ada", "", "1\n"},
			{"--no-raw HGETALL user", "", "1) \"name\"\n2) \"Ada\"\n"},
			{"--no-raw -3 HGETALL user", "", "1# \"name\" => \"Ada\"\n"},
			{"--no-raw INCR user", "", "(error) WRONGTYPE"},
			{"-n 3 -x SET blob", "a\x00b", "OK\n"},
			{"--no-raw", "SELECT 3\nMULTI\nGET blob\nEXEC\n", "OK\nOK\nQUEUED\n1) \"a\\x00b\"\n"},
			{"--pipe", string(bulk), "errors: 0, replies: 2000\n"},
			{"--scan --pattern key:99[9]", "", "key:999\n"},
			{"--bigkeys", "", `Biggest   list found "queue" has 1000 items`},
			{"--memkeys", "", "Sampled 1002 keys in the keyspace!"},
		} {
			if got := runTool(t, node, "redis-cli", step.input, strings.Fields(step.args)...); !strings.Contains(got, step.want) {
				t.Errorf("redis-cli %s printed\n%s\nwhich lacks %q", step.args, got, step.want)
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
		for _, test := range []string{"PING_INLINE", "SET", "ZPOPMIN", "LRANGE_600", "MSET", "XADD"} {
			if !strings.Contains(output, `"`+test) {
				t.Errorf("%s is not in\n%s", test, output)
			}
		}
	}
	node.Crash()
	node.Client().Expect(`"1000"`, "GET", "counter:__rand_int__")
	node.Client().Expect(":1000", "XLEN", "mystream")
}
