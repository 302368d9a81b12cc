package blackbox

import (
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/cairn/cairn/test/harness"
)

const endlessScript = "while true do end"

// awaitPage waits until a response's status code and body have a text.
func awaitPage(t *testing.T, port, path, want string) {
	t.Helper()
	harness.Eventually(t, path+" has "+want, func() bool { return strings.Contains(page(t, port, path), want) })
}

func TestNoErrorCodeBreaksTheMetrics(t *testing.T) {
	t.Parallel()
	node, port := startWithHTTP(t)
	client := node.Client()
	for _, code := range []string{"A:B", "A#B", "A_B", "A\xffB", "A\xfeB", "A\u2028B", "A\vB", "A\x00B", `"\`, "", "é"} {
		client.Do("EVAL", "return {err = ARGV[1]}", "0", code+" text")
	}
	expectPage(t, port, "/metrics", "200 ", `cairn_error_count_total{error="A_B"} 7`, `cairn_error_count_total{error="é"} 1`)
	info := client.Must("INFO", "errorstats").Text
	if !utf8.Valid(info) || strings.Count(string(info), "errorstat_A_B:") != 1 {
		t.Errorf("INFO has %q", info)
	}
}

func TestReplicasThatAnnounceOneAddressKeepTheirMetrics(t *testing.T) {
	t.Parallel()
	node, port := startWithHTTP(t)
	for range 2 {
		replica := node.Client()
		replica.Must("REPLCONF", "ip-address", `"}\`)
		replica.Must("PSYNC", "?", "-1")
	}
	expectPage(t, port, "/metrics", `cairn_replica_lag{address="\"}\\:0",replica="slave0"}`, `cairn_replica_lag{address="\"}\\:0",replica="slave1"}`)
}

func TestAScriptDoesNotHoldUpTheHTTPPort(t *testing.T) {
	t.Parallel()
	node, port := startWithHTTP(t, "--busy-reply-threshold", "0")
	client := node.Client()
	client.Must("SET", "k", "v")
	harness.Check(t, client.Send("EVAL", endlessScript, "0"))
	harness.Eventually(t, "all the metrics come, and show the script", func() bool {
		metrics := page(t, port, "/metrics")
		return strings.Contains(metrics, `cairn_db_keys{db="0"} 1`) && !strings.Contains(metrics, "cairn_script_running_milliseconds 0\n")
	})
	expectPage(t, port, "/live", "200 live")
	expectPage(t, port, "/ready", "200 ready")
}

func TestABusyScriptShowsInINFOAndTheProbes(t *testing.T) {
	t.Parallel()
	node, port := startWithHTTP(t, "--busy-reply-threshold", "10")
	other := node.Client()
	harness.Check(t, node.Client().Send("EVAL", endlessScript, "0"))
	harness.Eventually(t, "the server is busy", func() bool { return other.Do("GET", "k").IsError() })
	if ran, err := other.InfoInt("server", "script_running_milliseconds"); err != nil || ran < 10 {
		t.Fatalf("INFO says that the script has run for %d ms: %v", ran, err)
	}
	expectPage(t, port, "/ready", "503 busy")
	expectPage(t, port, "/live", "200 live")
	expectPage(t, port, "/metrics", "cairn_ready 0")

	other.Must("SCRIPT", "KILL")
	awaitPage(t, port, "/ready", "200 ready")
	expectPage(t, port, "/metrics", "cairn_script_running_milliseconds 0\n")
}

func TestMetricsAnswerWhileACommandKeepsTheLock(t *testing.T) {
	t.Parallel()
	node, port := startWithHTTP(t)
	harness.Check(t, node.Client().Send("DEBUG", "SLEEP", "600"))
	awaitPage(t, port, "/metrics", "cairn_engine_responsive 0")
	expectPage(t, port, "/metrics", "200 ", "cairn_can_write 1")
	expectPage(t, port, "/live", "200 live")
}

func TestAReplicaIsReadyOnceItHasSynced(t *testing.T) {
	t.Parallel()
	primary := harness.StartCairn(t)
	relay := primary.NewRelay()
	relay.Down()
	_, relayPort, _ := strings.Cut(relay.Addr(), ":")
	replica, port := startWithHTTP(t, "--replicaof", "127.0.0.1", relayPort)
	expectPage(t, port, "/ready", "503 this replica has not synced yet")
	expectPage(t, port, "/live", "200 live")
	expectPage(t, port, "/metrics", "cairn_slave_priority 0")

	relay.Mend()
	awaitPage(t, port, "/ready", "200 ready")
	expectPage(t, port, "/metrics", "cairn_slave_priority 100")

	relay.Down()
	harness.Check(t, replica.Stop())
	harness.Check(t, replica.Start())
	expectPage(t, port, "/ready", "200 ready")
	client := replica.Client()
	client.Must("CONFIG", "SET", "replica-serve-stale-data", "no")
	expectPage(t, port, "/ready", "503 the link to the primary is down")
	client.Must("REPLICAOF", "127.0.0.1", strconv.Itoa(primary.Port))
	awaitPage(t, port, "/ready", "200 ready")
}
