package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/aof/disk"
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

// expectVersion checks that of the directory. The releases without groups open only version 1.
func (m *machine) expectVersion(version string) {
	identity, err := disk.ReadFile(m.fs, "/data/IDENTITY")
	must(m.t, err)
	if !strings.HasPrefix(string(identity), "cairn directory "+version+"\n") {
		m.t.Errorf("the identity is %q", identity)
	}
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
	must(t, other.Halt())
	if _, err := other.fs.Stat("/data/MEMBER"); err == nil {
		t.Error("the refused directory keeps its part in the group")
	}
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
	primary.expectVersion("2")
	_, err := tool.Detach(primary.fs, "/data")
	must(t, err)
	primary.expectVersion("1")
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

func TestAnOlderCopyOfAMembersDirectoryIsRefused(t *testing.T) {
	g, _, replicas := startGroup(t)
	m := replicas[0]
	m.cutPower()
	older := m.fs.AfterKill(1)
	m.start()
	g.release()
	eventually(t, "the record has its new run", func() bool {
		saved, err := m.Parts.Directory.ReadMembership()
		must(t, err)
		listed, _ := saved.Record.Member(saved.ID)
		return listed.Run == saved.Runs[len(saved.Runs)-1]
	})
	m.cutPower()
	m.fs = older
	m.start()
	if err := <-m.Parts.Refused(); !errors.Is(err, protocol.ErrOlderCopy) {
		t.Fatalf("the refusal is %v", err)
	}
}

func TestACopyOfARunningMembersDirectoryIsRefused(t *testing.T) {
	g, primary, _ := startGroup(t)
	twin := &machine{t: t, group: g, port: freePort(t), busPort: freePort(t), fs: primary.fs.AfterKill(1)}
	twin.start()
	defer twin.cutPower()
	if err := <-twin.Parts.Refused(); !strings.Contains(err.Error(), "is a copy of that of "+primary.address()) {
		t.Fatalf("the refusal is %v", err)
	}
	primary.await("SET k v", "OK")
}

func TestUsersChangeBesideTheMembersLinks(t *testing.T) {
	_, primary, replicas := startGroup(t)
	primary.await("ACL SETUSER app on nopass +@all ~*", "OK")
	primary.await("ACL DELUSER app", "1")
	primary.await("CLIENT KILL USER default", "")
	primary.await("SET k v", "OK")
	replicas[0].await("GET k", "v")
}

func TestTheStatusNamesAWrongSecretUntilItIsPutRight(t *testing.T) {
	g := newGroup(t)
	right := strings.Repeat("a", 32)
	odd := g.nodes[2]
	odd.start("--cluster-secret", strings.Repeat("b", 32))
	g.nodes[0].start("--cluster-secret", right)
	g.nodes[1].start("--cluster-secret", right)
	for m, count := range map[*machine]int{g.nodes[0]: 1, odd: 2} {
		eventually(t, "each node with another secret is named", func() bool {
			return strings.Count(fmt.Sprint(m.status().Warnings), "cluster-secret") == count
		})
	}
	odd.cutPower()
	odd.start("--cluster-secret", right)
	g.hold()
	eventually(t, "the warning is gone", func() bool { return len(g.nodes[0].status().Warnings) == 0 })
}
