package blackbox

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/test/harness"
)

func infoInt(t *testing.T, client *harness.Client, field string) int64 {
	t.Helper()
	n, err := client.InfoInt("default", field)
	harness.Check(t, err)
	return n
}

func TestMaxClientsAndTimeout(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t)
	admin := node.Client()
	idle := node.Client()
	waiter := node.Client()
	idle.Must("PING")
	harness.Check(t, waiter.Send("BLPOP", "queue", "0"))
	harness.Check(t, admin.AwaitInfo("clients", "blocked_clients", 1))
	harness.Check(t, admin.AwaitInfo("clients", "connected_clients", 3))
	admin.Must("CONFIG", "SET", "maxclients", "3")
	if reply := node.Client().Receive(); reply.String() != "ERR max number of clients reached" {
		t.Errorf("a fourth client got %v", reply)
	}

	// A subscriber never times out, however long this test is kept waiting, and in RESP3 it may send any command.
	admin.Must("HELLO", "3")
	admin.Must("SUBSCRIBE", "nothing")
	admin.Must("CONFIG", "SET", "timeout", "1")
	harness.Check(t, admin.AwaitInfo("clients", "connected_clients", 2))
	admin.Must("RPUSH", "queue", "job")
	if reply := waiter.Receive(); reply.String() != "[queue job]" {
		t.Errorf("the waiter got %v", reply)
	}
}

func TestRunningOutOfDescriptorsLeavesTheLogWorking(t *testing.T) {
	t.Parallel()
	node := harness.NewCairn(t)
	node.Command = slices.Concat([]string{"sh", "-c", `ulimit -n 128 && exec "$@"`, "sh"}, node.Command)
	harness.Check(t, node.Start())
	writer := node.Client()
	refused := 0
	for range 200 {
		if reply, err := node.Client().Conn.Do("PING"); err != nil || reply.IsError() {
			refused++
		}
	}
	for i := range 3 {
		writer.Must("SET", strconv.Itoa(i), strings.Repeat("x", 1<<20))
		writer.Must("SAVE")
	}
	node.Crash()
	node.Client().Expect(":3", "DBSIZE")
	if refused < 100 {
		t.Errorf("only %d clients were refused", refused)
	}
}

func TestASlowSubscriberIsDroppedAndDelaysNobody(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t, "--client-output-buffer-limit", "pubsub", "1mb", "0", "0")
	publisher := node.Client()
	slow := node.Client()
	quick := node.Client()
	slow.Must("SUBSCRIBE", "news")
	quick.Must("SUBSCRIBE", "news")
	message := strings.Repeat("x", 100_000)
	for publisher.Must("PUBLISH", "news", message).Int == 2 {
		if got := quick.Receive(); len(got.Items[2].Text) != len(message) {
			t.Fatalf("got %.100v", got)
		}
	}
	if got := infoInt(t, publisher, "client_output_buffer_limit_disconnections"); got != 1 {
		t.Errorf("%d clients were dropped", got)
	}
}

func TestARequestAboveTheQueryBufferLimitEndsItsClient(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t, "--client-query-buffer-limit", "1mb")
	if reply, err := node.Client().Conn.Do("SET", "k", strings.Repeat("x", 3<<20)); err == nil {
		t.Errorf("got %v", reply)
	}
	node.Client().Expect(":0", "DBSIZE")
}

// fill sets keys in pipelines, and returns how many were refused.
func fill(t *testing.T, client *harness.Client, prefix string, count int, options ...string) (refused int) {
	t.Helper()
	const depth = 250
	for first := 0; first < count; first += depth {
		var pipeline []byte
		for i := range depth {
			pipeline = resp.AppendRequest(pipeline, append([]string{"SET", fmt.Sprint(prefix, first+i), strings.Repeat("x", 500)}, options...)...)
		}
		_, err := client.Write(pipeline)
		harness.Check(t, err)
		for range depth {
			if client.Receive().IsError() {
				refused++
			}
		}
	}
	return refused
}

func TestEveryEvictionPolicyKeepsTheLimit(t *testing.T) {
	t.Parallel()
	const limit, kept = 4 << 20, 1000
	node := harness.StartCairn(t, "--maxmemory", strconv.Itoa(limit), "--appendfsync", "no")
	client := node.Client()
	for policy := range strings.FieldsSeq("allkeys-lru allkeys-lfu allkeys-lrm allkeys-random " +
		"volatile-lru volatile-lfu volatile-lrm volatile-random volatile-ttl") {
		client.Must("FLUSHALL")
		client.Must("CONFIG", "SET", "maxmemory-policy", policy)
		refused := fill(t, client, "kept:", kept) + fill(t, client, "cached:", 10_000, "EX", "1000")
		memory, err := client.Info("memory")
		harness.Check(t, err)
		all, _ := strconv.Atoi(memory["used_memory"])
		exempt, _ := strconv.Atoi(memory["mem_not_counted_for_evict"])
		if used := all - exempt; refused > 0 || used > limit+64<<10 || used < limit*9/10 {
			t.Errorf("%s: %d writes refused, %d bytes used", policy, refused, used)
		}
		if left := len(client.Must("KEYS", "kept:*").Items); strings.HasPrefix(policy, "volatile") && left != kept {
			t.Errorf("%s left %d of the %d keys without a deadline", policy, left, kept)
		}
	}

	if fill(t, client, "more:", 10_000) == 0 {
		t.Error("writes went on with nothing left to evict")
	}
	client.Expect("-OOM command not allowed when used memory > 'maxmemory'.", "SET", "k", strings.Repeat("x", 500))
	before := client.Must("DEBUG", "DIGEST").String()
	node.Crash()
	node.Client().Expect("+"+before, "DEBUG", "DIGEST")
	node.Client().Expect(":1", "DEL", "kept:1")
}

func TestLFUEvictsTheKeysThatAreNotUsed(t *testing.T) {
	t.Parallel()
	client := harness.StartCairn(t, "--maxmemory", "4mb", "--maxmemory-policy", "allkeys-lfu", "--appendfsync", "no").Client()
	fill(t, client, "hot:", 250)
	hot := []string{"TOUCH"}
	for i := range 250 {
		hot = append(hot, fmt.Sprint("hot:", i))
	}
	for range 100 {
		client.Must(hot...)
	}
	fill(t, client, "cold:", 20_000)
	client.Expect(":250", hot...)
}
