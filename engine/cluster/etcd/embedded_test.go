package etcd

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

func TestFoundingWaitsForEveryPeer(t *testing.T) {
	t.Parallel()
	nodes := newGroup(t, 3)
	for _, n := range nodes {
		n.directives = append(n.directives, "cluster-secret=0123456789abcdef")
	}
	start(nodes[0], nodes[1])
	nodes[0].expectToAwait(nodes[2].self.Bus().String() + " has not answered")
	start(nodes[2])
	checkRecord(t, nodes[0], nodes[1])
	expectVoters(nodes...)
}

func TestTheRecordOutlivesTheLeaderAndThenEverybody(t *testing.T) {
	t.Parallel()
	nodes := startGroup(t, 3)
	leaderFirst(nodes)
	nodes[0].embedded.member.Load().server.HardStop() // it hands nothing over
	stop(nodes[0])
	nodes[1].write("second")
	stop(nodes[1])
	nodes[2].expectToAwait("waiting for a majority of etcd's voters")
	stop(nodes[2])
	start(nodes[0], nodes[2])
	nodes[0].expect("second")
}

func TestAWipedVoterRejoinsAtItsAddress(t *testing.T) {
	t.Parallel()
	nodes := startGroup(t, 3)
	for i, n := range nodes {
		expectVoters(nodes...)
		before := n.embedded.card().Member
		stop(n)
		switch i {
		case 0:
			n.wipe()
		case 1:
			harness.Check(t, os.RemoveAll(n.dir))
		case 2:
			harness.Check(t, folder(n.dir).clear())
		}
		start(n)
		harness.Eventually(t, "it has a new member id", func() bool { return n.embedded.card().Member != before })
	}
	expectVoters(nodes...)
	stop(nodes[0])
	nodes[2].expect("first")
}

func TestTwoWipedNodesDoNotFoundASecondGroup(t *testing.T) {
	t.Parallel()
	nodes := startGroup(t, 3)
	expectVoters(nodes...)
	stop(nodes...)
	nodes[0].wipe()
	nodes[1].wipe()
	start(nodes[0], nodes[1])
	nodes[0].expectToAwait(nodes[2].self.Bus().String() + " has not answered")
	start(nodes[2])
	nodes[0].expectToAwait("has lost the files with which it voted")
}

func TestANewNodeTakesTheSeatOfOneThatStaysAway(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	nodes := startGroup(t, 3)
	expectVoters(nodes...)
	stop(nodes[2])
	newcomer := newNode(t).list(nodes...)
	start(newcomer)
	newcomer.expect("first")
	expectVoters(nodes[0], nodes[1], newcomer)
	start(nodes[2])
	harness.Eventually(t, "the old voter drops its files", folder(nodes[2].dir).lacksLog)
	nodes[2].write("as a client")
}

func TestVotersKeepTheirSeatsAtNewAddresses(t *testing.T) {
	t.Parallel()
	nodes := startGroup(t, 3)
	expectVoters(nodes...)
	stop(nodes...)
	nodes[0].move()
	nodes[1].move()
	start(nodes...)
	nodes[0].write("second")
	harness.Eventually(t, "the two that have moved find each other through the third", func() bool {
		return nodes[0].embedded.directory.survey().cardOf(nodes[1].id) != nil
	})
	stop(nodes[2])
	nodes[1].expect("second")
}

func TestAGroupGrowsFromOneVoterToThreeAndFive(t *testing.T) {
	t.Parallel()
	nodes := startGroup(t, 1)
	for len(nodes) < 5 {
		added := newNode(t).list(nodes[0])
		nodes = append(nodes, added)
		start(added)
		added.expect("first")
		expectVoters(nodes[:votersFor(len(nodes))]...)
	}
	stop(nodes[0], nodes[1])
	nodes[4].write("second")
}

func TestAForgottenVoterHandsItsSeatToAClient(t *testing.T) {
	t.Parallel()
	for _, size := range []int{2, 4} {
		nodes := startGroup(t, size)
		leaderFirst(nodes)
		nodes[1].insist(func(ctx context.Context) error { return nodes[1].Forget(ctx, nodes[0].id) })
		if slices.Contains(nodes[1].Voters(), nodes[0].id) {
			t.Error("it still votes")
		}
		expectVoters(nodes[1:]...)
		nodes[0].expect("first")
		stop(nodes...)
	}
}

func TestFilesStaySmallAndALateNodeGetsASnapshot(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	nodes := startGroup(t, 1)
	for range 5 {
		nodes[0].write(strings.Repeat("x", 1<<20))
	}
	nodes[0].write("small")
	nodes[0].churn(3 * entriesPerSnapshot)
	harness.Eventually(t, "the database has shrunk", func() bool {
		running := nodes[0].embedded.member.Load()
		return running != nil && running.server.Backend().Size() <= databaseBytes
	})
	nodes = append(nodes, newNode(t).list(nodes[0]), newNode(t).list(nodes[0]))
	start(nodes[1:]...)
	expectVoters(nodes...)
	stop(nodes...)
	start(nodes[1:]...)
	nodes[1].expect("small")
}

func TestADamagedMemberLeavesItsNodeAClient(t *testing.T) {
	t.Parallel()
	nodes := startGroup(t, 3)
	expectVoters(nodes...)
	stop(nodes[0])
	harness.Check(t, os.WriteFile(folder(nodes[0].dir).database(), []byte(strings.Repeat("damage", 10000)), 0o600))
	start(nodes[0])
	nodes[0].write("second")
	stop(nodes[1])
	nodes[0].expectToAwait("this node's etcd member has failed")
}
