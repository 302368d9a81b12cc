package harness

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/engine/cluster/status"
)

// The password of a Group's nodes, and the secret between them.
const (
	GroupPassword = "app-secret"
	GroupSecret   = "0123456789abcdef0123456789abcdef"
)

// Member is a node that has its ports before it starts, so that others can be told of it.
type Member struct {
	*Node
	BusPort, HTTPPort int
}

// NewMember prepares a node with a password. It knows of no group yet.
func NewMember(t testing.TB, directives ...string) *Member {
	t.Helper()
	m := &Member{Node: NewCairn(t, directives...), BusPort: freePort(t), HTTPPort: freePort(t)}
	m.Port = freePort(t)
	m.Args = append(m.Args, "--requirepass", GroupPassword, "--cluster-port", strconv.Itoa(m.BusPort), "--http-port", strconv.Itoa(m.HTTPPort))
	return m
}

func freePort(t testing.TB) int {
	t.Helper()
	port, err := FreePort()
	Check(t, err)
	return port
}

// Peer is the member's entry in cluster-peers.
func (m *Member) Peer() string { return fmt.Sprintf("%s@%d", m.Addr(), m.BusPort) }

// Client opens a connection that has logged in.
func (m *Member) Client() *Client {
	m.t.Helper()
	c := m.Node.Client()
	c.Must("AUTH", GroupPassword)
	return c
}

// Ask makes one request on a connection of its own, which a change of the primary may close.
func (m *Member) Ask(args ...string) (string, error) {
	conn, err := Dial(m.Addr())
	if err != nil {
		return "", err
	}
	defer conn.Close()
	if _, err := conn.Must("AUTH", GroupPassword); err != nil {
		return "", err
	}
	reply, err := conn.Must(args...)
	return reply.String(), err
}

// Status is what the member knows of its group. It is empty if the member does not answer.
func (m *Member) Status() *status.Group {
	g := new(status.Group)
	if text, err := m.Ask("GROUP", "STATUS"); err == nil {
		Check(m.t, json.Unmarshal([]byte(text), g))
	}
	return g
}

// Group is a replicated group of real processes. On a busy machine, its primary may change at any time.
type Group struct {
	Members []*Member
	t       testing.TB
}

// NewGroup prepares three members, which have yet to be told of each other.
func NewGroup(t testing.TB, directives ...string) *Group {
	t.Helper()
	g := &Group{t: t}
	for range 3 {
		g.Members = append(g.Members, NewMember(t, directives...))
	}
	return g
}

// StartGroup founds a group of three, and waits until it is whole. Its etcd is embedded unless the directives name another.
func StartGroup(t testing.TB, directives ...string) *Group {
	t.Helper()
	g := NewGroup(t, directives...)
	for _, m := range g.Members {
		m.Args = append(m.Args, "--cluster-peers", g.Peers(), "--cluster-secret", GroupSecret)
		Check(t, m.Launch())
	}
	g.AwaitWhole()
	return g
}

// Peers is the value of cluster-peers.
func (g *Group) Peers() string {
	var peers []string
	for _, m := range g.Members {
		peers = append(peers, m.Peer())
	}
	return strings.Join(peers, ",")
}

// AwaitPrimary returns the member that serves as the primary, once there is one.
func (g *Group) AwaitPrimary() *Member {
	g.t.Helper()
	return g.await("a primary serves", (*status.Group).Leads)
}

// AwaitWhole returns the primary, once every member is in sync and any one may be lost.
func (g *Group) AwaitWhole() *Member {
	g.t.Helper()
	return g.await("the group is whole", func(s *status.Group) bool { return s.Leads() && s.IsWhole() && s.Copies == len(g.Members) })
}

// await returns the first member whose status meets the condition.
func (g *Group) await(what string, condition func(*status.Group) bool) *Member {
	g.t.Helper()
	for deadline := time.Now().Add(Patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		for _, m := range g.Members {
			if m.Running() && condition(m.Status()) {
				return m
			}
		}
	}
	for _, m := range g.Members {
		g.t.Logf("%s says %+v", m.Addr(), *m.Status())
	}
	g.t.Fatalf("gave up waiting until %s", what)
	return nil
}

// StartEtcd starts an etcd of one member, and returns its endpoint.
func StartEtcd(t testing.TB) string {
	t.Helper()
	addr := FreeAddr(t)
	endpoint := "http://" + addr
	peer := "http://" + FreeAddr(t)
	Launch(t, exec.Command(Tool(t, "etcd", "etcd"), "--data-dir", t.TempDir(), "--name", "only",
		"--listen-client-urls", endpoint, "--advertise-client-urls", endpoint,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "only="+peer))
	AwaitListener(t, addr)
	return endpoint
}
