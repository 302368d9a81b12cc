package replication

import (
	"testing"

	"github.com/cairn/cairn/test/harness"
)

// The manual's account of what a failover loses, with the test in Sentinel's place.
func TestAFailoverLosesOnlyWhatWaitDidNotConfirm(t *testing.T) {
	t.Parallel()
	old := harness.StartCairn(t, "--min-replicas-to-write", "1", "--min-replicas-max-lag", "60")
	relay := old.NewRelay()
	successor := harness.StartCairn(t, following(relay.Addr())...)
	writer := old.Client()
	promoted := successor.Client()
	awaitField(t, writer, "min_slaves_good_slaves", "1")
	writer.Must("SET", "confirmed", "v")
	writer.Expect(":1", "WAIT", "1", "0")

	relay.StallAfter(0)
	writer.Expect("+OK", "SET", "unconfirmed", "v")
	writer.Expect(":0", "WAIT", "1", "20")
	relay.Down()
	awaitField(t, writer, "connected_slaves", "0")
	writer.Expect("-NOREPLICAS Not enough good replicas to write.", "SET", "refused", "v")

	promoted.Must("REPLICAOF", "NO", "ONE")
	follow(t, writer, successor.Addr())
	sameData(t, promoted, writer)
	writer.Expect(`["confirmed"]`, "KEYS", "*")

	rewound := harness.NewCairn(t)
	runShell(t, `seq=$("$cairn" log "$dir" --key unconfirmed | grep SET | cut -d ' ' -f 1)
		"$cairn" restore "$dir" --to "$to" --before $((seq + 1))`, "cairn="+harness.Cairn(t), "dir="+old.Dir, "to="+rewound.Dir)
	harness.Check(t, rewound.Start())
	rewound.Client().Expect(":2", "EXISTS", "confirmed", "unconfirmed")
}
