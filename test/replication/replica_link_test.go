package replication

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/tools/process"
)

func awaitLinkError(t *testing.T, replica *harness.Client, phrase string) {
	t.Helper()
	harness.Eventually(t, "the link fails with "+phrase, func() bool {
		return strings.Contains(replica.Field("replication", "master_link_error"), phrase)
	})
	awaitField(t, replica, "master_link_status", "down")
}

func TestAReplicaTakesEveryTypeFromEveryPeerInBothFramings(t *testing.T) {
	t.Parallel()
	for _, peer := range harness.Peers {
		t.Run(string(peer), func(t *testing.T) {
			t.Parallel()
			source := startPeer(t, peer)
			primary := source.Client()
			primary.FillVariety(peer)
			primary.FillStreams(peer)

			// The same commands are the model, since not every peer digests as Redis 8.8 does.
			model := harness.StartCairn(t, "--appendfsync", "no").Client()
			model.FillVariety(peer)
			model.FillStreams(peer)
			for _, c := range []*harness.Client{primary, model} {
				c.Must("DEL", "stream:once") // its IDs are times
			}
			for _, diskless := range []string{"yes", "no"} {
				primary.Must("CONFIG", "SET", "repl-diskless-sync", diskless)
				replica := harness.StartCairn(t, following(source.Addr())...).Client()
				awaitSync(t, primary, replica)
				replica.Expect("+"+model.Must("DEBUG", "DIGEST").String(), "DEBUG", "DIGEST")
				replica.Expect(":9", "EVAL", "return redis.call('XPENDING', 'stream', 'busy')[1]", "0")
			}
		})
	}
}

func TestAReplicaRunsTheScriptsThatRedis62PassesOn(t *testing.T) {
	t.Parallel()
	source := startPeer(t, harness.Redis62)
	node := harness.StartCairn(t, following(source.Addr())...)
	primary := source.Client()
	awaitSync(t, primary, node.Client())
	primary.Must("DEBUG", "LUA-ALWAYS-REPLICATE-COMMANDS", "0")
	sha := primary.Must("SCRIPT", "LOAD", "redis.call('INCR', KEYS[1]) redis.call('EXPIRE', KEYS[1], 1000)").String()
	for range 3 {
		primary.Must("EVALSHA", sha, "1", "count")
	}
	primary.Must("SCRIPT", "FLUSH")
	primary.Must("SET", "k", "v", "EX", "1000")
	primary.Expect(":1", "WAIT", "1", "0")
	replica := node.Client()
	replica.Expect(`"3"`, "GET", "count")
	before := replica.Contents()
	node.Crash()
	if diff := before.Diff(node.Client().Contents(), 0); diff != "" {
		t.Fatal(diff)
	}
}

func TestAFullSyncKeepsTheSignOfZero(t *testing.T) {
	t.Parallel()
	source := startPeer(t, harness.Redis62)
	primary := source.Client()
	primary.Must("ZADD", "scores", "-0", "m")
	replica := harness.StartCairn(t, following(source.Addr())...).Client()
	awaitSync(t, primary, replica)
	replica.Expect(`"-0"`, "ZSCORE", "scores", "m")
}

func TestAReplicaLogsIn(t *testing.T) {
	t.Parallel()
	source := startPeer(t, harness.Redis88)
	primary := source.Client()
	primary.Must("SET", "k", "v")
	primary.Must("ACL", "SETUSER", "follower", "on", ">own", "+psync", "+replconf")
	primary.Must("CONFIG", "SET", "requirepass", "shared")
	replica := harness.StartCairn(t, following(source.Addr())...).Client()
	awaitLinkError(t, replica, "NOAUTH")
	replica.Must("CONFIG", "SET", "masterauth", "own")
	awaitLinkError(t, replica, "WRONGPASS")
	replica.Must("CONFIG", "SET", "masteruser", "follower")
	sameData(t, primary, replica)

	replica.Must("CONFIG", "SET", "masteruser", "", "masterauth", "shared")
	replica.Expect(":0", "CLIENT", "KILL", "TYPE", "normal")
	replica.Expect(":1", "CLIENT", "KILL", "TYPE", "master")
	primary.Must("SET", "k", "later")
	sameData(t, primary, replica)
	expectSyncs(t, primary, 1, 1)
}

func TestAReplicaDoesNotShowAPasswordThatItsPrimaryRepeats(t *testing.T) {
	t.Parallel()
	source := startPeer(t, harness.Redis88, "--rename-command", "AUTH", "")
	node := harness.StartCairn(t, append(following(source.Addr()), "--masterauth", "sesame")...)
	replica := node.Client()
	awaitLinkError(t, replica, "unknown command")
	if shown := replica.Must("INFO").String() + node.Output(); strings.Contains(shown, "sesame") {
		t.Errorf("the password is in:\n%s", shown)
	}
}

func TestAReplicaTrustsOnlyItsAuthorities(t *testing.T) {
	t.Parallel()
	_, cert, key := harness.SelfSigned(t, "cairn")
	_, stranger, _ := harness.SelfSigned(t, "stranger")
	port, err := process.FreePort()
	harness.Check(t, err)
	identity := []string{"--tls-cert-file", cert, "--tls-key-file", key}
	primary := harness.StartCairn(t, append(identity, "--tls-port", strconv.Itoa(port), "--tls-ca-cert-file", cert)...).Client()
	primary.FillVariety(harness.Redis88)
	replica := harness.StartCairn(t, slices.Concat(identity, following("127.0.0.1:"+strconv.Itoa(port)),
		[]string{"--tls-replication", "yes", "--tls-ca-cert-file", stranger})...).Client()
	awaitLinkError(t, replica, "unknown authority")
	replica.Must("CONFIG", "SET", "tls-ca-cert-file", cert)
	awaitSync(t, primary, replica)
	primary.Must("SET", "k", "v")
	sameData(t, primary, replica)
}

func TestAModulesCommandOrTypeStopsReplicationUntilItIsAskedForAgain(t *testing.T) {
	t.Parallel()
	source := startPeer(t, harness.Redis88)
	primary := source.Client()
	replica := harness.StartCairn(t, following(source.Addr())...).Client()
	primary.Must("SET", "k", "before")
	sameData(t, primary, replica)
	primary.Must("EVAL", "redis.call('SET', 'k', 'after') redis.call('VADD', 'vectors', 'VALUES', 1, 1, 'e')", "0")
	awaitLinkError(t, replica, "VADD")

	follow(t, replica, source.Addr())
	awaitLinkError(t, replica, "vectorset is not a type that Cairn serves")
	awaitField(t, replica, "master_link_stopped", "1")
	replica.Expect(`"before"`, "GET", "k")

	primary.Must("DEL", "vectors")
	follow(t, replica, source.Addr())
	sameData(t, primary, replica)
	awaitField(t, replica, "master_link_stopped", "0")
	expectSyncs(t, primary, 3, 0)
}

func TestAFailoverTakesNoFullSync(t *testing.T) {
	t.Parallel()
	first := harness.StartCairn(t)
	second := harness.StartCairn(t, following(first.Addr())...)
	third := harness.StartCairn(t, following(first.Addr())...)
	old := first.Client()
	heir := second.Client()
	sibling := third.Client()
	awaitSync(t, old, heir)
	old.Must("SELECT", "4")
	old.Must("INCR", "count")
	awaitSync(t, old, sibling)

	// It joins a stream that has selected its database already.
	chained := startPeer(t, harness.Redis88, following(third.Addr())...).Client()
	awaitSync(t, sibling, chained)
	old.Must("INCR", "count")
	old.Must("CONFIG", "SET", "repl-ping-replica-period", "3600")
	sameData(t, old, chained)
	sameData(t, old, heir)

	heir.Expect("+OK", "REPLICAOF", "NO", "ONE")
	heir.Must("INCR", "count")
	follow(t, sibling, second.Addr())
	follow(t, old, second.Addr())
	heir.Must("INCR", "count")
	for _, replica := range []*harness.Client{old, sibling, chained} {
		sameData(t, heir, replica)
	}
	expectSyncs(t, heir, 0, 2)
	expectSyncs(t, sibling, 1, 1)
}

func TestADemotedPrimaryWithWritesOfItsOwnTakesAFullSync(t *testing.T) {
	t.Parallel()
	first := harness.StartCairn(t)
	second := harness.StartCairn(t, following(first.Addr())...)
	old := first.Client()
	heir := second.Client()
	awaitSync(t, old, heir)
	heir.Must("REPLICAOF", "NO", "ONE")
	heir.Must("SET", "k", "heir")
	old.Must("SET", "k", "lost")
	follow(t, old, second.Addr())
	sameData(t, heir, old)
	expectSyncs(t, heir, 1, 0)
}
