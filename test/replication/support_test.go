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

// sameData waits until the replica is in step and has the primary's DEBUG DIGEST.
func sameData(t *testing.T, primary, replica *harness.Client) {
	t.Helper()
	digest := func(c *harness.Client) string { return string(c.Must("DEBUG", "DIGEST").Text) }
	awaitSync(t, primary, replica)
	awaitNoDifference(t, func() string {
		if digest(primary) == digest(replica) {
			return ""
		}
		if primary.Do("PEXPIRETIME", "k").IsError() || replica.Do("PEXPIRETIME", "k").IsError() { // Contents needs it
			return "in its digest"
		}
		return "in its digest\n" + primary.Contents().Diff(replica.Contents(), 0)
	})
}

// awaitNoDifference compares more than once, since a key may expire between the looks at two servers.
func awaitNoDifference(t *testing.T, difference func() string) {
	t.Helper()
	deadline := time.Now().Add(harness.Patience / 3)
	for found := difference(); found != ""; found = difference() {
		if time.Now().After(deadline) {
			t.Fatalf("the replica differs:\n%s", found)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// expectSyncs checks how many full and partial syncs a primary has served since it started.
func expectSyncs(t *testing.T, primary *harness.Client, full, partial int64) {
	t.Helper()
	for field, want := range map[string]int64{"sync_full": full, "sync_partial_ok": partial} {
		got, err := primary.InfoInt("stats", field)
		harness.Check(t, err)
		if got != want {
			t.Fatalf("%s is %d, not %d", field, got, want)
		}
	}
}
