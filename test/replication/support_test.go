package replication

import (
	"net"
	"slices"
	"testing"
	"time"

	"github.com/cairn/cairn/test/harness"
)

// startPeer starts a Redis or Valkey that, as a primary, begins a full sync at once.
func startPeer(t *testing.T, peer harness.Peer, directives ...string) *harness.Node {
	t.Helper()
	return peer.Start(t, slices.Concat([]string{"--repl-diskless-sync-delay", "0"}, directives)...)
}

// follow sends REPLICAOF with the address of a node or a relay.
func follow(t *testing.T, replica *harness.Client, addr string) {
	t.Helper()
	host, port, err := net.SplitHostPort(addr)
	harness.Check(t, err)
	replica.Expect("+OK", "REPLICAOF", host, port)
}

// following returns the directive that makes a server start as a replica of a node or a relay.
func following(addr string) []string {
	host, port, _ := net.SplitHostPort(addr) // the harness made the address
	return []string{"--replicaof", host, port}
}

// awaitSync waits until the replica's link is up, and it has applied all that the primary has sent.
func awaitSync(t *testing.T, primary, replica *harness.Client) {
	t.Helper()
	harness.Check(t, harness.AwaitReplica(primary.Conn, replica.Conn))
}

// awaitField waits until a field of INFO replication has a value.
func awaitField(t *testing.T, c *harness.Client, name, want string) {
	t.Helper()
	harness.Eventually(t, name+" is "+want, func() bool { return c.Field("replication", name) == want })
}

// sameData waits until the replica is in step and has the primary's DEBUG DIGEST. It tries
// for a while, since a key may expire between two digests.
func sameData(t *testing.T, primary, replica *harness.Client) {
	t.Helper()
	digest := func(c *harness.Client) string { return string(c.Must("DEBUG", "DIGEST").Text) }
	awaitSync(t, primary, replica)
	for deadline := time.Now().Add(harness.Patience / 6); digest(primary) != digest(replica); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the replica's digest is not its primary's:\n%s", primary.Contents().Diff(replica.Contents(), 0))
		}
	}
}

// expectSyncs checks how many full and partial syncs a primary has served since it started.
func expectSyncs(t *testing.T, primary *harness.Client, full, partial int64) {
	t.Helper()
	for field, want := range map[string]int64{"sync_full": full, "sync_partial_ok": partial} {
		got, err := primary.InfoInt("stats", field)
		if harness.Check(t, err); got != want {
			t.Fatalf("%s is %d, not %d", field, got, want)
		}
	}
}
