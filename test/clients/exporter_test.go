package clients

import (
	"io"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

func TestPrometheusExporter(t *testing.T) {
	t.Parallel()
	program := harness.Tool(t, "exporter", "prometheus-redis-exporter")
	server := startServer(t)
	client := server.Client()
	client.Must("MSET", "a", "1", "b", "2")
	client.Must("RPUSH", "queue", "x", "y", "z")
	client.Must("EXPIRE", "a", "3600")
	client.Must("XADD", "events", "1-1", "kind", "login")
	client.Must("XGROUP", "CREATE", "events", "workers", "0")
	client.Must("XREADGROUP", "GROUP", "workers", "first", "STREAMS", "events", ">")

	plain := startExporter(t, program, server)
	detailed := startExporter(t, program, server, "-check-keys", "queue", "-check-streams", "events", "-export-client-list")
	expectMetrics(t, scrape(t, plain), map[string]float64{`redis_commands_total{cmd="mset"}`: 1, `redis_db_keys{db="db0"}`: 4})

	server.Crash()

	client = server.Client()
	client.Must("CONFIG", "RESETSTAT")
	client.Must("CONFIG", "SET", "maxmemory", "1gb", "latency-monitor-threshold", "10")
	client.Must("DEBUG", "SLEEP", "0.02")
	client.Must("GET", "a")
	client.Must("GET", "absent")
	client.Do("LPOP", "a")
	metrics := scrape(t, plain)
	expectMetrics(t, metrics, map[string]float64{
		`redis_db_keys{db="db0"}`: 4, `redis_db_keys_expiring{db="db0"}`: 1, `redis_db_keys{db="db15"}`: 0,
		`redis_commands_total{cmd="get"}`: 2, `redis_commands_failed_calls_total{cmd="lpop"}`: 1, `redis_errors_total{err="WRONGTYPE"}`: 1,
		"redis_keyspace_hits_total": 1, "redis_keyspace_misses_total": 1, "redis_evicted_keys_total": 0,
		"redis_memory_max_bytes": 1 << 30, "redis_config_maxmemory": 1 << 30, "redis_config_maxclients": 10000,
		"redis_aof_enabled": 1, "redis_aof_last_write_status": 1, "redis_rdb_last_bgsave_status": 1, "redis_loading_dump_file": 0,
		"redis_connected_slaves": 0, "redis_blocked_clients": 0, "redis_process_id": float64(server.Pid()),
	})
	for _, name := range []string{
		"redis_memory_used_bytes", "redis_connected_clients", "redis_commands_processed_total", "redis_net_input_bytes_total",
		"redis_start_time_seconds", "redis_slowlog_length", "redis_last_slow_execution_duration_seconds",
		`redis_latency_spike_duration_seconds{event_name="command"}`, `redis_commands_duration_seconds_total{cmd="debug"}`,
	} {
		if metrics[name] <= 0 {
			t.Errorf("%s is missing or not positive", name)
		}
	}
	expectMetrics(t, scrape(t, detailed), map[string]float64{
		`redis_key_size{db="db0",key="queue"}`: 3, `redis_stream_length{db="db0",stream="events"}`: 1,
		`redis_stream_group_messages_pending{db="db0",group="workers",stream="events"}`: 1,
	})
}

// startExporter returns the address of the exporter's metrics.
func startExporter(t *testing.T, program string, server *harness.Node, options ...string) (url string) {
	t.Helper()
	address := harness.FreeAddr(t)
	harness.Launch(t, exec.Command(program, append(options, "-redis.addr", server.Addr(), "-web.listen-address", address)...))
	harness.AwaitListener(t, address)
	return "http://" + address + "/metrics"
}

// scrape returns the value of each series, by its name and labels.
func scrape(t *testing.T, url string) map[string]float64 {
	t.Helper()
	response, err := http.Get(url)
	harness.Check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	harness.Check(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s", response.Status, body)
	}
	metrics := map[string]float64{}
	for line := range strings.Lines(string(body)) {
		if at := strings.LastIndexByte(line, ' '); line[0] != '#' {
			metrics[line[:at]], err = strconv.ParseFloat(strings.TrimSpace(line[at:]), 64)
			harness.Check(t, err)
		}
	}
	expectMetrics(t, metrics, map[string]float64{"redis_up": 1, `redis_exporter_last_scrape_error{err=""}`: 0})
	return metrics
}

func expectMetrics(t *testing.T, metrics, wanted map[string]float64) {
	t.Helper()
	for name, want := range wanted {
		if got, found := metrics[name]; !found || got != want {
			t.Errorf("%s is %v (found: %t), want %v", name, got, found, want)
		}
	}
}
