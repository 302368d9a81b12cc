package cluster_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine/cluster/protocol"
	tool "github.com/cairn/cairn/tools/group"
)

// fill gives a machine the data of a lone server.
func (m *machine) fill(write string) {
	must(m.t, m.startWith())
	m.await(write, "OK")
	m.cutPower()
}

func TestAServerWithDataFoundsAGroupAndOtherDataIsRefused(t *testing.T) {
	g := newGroup(t)
	founder := g.nodes[2]
	founder.fill("SET k founder's")
	for _, m := range g.nodes {
		m.start()
	}
	g.expectSameData()
	g.nodes[0].await("GET k", "founder's")

	other := g.nodes[0]
	other.cutPower()
	other.fs = sim.New(2)
	other.fill("SET k other")
	other.start()
	if err := <-other.Parts.Refused(); !errors.Is(err, protocol.ErrOtherData) {
		t.Fatalf("the refusal is %v", err)
	}
	other.cutPower()
	must(t, other.startWith())
	other.await("GET k", "other")
}

func TestAMembersDirectoryIsServedAloneOnlyOnceItIsDetached(t *testing.T) {
	_, primary, _ := startGroup(t)
	primary.await("SET k v", "OK")
	for _, command := range []string{"REPLICAOF NO ONE", "REPLICAOF 127.0.0.1 1", "FAILOVER"} {
		primary.await(command, "ERR This server is a member of a group")
	}
	primary.await("CONFIG SET appendonly no", "OK")
	if got := text(primary.dial().Do("CONFIG", "SET", "save", "")); !strings.Contains(got, "cannot be memory-only") {
		t.Errorf("settings under which the node would not start again gave %s", got)
	}
	primary.cutPower()
	if err := primary.startWith(); err == nil || !strings.Contains(err.Error(), "cairn cluster detach") {
		t.Fatalf("a start without the group gave %v", err)
	}
	_, err := tool.Detach(primary.fs, "/data")
	must(t, err)
	must(t, primary.startWith())
	primary.await("GET k", "v")
}

func TestAMemberThatLacksWritesLeadsOnlyWhenItIsTold(t *testing.T) {
	g, _, replicas := startGroup(t)
	behind := replicas[0]
	behind.cutPower()
	primary, replicas := g.hold()
	primary.await("SET k lost", "OK")
	primary.cutPower()
	replicas[0].cutPower()
	g.release()
	behind.start()
	behind.await("GET k", "MASTERDOWN")
	behind.await("GROUP REMOVE 127.0.0.1:1", "ERR the group has no member")
	eventually(t, "it is promoted", func() bool { return behind.Parts.Member.Promote(context.Background()) == nil })
	behind.await("SET later v", "OK")

	primary.start()
	g.expectSameData()
	primary.await("MGET k later", "[(nil) v]")
}

func TestARemovedMemberStops(t *testing.T) {
	g, primary, replicas := startGroup(t)
	g.release()
	eventually(t, "it is removed", func() bool { return primary.Parts.Member.Remove(context.Background(), replicas[0].address()) == nil })
	if err := <-replicas[0].Parts.Refused(); !errors.Is(err, protocol.ErrRemoved) {
		t.Fatalf("the refusal is %v", err)
	}
	replicas[0].cutPower()
	primary, _ = g.hold()
	primary.await("SET k v", "OK")
}
