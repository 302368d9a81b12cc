package replication

import (
	"strconv"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

func TestReplicasContinueAfterTheirPrimaryRestarts(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"always", "everysec", "no"} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			node := harness.StartCairn(t, "--appendfsync", policy, "--repl-ping-replica-period", "1", "--shutdown-timeout", "0")
			relay := node.NewRelay()
			replicas := []*harness.Client{
				harness.StartCairn(t, following(node.Addr())...).Client(),
				startPeer(t, harness.Redis88, following(node.Addr())...).Client(),
				startPeer(t, harness.Redis88, following(relay.Addr())...).Client(),
			}
			for round, stop := range []func(){node.Kill, func() { harness.Check(t, node.Stop()) }, nil} {
				primary := node.Client()
				primary.Must("SELECT", "3")
				primary.Must("INCR", "count")
				for _, replica := range replicas {
					sameData(t, primary, replica)
				}
				if round > 0 {
					expectSyncs(t, primary, 0, 3)
				}
				if stop == nil {
					break
				}
				// The third replica misses writes on both sides of a snapshot, and a GETACK.
				relay.Down()
				for i := range 20 {
					primary.Must("RPUSH", "list", strconv.Itoa(i))
					if i == 10 {
						primary.Must("SAVE")
					}
				}
				primary.Expect(":2", "WAIT", "2", "0")
				stop()
				harness.Check(t, node.Start())
				relay.Mend()
			}
		})
	}
}
