package blackbox

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

// addEveryEncoding writes a key of each type in each of its encodings, and returns their encodings by name.
func addEveryEncoding(t *testing.T, client *harness.Client) map[string]string {
	client.Must("MSET", "int", "-12345", "embstr", "a\x00b", "raw", strings.Repeat("long ", 50_000))
	for _, size := range []int{3, 3000} {
		pipeline(t, client, 6*size, func(i int) []string {
			key := fmt.Sprint(i%6, ":", size)
			number := strconv.Itoa(i*i - 1000)
			return [][]string{
				{"RPUSH", key, number, "item" + number},
				{"SADD", key, number},
				{"SADD", key, "member" + number},
				{"ZADD", key, number + ".25", "member" + number},
				{"HSET", key, "field" + number, number},
				{"HSETEX", key, "PXAT", strconv.Itoa(4e12 + i), "FIELDS", "1", "field" + number, number},
			}[i%6]
		})
	}
	client.Must("EXPIRE", "int", "100000")
	return encodings(client)
}

func encodings(client *harness.Client) map[string]string {
	found := map[string]string{}
	for _, key := range replies.Strings(client.Must("KEYS", "*")) {
		found[key] = string(client.Must("OBJECT", "ENCODING", key).Text)
	}
	return found
}

// MIGRATE is DUMP on one server and RESTORE on the other.
func TestEveryEncodingMigratesToRedisAndBack(t *testing.T) {
	nodes := []*harness.Node{harness.StartCairn(t), harness.StartRedis(t)}
	wantEncodings := addEveryEncoding(t, nodes[0].Client())
	want := nodes[0].Client().Contents()
	for range 2 {
		from, to := nodes[0], nodes[1]
		args := []string{"MIGRATE", "127.0.0.1", strconv.Itoa(to.Port), "", "0", "60000", "KEYS"}
		for key := range wantEncodings {
			args = append(args, key)
		}
		from.Client().Expect("+OK", args...)
		for _, node := range nodes {
			if node.IsCairn() {
				node.Crash()
			}
		}
		from.Client().Expect(":0", "DBSIZE")
		if diff := want.Diff(to.Client().Contents(), replies.SlackMs); diff != "" {
			t.Fatal(diff)
		}
		if got, want := fmt.Sprint(encodings(to.Client())), fmt.Sprint(wantEncodings); got != want {
			t.Errorf("encodings:\n%s", replies.Contrast(got, want))
		}
		slices.Reverse(nodes)
	}
}

func TestMigrateKeepsWhatTheTargetRefuses(t *testing.T) {
	onCairnAndRedis(t, func(t *testing.T, node *harness.Node) {
		target := harness.StartCairn(t)
		from := node.Client()
		to := target.Client()
		port := strconv.Itoa(target.Port)
		from.Must("MSET", "a", "ours", "b", "ours")
		to.Must("SET", "a", "theirs")
		from.Expect("-ERR Target instance replied with error: BUSYKEY Target key name already exists.",
			"MIGRATE", "127.0.0.1", port, "", "0", "60000", "KEYS", "a", "b")
		from.Expect(`["ours" $nil]`, "MGET", "a", "b")
		to.Expect(`["theirs" "ours"]`, "MGET", "a", "b")

		from.Expect("+OK", "MIGRATE", "127.0.0.1", port, "a", "0", "60000", "COPY", "REPLACE")
		to.Expect(`"ours"`, "GET", "a")

		target.Kill()
		if reply := from.Do("MIGRATE", "127.0.0.1", port, "a", "0", "1000"); !strings.HasPrefix(string(reply.Text), "IOERR") {
			t.Errorf("with the target gone, got %s", replies.Format(reply))
		}
		from.Expect(`"ours"`, "GET", "a")
	})
}
