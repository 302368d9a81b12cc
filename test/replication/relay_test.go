package replication

import (
	"testing"

	"github.com/cairn/cairn/test/harness"
)

// The other tests rely on what the relay does to a link, so it is tried between two Redis servers.
func TestTheRelayCutsAndStallsALink(t *testing.T) {
	t.Parallel()
	source := startPeer(t, harness.Redis88)
	relay := source.NewRelay()
	primary := source.Client()
	replica := startPeer(t, harness.Redis88, following(relay.Addr())...).Client()
	primary.Must("SET", "k", "first")
	sameData(t, primary, replica)

	relay.StallAfter(3)
	primary.Must("SET", "k", "second")
	harness.Eventually(t, "the link stalls", relay.Stalled)
	replica.Expect(`"first"`, "GET", "k")
	relay.Down()
	awaitField(t, replica, "master_link_status", "down")
	relay.Mend()
	sameData(t, primary, replica)
	expectSyncs(t, primary, 1, 1)

	follow(t, replica, source.Addr())
	sameData(t, primary, replica)
}
