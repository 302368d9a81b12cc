package group_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/engine/cluster/status/statustest"
	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/engine/server"
	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/tools/group"
	"github.com/cairn/cairn/tools/live"
)

// A node is a server with a password, whose group is a pretence.
type node struct {
	*statustest.Operator
	*commandtest.Node
	port int
}

func serve(t *testing.T, settings ...string) node {
	t.Helper()
	port, err := harness.FreePort()
	harness.Check(t, err)
	n := commandtest.Start(t, append(settings, "--bind", "127.0.0.1", "--port", strconv.Itoa(port), "--requirepass", "secret")...)
	listening, err := server.Listen(n.Engine, server.Options{Loops: 1})
	harness.Check(t, err)
	listening.Start()
	t.Cleanup(func() {
		listening.Close()
		listening.Wait()
	})
	return node{Node: n, port: port}
}

func (n node) address() string { return "127.0.0.1:" + strconv.Itoa(n.port) }

func (n node) url(t *testing.T) *live.Server {
	t.Helper()
	url, err := live.ParseAddress("redis://:secret@" + n.address())
	harness.Check(t, err)
	return url
}

type nodes []node

func serveThree(t *testing.T) (all nodes) {
	t.Helper()
	for _, id := range []string{statustest.A, statustest.B, statustest.C} {
		n := serve(t, "--cluster-peers", "127.0.0.1:7001")
		n.Operator = statustest.New(id)
		n.Do = func(string) error { return errors.New("only the primary does that") }
		replication.Of(n.Engine).SetOperator(n.Operator)
		all = append(all, n)
	}
	all.change(func(g *status.Group) {
		for i, n := range all {
			g.Members[i].Port = n.port
		}
	})
	return all
}

func (all nodes) change(edit func(*status.Group)) {
	for _, n := range all {
		n.Change(edit)
	}
}

func (all nodes) elect(id string) {
	all.change(func(g *status.Group) {
		g.State = status.OK
		g.Primary = id
		g.Epoch++
	})
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestSwitchoverFindsThePrimaryAndOutlivesItsConnection(t *testing.T) {
	all := serveThree(t)
	all[0].Do = func(operation string) error {
		all[0].Run("AUTH secret")
		all[0].Run("CLIENT KILL TYPE normal")
		all.elect(strings.TrimPrefix(operation, "switchover "))
		return nil
	}
	for _, to := range []string{all[2].address(), "cccccccc"} {
		done, err := group.Switchover(t.Context(), all[1].url(t), to)
		if err != nil || done.To.ID != statustest.C || done.Epoch != 8 {
			t.Fatalf("got %+v, %v", done, err)
		}
	}
	_, err := group.Switchover(t.Context(), all[1].url(t), "")
	expectError(t, err, all[2].address()+": only the primary does that")
	_, err = group.Switchover(t.Context(), all[1].url(t), "nobody")
	expectError(t, err, "no member")
}

func TestSwitchoverTellsOfAnotherWinner(t *testing.T) {
	all := serveThree(t)
	all[0].Do = func(string) error {
		all.elect(statustest.B)
		return nil
	}
	_, err := group.Switchover(t.Context(), all[0].url(t), statustest.C)
	expectError(t, err, all[1].address()+" is the primary")
}

func TestRemoveAsksThePrimaryAndPromoteTheNodeItself(t *testing.T) {
	all := serveThree(t)
	all[0].Do = func(operation string) error { return errors.New("got " + operation) }
	all[1].Do = func(string) error {
		all.elect(statustest.B)
		return nil
	}
	_, err := group.Remove(t.Context(), all[1].url(t), all[2].address())
	expectError(t, err, "got remove "+statustest.C)
	all.change(func(g *status.Group) { g.State = status.Down })
	if done, err := group.Promote(t.Context(), all[1].url(t)); err != nil || done.To.ID != statustest.B {
		t.Errorf("got %+v, %v", done, err)
	}
}

func TestAServerThatIsNoMemberOrWantsAPassword(t *testing.T) {
	t.Setenv("REDISCLI_AUTH", "")
	lone := serve(t)
	_, err := group.Look(t.Context(), lone.url(t))
	expectError(t, err, "is no member of a group")
	bare, err := live.ParseAddress(serveThree(t)[0].address())
	harness.Check(t, err)
	_, err = group.Look(t.Context(), bare)
	expectError(t, err, "REDISCLI_AUTH")
}

func TestStatusAsText(t *testing.T) {
	s := group.Status{Group: statustest.Healthy(statustest.B)}
	s.CanLose = 0
	s.Copies = 2
	s.Members[2] = status.Member{ID: statustest.C, Host: "127.0.0.1", Port: 7003, SilentMs: 12345, Fault: "its disk\nis\tfull"}
	s.Warnings = []string{"The clocks differ."}
	var text strings.Builder
	s.WriteText(&text)
	const want = `Group cairn is ok.
It cannot lose another node: writes may stop if it does.

ADDRESS         ID        ROLE     OFFSET  ETCD   STATE
127.0.0.1:7001  aaaaaaaa  primary  100     votes  in sync
127.0.0.1:7002  bbbbbbbb  replica  100     votes  in sync, this node
127.0.0.1:7003  cccccccc  replica  0       -      not in sync, silent for 12.3s, its disk is full

Copies: 2, and writes need 2. Epoch: 7. etcd: embedded, reachable.
Warning: The clocks differ.
`
	if text.String() != want {
		t.Errorf("got\n%s", &text)
	}
}

func TestRemoveSaysWhenOneCopyIsEnoughFromNowOn(t *testing.T) {
	for minCopies, isWarned := range map[int]bool{1: true, 2: false} {
		all := serveThree(t)
		all[0].Do = func(string) error {
			all.change(func(g *status.Group) {
				g.Members = g.Members[:2]
				g.MinCopies = minCopies
			})
			return nil
		}
		done, err := group.Remove(t.Context(), all[1].url(t), all[2].address())
		harness.Check(t, err)
		var text strings.Builder
		done.WriteText(&text)
		if strings.Contains(text.String(), "only one node has") != isWarned {
			t.Errorf("with a minimum of %d it says %q", minCopies, &text)
		}
	}
}
