package replication

import (
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

func TestFailoverThereAndBack(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB, ...string) *harness.Node{"cairn": harness.StartCairn, "redis": harness.StartRedis} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			node := harness.StartCairn(t)
			first := node.Client()
			first.Expect("-ERR FAILOVER requires connected replicas.", "FAILOVER")
			second := start(t, following(node.Addr())...).Client()
			for _, c := range [][2]*harness.Client{{first, second}, {second, first}} {
				primary, replica := c[0], c[1]
				primary.Must("INCR", "n")
				primary.Expect(":1", "WAIT", "1", "0")
				primary.Must("INCR", "n")
				primary.Expect("+OK", "FAILOVER")
				primary.Expect("-READONLY You can't write against a read only replica.", "INCR", "n")
				awaitField(t, primary, "master_failover_state", "no-failover")
				sameData(t, replica, primary)
			}
			first.Expect(":5", "INCR", "n")
			expectSyncs(t, first, 1, 1)
			expectSyncs(t, second, 0, 1)
		})
	}
}

// behind returns a primary with a write that its replica gets only once the relay is mended.
func behind(t *testing.T, directives ...string) (node *harness.Node, relay *harness.Relay, replica *harness.Client) {
	node = harness.StartCairn(t)
	primary := node.Client()
	relay = node.NewRelay()
	replica = harness.StartCairn(t, append(following(relay.Addr()), directives...)...).Client()
	primary.Must("SET", "k", "old")
	primary.Expect(":1", "WAIT", "1", "0")
	relay.StallAfter(0)
	primary.Must("SET", "k", "new")
	return node, relay, replica
}

func TestAFailoverThatCannotFinishLeavesThePrimary(t *testing.T) {
	t.Parallel()
	closed, err := harness.FreePort()
	harness.Check(t, err)
	node, relay, replica := behind(t, "--replica-announce-port", strconv.Itoa(closed))
	primary := node.Client()
	writer := node.Client()
	primary.Expect("-ERR FAILOVER target HOST and PORT is not a replica.", "FAILOVER", "TO", "127.0.0.1", strconv.Itoa(node.Port))

	primary.Expect("+OK", "FAILOVER", "TIMEOUT", "1")
	writer.Expect(":1", "INCR", "n")

	primary.Expect("+OK", "FAILOVER")
	primary.Expect("+OK", "CLIENT", "UNPAUSE")
	primary.Expect("-ERR REPLICAOF not allowed while failing over.", "REPLICAOF", "NO", "ONE")
	harness.Check(t, writer.Send("INCR", "n"))
	harness.Check(t, primary.AwaitInfo("clients", "blocked_clients", 1))
	primary.Expect("+OK", "FAILOVER", "ABORT")
	if got := replies.Format(writer.Receive()); got != ":2" {
		t.Errorf("the held write got %s", got)
	}

	// The replica catches up, but does not listen where it says.
	primary.Expect("+OK", "FAILOVER")
	harness.Check(t, writer.Send("INCR", "n"))
	harness.Check(t, primary.AwaitInfo("clients", "blocked_clients", 1))
	relay.Mend()
	if got := replies.Format(writer.Receive()); got != ":3" {
		t.Errorf("the held write got %s", got)
	}
	sameData(t, primary, replica)
}

func TestAStopWaitsForTheReplicas(t *testing.T) {
	t.Parallel()
	node, relay, replica := behind(t)
	primary := node.Client()
	harness.Check(t, node.Client().Send("SHUTDOWN"))
	harness.Eventually(t, "writes are held", func() bool { return strings.HasPrefix(primary.Field("clients", "paused_actions"), "write") })
	relay.Mend()
	harness.Check(t, node.Wait())
	replica.Expect(`"new"`, "GET", "k")
}
