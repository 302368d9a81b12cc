package blackbox

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

func TestHTTPPort(t *testing.T) {
	t.Parallel()
	port, err := harness.FreePort()
	harness.Check(t, err)
	client := harness.StartCairn(t, "--http-port", strconv.Itoa(port)).Client()
	client.Must("MSET", "a", "1", "b", "2")
	client.Do("HGET", "a", "field")
	client.Do("EVAL", `return redis.error_reply("\255\"x y")`, "0")

	for path, wanted := range map[string][]string{
		"/ready": {"200 ready"},
		"/metrics": {
			`cairn_db_keys{db="0"} 2`, `cairn_command_calls_total{command="mset"} 1`, `cairn_error_count_total{error="WRONGTYPE"} 1`,
			"cairn_aof_last_write_status 1", "cairn_keyspace_hits_total 1", "# TYPE cairn_used_memory gauge", "go_goroutines",
		},
		"/debug/pprof/goroutine?debug=1": {"goroutine profile"},
		"/debug/pprof/cmdline":           {"404 "},
	} {
		response, err := http.Get("http://127.0.0.1:" + strconv.Itoa(port) + path)
		harness.Check(t, err)
		body, err := io.ReadAll(response.Body)
		harness.Check(t, err)
		harness.Check(t, response.Body.Close())
		for _, want := range wanted {
			if got := strconv.Itoa(response.StatusCode) + " " + string(body); !strings.Contains(got, want) {
				t.Errorf("%s lacks %q in %.2000s", path, want, got)
			}
		}
	}
}
