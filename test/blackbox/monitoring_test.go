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
	node, port := startWithHTTP(t)
	client := node.Client()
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
		expectPage(t, port, path, wanted...)
	}
}

func TestMetricsOfReplication(t *testing.T) {
	t.Parallel()
	primary, primaryPort := startWithHTTP(t)
	replica, replicaPort := startWithHTTP(t, "--replicaof", "127.0.0.1", strconv.Itoa(primary.Port))
	harness.Check(t, harness.AwaitReplica(primary.Client().Conn, replica.Client().Conn))
	labels := `{address="` + replica.Addr() + `",replica="slave0"} `
	// The replica may have loaded its file before the primary notes that it has sent it.
	awaitPage(t, primaryPort, "/metrics", "cairn_replica_online"+labels+"1")
	expectPage(t, primaryPort, "/metrics", `cairn_role{role="master"} 1`, "cairn_sync_full_total 1", "cairn_connected_slaves 1",
		"cairn_replica_offset"+labels, "cairn_replica_lag"+labels)
	expectPage(t, replicaPort, "/metrics", `cairn_role{role="slave"} 1`, "cairn_master_link_status 1", "cairn_master_link_stopped 0")

	primary.Kill()
	client := replica.Client()
	harness.Eventually(t, "the link is down", func() bool { return client.Field("replication", "master_link_status") == "down" })
	expectPage(t, replicaPort, "/metrics", "cairn_master_link_status 0")
}

func startWithHTTP(t *testing.T, directives ...string) (node *harness.Node, port string) {
	_, port, _ = strings.Cut(harness.FreeAddr(t), ":")
	return harness.StartCairn(t, append(directives, "--http-port", port)...), port
}

// page returns a response's status code and body.
func page(t *testing.T, port, path string) string {
	t.Helper()
	response, err := http.Get("http://127.0.0.1:" + port + path)
	harness.Check(t, err)
	body, err := io.ReadAll(response.Body)
	harness.Check(t, err)
	harness.Check(t, response.Body.Close())
	return strconv.Itoa(response.StatusCode) + " " + string(body)
}

func expectPage(t *testing.T, port, path string, wanted ...string) {
	t.Helper()
	got := page(t, port, path)
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %q in %.2000s", path, want, got)
		}
	}
}
