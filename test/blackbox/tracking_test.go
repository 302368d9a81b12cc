package blackbox

import (
	"testing"

	"github.com/cairn/cairn/test/harness"
)

func expectMessage(t *testing.T, client *harness.Client, want string) {
	t.Helper()
	if got := client.Receive().String(); got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

// Redis runs the same stories, which shows that they expect the right thing.
func TestTracking(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB, ...string) *harness.Node{"Cairn": harness.StartCairn, "Redis": harness.StartRedis} {
		t.Run(name, func(t *testing.T) {
			node := start(t)
			writer := node.Client()
			tracker := func(options ...string) *harness.Client {
				client := node.Client()
				client.Must("HELLO", "3")
				client.Must(append([]string{"CLIENT", "TRACKING", "ON"}, options...)...)
				return client
			}

			plain := tracker()
			plain.Must("MGET", "a", "b")
			writer.Must("MSET", "unread", "1", "a", "1")
			writer.Must("SET", "a", "2")
			expectMessage(t, plain, "[invalidate [a]]")
			plain.Expect("+OK", "SET", "b", "own", "PX", "20")
			expectMessage(t, plain, "[invalidate [b]]")
			plain.Must("GET", "a")
			writer.Must("PEXPIRE", "a", "1000000")
			expectMessage(t, plain, "[invalidate [a]]")
			writer.Must("FLUSHALL")
			expectMessage(t, plain, "[invalidate (nil)]")

			optIn := tracker("OPTIN", "NOLOOP")
			optIn.Must("GET", "a")
			optIn.Must("CLIENT", "CACHING", "YES")
			optIn.Must("MGET", "b", "own")
			optIn.Must("SET", "own", "1")
			writer.Must("MSET", "a", "1", "b", "1")
			expectMessage(t, optIn, "[invalidate [b]]")

			broadcast := tracker("BCAST", "PREFIX", "user:")
			writer.Must("MSET", "user:2", "x", "other", "x", "user:1", "x")
			expectMessage(t, broadcast, "[invalidate [user:1 user:2]]")

			listener := node.Client()
			id := listener.Must("CLIENT", "ID").String()
			listener.Must("SUBSCRIBE", "__redis__:invalidate")
			tracker("REDIRECT", id).Must("GET", "c")
			writer.Must("SET", "c", "1")
			expectMessage(t, listener, "[message __redis__:invalidate [c]]")
		})
	}
}
