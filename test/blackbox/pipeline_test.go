package blackbox

import (
	"fmt"
	"testing"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/test/harness"
)

// pipeline sends the numbered commands before it reads any reply, and returns the replies.
func pipeline(t *testing.T, client *harness.Client, count int, command func(i int) []string) []resp.Reply {
	t.Helper()
	var requests []byte
	for i := range count {
		requests = resp.AppendRequest(requests, command(i)...)
	}
	_, err := client.Write(requests)
	harness.Check(t, err)
	answers := make([]resp.Reply, count)
	for i := range answers {
		answers[i] = client.Receive()
		if answers[i].IsError() {
			t.Fatalf("%.100q: %s", command(i), answers[i].Text)
		}
	}
	return answers
}

// setKeys gives the keys prefix0, prefix1 and so on the same value. The count is a multiple of 100.
func setKeys(t *testing.T, client *harness.Client, prefix string, count int, value string) {
	t.Helper()
	pipeline(t, client, count/100, func(batch int) []string {
		args := []string{"MSET"}
		for i := range 100 {
			args = append(args, fmt.Sprint(prefix, batch*100+i), value)
		}
		return args
	})
}

// onCairnAndRedis runs a test on Redis too, which shows that it expects the right thing.
func onCairnAndRedis(t *testing.T, test func(*testing.T, *harness.Node), directives ...string) {
	t.Run("Cairn", func(t *testing.T) { test(t, harness.StartCairn(t, directives...)) })
	t.Run("Redis", func(t *testing.T) { test(t, harness.StartRedis(t, directives...)) })
}
