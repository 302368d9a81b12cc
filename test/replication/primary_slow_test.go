package replication

import (
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

var smallReplicaLimits = []string{"--appendfsync", "no", "--repl-backlog-size", "16kb", "--client-output-buffer-limit", "replica 8mb 0 0"}

// overwrite sets the first keys of DEBUG POPULATE, to so many megabytes in all.
func overwrite(c *harness.Client, megabytes int) {
	for i := range megabytes * 16 {
		c.Must("SET", "key:"+strconv.Itoa(i%100), strings.Repeat(strconv.Itoa(i%10), 64<<10))
	}
}

func TestAStuckFullSyncHoldsUpNothingAndThenCompletes(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	node := harness.StartCairn(t, smallReplicaLimits...)
	primary := node.Client()
	relay := node.NewRelay()
	primary.Must("DEBUG", "POPULATE", "20000", "key", "1500")
	relay.StallAfter(100_000)
	stuck := startPeer(t, harness.Redis88, following(relay.Addr())...).Client()
	harness.Eventually(t, "the file is on its way", relay.Stalled)

	// Three times the output limit, which a replica in a full sync may pass.
	for range 6 {
		overwrite(primary, 4)
		harness.Eventually(t, "the writes have left the backlog", func() bool {
			return strings.Contains(string(primary.Must("CLIENT", "LIST", "TYPE", "replica").Text), "flags=S") && backlogBytes(t, primary) < 2<<20
		})
	}
	primary.Expect("+OK", "SAVE")
	sameData(t, primary, harness.StartCairn(t, following(node.Addr())...).Client())

	relay.Mend()
	sameData(t, primary, stuck)
	expectSyncs(t, primary, 2, 0)

	// The full syncs have not spoiled the chain of snapshots.
	primary.Must("DEL", "key:5000")
	primary.Expect("+OK", "SAVE")
	node.Crash()
	sameData(t, node.Client(), stuck)
	stuck.Expect(":19999", "DBSIZE")
}

func backlogBytes(t *testing.T, c *harness.Client) int64 {
	t.Helper()
	held, err := c.InfoInt("replication", "repl_backlog_histlen")
	harness.Check(t, err)
	return held
}

func TestAReplicaThatFallsBehindIsDropped(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t, smallReplicaLimits...)
	primary := node.Client()
	relay := node.NewRelay()
	replica := startPeer(t, harness.Redis88, following(relay.Addr())...).Client()
	primary.Must("SET", "k", "v")
	primary.Expect(":1", "WAIT", "1", "0")
	relay.StallAfter(0)
	harness.Eventually(t, "the replica is dropped", func() bool {
		overwrite(primary, 1)
		return primary.Field("stats", "client_output_buffer_limit_disconnections") == "1"
	})
	harness.Eventually(t, "its part of the backlog is freed", func() bool { return backlogBytes(t, primary) < 1<<20 })
	relay.Cut()
	relay.Mend()
	sameData(t, primary, replica)
}

// A replica that is behind applies writes whose deadlines have passed by its own clock.
func TestALateReplicaGetsTheSameData(t *testing.T) {
	t.Parallel()
	for _, peer := range []harness.Peer{harness.Redis88, harness.Valkey} {
		t.Run(string(peer), func(t *testing.T) {
			t.Parallel()
			node := harness.StartCairn(t)
			primary := node.Client()
			relay := node.NewRelay()
			replica := startPeer(t, peer, following(relay.Addr())...).Client()
			primary.Must("SET", "k", "v")
			primary.Expect(":1", "WAIT", "1", "0")
			relay.StallAfter(0)
			// Time stands still in a transaction, so nothing expires on the primary before it is saved.
			for line := range strings.SplitSeq(`MULTI
				SET n 1 PX 5;INCR n;APPEND n 0;PERSIST n;RPUSH l a;PEXPIRE l 5;RPUSH l b;SORT l ALPHA STORE sorted;RENAME l m;PERSIST m
				MSETEX 2 a 1 b 2 PX 5;INCRBYFLOAT a 1;PERSIST a;COPY b c;GETEX c PERSIST
				HSET h f 1 g 1 k 1 other 1;HPEXPIRE h 5 FIELDS 3 f g k;HINCRBY h f 1;HINCRBYFLOAT h g 1;HPERSIST h FIELDS 2 f g;HEXPIRE h 9999 FIELDS 1 k
				HSETEX i PX 5 FIELDS 2 f 1 g 2;HSETEX i KEEPTTL FIELDS 1 f 3;HGETEX i PERSIST FIELDS 1 f
				SET clock 1 PX 6;EXEC`, "\n") {
				for command := range strings.SplitSeq(line, ";") {
					primary.Must(strings.Fields(command)...)
				}
			}
			harness.Eventually(t, "the deadlines have passed", func() bool { return primary.Must("EXISTS", "clock").Int == 0 })
			primary.Expect(":0", "EXISTS", "b")
			primary.Expect(":0", "HEXISTS", "i", "g")
			relay.Mend()
			sameContents(t, primary, replica)
		})
	}
}
