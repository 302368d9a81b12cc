package replication_test

import (
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/replication"
)

func TestASignOfLifeKeepsTheLinkButCountsForNothing(t *testing.T) {
	n := commandtest.Start(t, "--min-replicas-to-write", "1")
	replica := attach(t, n)
	for range 30 {
		replica.Send("*0")
		pass(n, 5)
	}
	if info := commandtest.Text(n.Run("INFO replication")); !strings.Contains(info, "connected_slaves:1") {
		t.Errorf("the replica has been dropped:\n%s", info)
	}
	n.Expect("SET k v", "NOREPLICAS Not enough good replicas to write.")
	acknowledge(replica)
	n.Expect("SET k v", "OK")
}

func TestFailoverPassesOverAReplicaThatHasAllButIsSilent(t *testing.T) {
	n := commandtest.Start(t)
	replica := attach(t, n)
	acknowledge(replica)
	pass(n, 1)
	n.Expect("FAILOVER", "OK")
	pass(n, 1)
	if state := replication.Of(n.Engine).FailoverState(); state != "waiting-for-sync" {
		t.Errorf("before the replica has answered, the state is %s", state)
	}
	acknowledge(replica)
	if state := replication.Of(n.Engine).FailoverState(); state != "failover-in-progress" {
		t.Errorf("after it has, the state is %s", state)
	}
}
