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

const readOnly = "READONLY You can't write against a read only replica."

func TestOnlyAWriteFromBeforeTheHandoverWaitsForItsOutcome(t *testing.T) {
	n := commandtest.Start(t)
	replica := attach(t, n)
	n.Expect("FAILOVER", "OK")
	early := commandtest.Connect(t, n)
	early.Send("SET k v")
	acknowledge(replica)
	late := commandtest.Connect(t, n)
	late.Send("SET k v")
	late.Expect(readOnly)
	<-early.Woken
	early.Resume()
	early.Expect("")
	n.Expect("FAILOVER ABORT", "OK")
	early.Settle()
	n.Commit()
	early.Expect("OK")
}

func TestAReplicaRefusesWritesDuringItsLastSave(t *testing.T) {
	n := commandtest.Start(t, "--replicaof", "127.0.0.1", "0")
	resume, _ := replication.Of(n.Engine).Quiesce()
	defer resume()
	c := commandtest.Connect(t, n)
	c.Send("SET k v")
	c.Expect(readOnly)
}
