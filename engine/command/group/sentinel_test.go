package group_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/engine/cluster/status/statustest"
	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/command/group"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
)

// These are the fields that redis-sentinel 8.8 has for instances that are well.
const (
	sharedFields   = "name ip port runid flags link-pending-commands link-refcount last-ping-sent last-ok-ping-reply last-ping-reply down-after-milliseconds "
	serverFields   = sharedFields + "info-refresh role-reported role-reported-time "
	primaryFields  = serverFields + "config-epoch num-slaves num-other-sentinels quorum failover-timeout parallel-syncs"
	replicaFields  = serverFields + "master-link-down-time master-link-status master-host master-port slave-priority slave-repl-offset replica-announced"
	sentinelFields = sharedFields + "last-hello-message voted-leader voted-leader-epoch"
)

func expectShape(t *testing.T, instance resp.Reply, kind byte, want string) {
	t.Helper()
	var names []string
	for pair := range slices.Chunk(instance.Items, 2) {
		names = append(names, pair[0].String())
		if pair[1].Type != '$' {
			t.Errorf("%s is no string", pair[0])
		}
	}
	if got := strings.Join(names, " "); got != want || instance.Type != kind {
		t.Errorf("got %c %s\nwant %c %s", instance.Type, got, kind, want)
	}
}

func TestInstancesHaveSentinelsShape(t *testing.T) {
	n, _ := startMember(t, statustest.B)
	for protocol, kind := range map[string]byte{"2": '*', "3": '%'} {
		n.Do("HELLO", protocol)
		expectShape(t, n.Run("SENTINEL MASTER cairn"), kind, primaryFields)
		expectShape(t, n.Run("SENTINEL MASTERS").Items[0], kind, primaryFields)
		expectShape(t, n.Run("SENTINEL SLAVES cairn").Items[1], kind, replicaFields)
		expectShape(t, n.Run("SENTINEL SENTINELS cairn").Items[1], kind, sentinelFields)
	}
}

func TestAHealthyGroup(t *testing.T) {
	n, _ := startMember(t, statustest.B)
	n.Expect("SENTINEL GET-PRIMARY-ADDR-BY-NAME cairn", "[127.0.0.1 7001]")
	n.Expect("SENTINEL GET-MASTER-ADDR-BY-NAME other", "nil")
	n.Expect("SENTINEL REPLICAS other", "ERR No such master with that name")
	n.Expect("SENTINEL MYID", statustest.B)
	n.Expect("SENTINEL CKQUORUM cairn", "OK 3 usable Sentinels. Quorum and failover authorization can be reached")
	expectPart(t, n, "SENTINEL MASTERS", "name cairn ip 127.0.0.1 port 7001 runid "+statustest.A+" flags master ")
	expectPart(t, n, "SENTINEL MASTERS", "config-epoch 7 num-slaves 2 num-other-sentinels 2 quorum 2 ")
	expectPart(t, n, "SENTINEL REPLICAS cairn", "name 127.0.0.1:7002 ip 127.0.0.1 port 7002 runid "+statustest.B+" flags slave ")
	if others := n.Run("SENTINEL SENTINELS cairn").String(); strings.Contains(others, statustest.B) {
		t.Errorf("the node lists itself: %s", others)
	}
}

func TestClientsAreKeptFromWhatDoesNotServe(t *testing.T) {
	n, operator := startMember(t, statustest.B)
	operator.Change(func(g *status.Group) {
		g.CanLose = 0
		g.Members[1].InSync = false
		g.Members[2].Up = false
	})
	expectPart(t, n, "SENTINEL REPLICAS cairn", statustest.B+" flags s_down,slave ")
	expectPart(t, n, "SENTINEL REPLICAS cairn", statustest.C+" flags s_down,slave,disconnected ")
	expectPart(t, n, "SENTINEL CKQUORUM cairn", "NOQUORUM 2 usable")

	operator.Change(func(g *status.Group) { g.State = status.Down })
	n.Expect("SENTINEL GET-MASTER-ADDR-BY-NAME cairn", "nil")
	expectPart(t, n, "SENTINEL MASTERS", "flags s_down,o_down,master ")

	operator.Change(func(g *status.Group) { *g = status.Group{Name: "cairn", State: status.Forming} })
	n.Expect("SENTINEL GET-MASTER-ADDR-BY-NAME cairn", "nil")
	n.Expect("SENTINEL MASTERS", "[]")
	n.Expect("SENTINEL MASTER cairn", "ERR No such master with that name")
}

func TestFailoverRepliesAtOnce(t *testing.T) {
	n, operator := startMember(t, statustest.A)
	asked := make(chan string)
	operator.Do = func(operation string) error {
		asked <- operation
		return nil
	}
	n.Expect("SENTINEL FAILOVER cairn", "OK")
	if got := <-asked; got != "switchover " {
		t.Errorf("it asked for %q", got)
	}
	operator.Change(func(g *status.Group) { g.Members = g.Members[:1] })
	expectPart(t, n, "SENTINEL FAILOVER cairn", "NOGOODSLAVE")
	operator.Change(func(g *status.Group) { *g = statustest.Healthy(statustest.B) })
	expectPart(t, n, "SENTINEL FAILOVER cairn", "send this to 127.0.0.1:7001")
}

func TestASwitchIsAnnounced(t *testing.T) {
	n, _ := startMember(t, statustest.B)
	subscriber := commandtest.Connect(t, n)
	subscriber.Prepare("SUBSCRIBE +switch-master")
	n.Engine.Interject(func() {
		group.AnnounceSwitch(n.Engine, "cairn", config.Address{Host: "a", Port: 1}, config.Address{Host: "::1", Port: 2})
	})
	subscriber.Expect("[message +switch-master cairn a 1 ::1 2]")
}
