package cluster_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cairn/cairn/aof/bell"
	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine/cluster"
	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/recovery/node"
	"github.com/cairn/cairn/tools/process"
)

// These tests run whole nodes in one process, on simulated disks, with a stand-in for etcd. A busy machine can make any node
// seem dead, so a test that depends on who is the primary or in sync first holds the record, which then cannot change.

const patience = time.Minute

// timeout is short for people, who wait for it, and long where many tests share a small machine.
var timeout = map[bool]time.Duration{false: 400 * time.Millisecond, true: 1500 * time.Millisecond}[os.Getenv("CI") == "true"]

// store stands in for etcd.
type store struct {
	mu       sync.Mutex
	value    []byte
	revision int64
	away     bool
	watchers []bell.Bell
}

type storeClient struct {
	*store
	changed bell.Bell
}

var errAway = errors.New("etcd is away")

func (s *store) open(cluster.StoreOptions) (cluster.Store, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := storeClient{s, bell.New()}
	s.watchers = append(s.watchers, c.changed)
	return c, nil
}

func (s *store) setAway(away bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.away = away
}

func (s *store) Get(context.Context) ([]byte, int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.away {
		return nil, 0, errAway
	}
	return s.value, s.revision, nil
}

func (s *store) Swap(_ context.Context, revision int64, value []byte) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.away {
		return false, errAway
	}
	if revision != s.revision {
		return false, nil
	}
	s.value = value
	s.revision++
	for _, watcher := range s.watchers {
		watcher.Ring()
	}
	return true, nil
}

func (c storeClient) Changed() <-chan struct{}           { return c.changed }
func (storeClient) Voters() []string                     { return nil }
func (storeClient) Forget(context.Context, string) error { return nil }
func (storeClient) Close() error                         { return nil }

type group struct {
	t     *testing.T
	store store
	nodes []*machine
}

// machine is a node's disk and ports, and the node while it runs.
type machine struct {
	t             *testing.T
	group         *group
	port, busPort int
	fs            *sim.FS
	*node.Assembly
	// ahead is added to its wall clock.
	ahead atomic.Int64
	log   logBuffer
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// newGroup returns three machines with empty disks, none of them started.
func newGroup(t *testing.T) *group {
	t.Parallel()
	g := &group{t: t}
	for range 3 {
		m := &machine{t: t, group: g, port: freePort(t), busPort: freePort(t), fs: sim.New(1)}
		g.nodes = append(g.nodes, m)
		t.Cleanup(func() {
			m.cutPower()
			if t.Failed() {
				t.Logf("the log of %s:\n%s", m.address(), &m.log)
			}
		})
	}
	return g
}

func freePort(t *testing.T) int {
	port, err := process.FreePort()
	must(t, err)
	return port
}

// startGroup returns a whole group whose record is held.
func startGroup(t *testing.T) (g *group, primary *machine, replicas []*machine) {
	g = newGroup(t)
	for _, m := range g.nodes {
		m.start()
	}
	primary, replicas = g.hold()
	return g, primary, replicas
}

// hold waits until all nodes that run are in sync, and then keeps the record from changing.
func (g *group) hold() (primary *machine, replicas []*machine) {
	g.t.Helper()
	eventually(g.t, "all nodes that run are in sync", func() bool {
		g.release()
		if found, _ := g.roles(); found == nil {
			return false
		}
		g.store.setAway(true)
		// What has just been swapped may not have been seen yet.
		time.Sleep(timeout / 4)
		primary, replicas = g.roles()
		return primary != nil
	})
	return primary, replicas
}

func (g *group) release() { g.store.setAway(false) }

// roles returns nil unless all nodes that run agree that they serve, and are all that are in sync.
func (g *group) roles() (primary *machine, replicas []*machine) {
	for _, m := range g.nodes {
		if m.Assembly == nil {
			continue
		}
		switch s := m.status(); {
		case s.Leads():
			primary = m
		case s.Follows():
			replicas = append(replicas, m)
		default:
			return nil, nil
		}
	}
	if primary != nil && countInSync(primary.status()) != 1+len(replicas) {
		return nil, nil
	}
	return primary, replicas
}

func countInSync(s *status.Group) (count int) {
	for _, member := range s.Members {
		if member.InSync {
			count++
		}
	}
	return count
}

func (g *group) expectSameData() {
	g.t.Helper()
	primary, replicas := g.hold()
	for _, replica := range replicas {
		eventually(g.t, "the copies are the same", func() bool { return replica.ask("DEBUG DIGEST") == primary.ask("DEBUG DIGEST") })
	}
}

func (m *machine) address() string { return "127.0.0.1:" + strconv.Itoa(m.port) }

func (m *machine) status() *status.Group { return new(m.Parts.Member.Status()) }

func (m *machine) start(directives ...string) {
	m.t.Helper()
	var peers []string
	for _, peer := range m.group.nodes {
		peers = append(peers, fmt.Sprint(peer.address(), "@", peer.busPort))
	}
	must(m.t, m.startWith(append(directives, "--cluster-peers", strings.Join(peers, ","), "--cluster-port", strconv.Itoa(m.busPort),
		"--cluster-node-timeout", fmt.Sprint(timeout.Milliseconds()))...))
}

func (m *machine) startWith(directives ...string) error {
	common := []string{"--dir", "/data", "--bind", "127.0.0.1", "--port", strconv.Itoa(m.port), "--enable-debug-command", "yes", "--busy-reply-threshold", "2000"}
	settings, err := config.Load(append(common, directives...))
	must(m.t, err)
	plan := node.Plan{Options: recovery.Options{
		Config: settings, FS: m.fs, OpenStore: m.group.store.open, Logger: slog.New(slog.NewTextHandler(&m.log, nil)), SegmentSize: 1 << 20,
		Clock: func() time.Time { return time.Now().Add(time.Duration(m.ahead.Load())) },
	}}
	plan.Network.Loops = 1
	m.Assembly, err = node.Start(context.Background(), plan)
	return err
}

// cutPower loses what the node has not synced. thaws let go of whoever the disk has been keeping.
func (m *machine) cutPower(thaws ...func()) {
	if m.Assembly == nil {
		return
	}
	m.Parts.Engine.Stop()
	m.Parts.LeaveGroup()
	m.fs = m.fs.CutPower(1)
	for _, thaw := range thaws {
		thaw()
	}
	_ = m.Halt() // its disk is gone
	m.Assembly = nil
}

// stall makes every change of the disk wait until thaw.
func (m *machine) stall() (thaw func()) {
	thawed := make(chan struct{})
	m.fs.Intercept(func(op sim.Op) error {
		if op.Mutates() {
			<-thawed
		}
		return nil
	})
	thaw = sync.OnceFunc(func() { close(thawed) })
	m.t.Cleanup(thaw)
	return thaw
}

// client is a connection to a node.
type client struct {
	t *testing.T
	*process.Conn
}

func (m *machine) dial() client {
	m.t.Helper()
	conn, err := process.Dial(m.address())
	must(m.t, err)
	m.t.Cleanup(func() { conn.Close() })
	return client{m.t, conn}
}

const closed = "(closed)"

func text(reply resp.Reply, err error) string {
	if err != nil {
		return closed
	}
	return reply.String()
}

func (c client) send(commands ...string) {
	c.t.Helper()
	var requests []byte
	for _, command := range commands {
		requests = resp.AppendRequest(requests, strings.Fields(command)...)
	}
	_, err := c.Write(requests)
	must(c.t, err)
}

func (c client) receive() string { return text(c.Receive()) }

// receiveFirst is for the answer to PSYNC, which empty lines may precede.
func (c client) receiveFirst() string {
	got, _ := io.ReadAll(io.LimitReader(c.Conn, 100)) // the connection may be reset
	return strings.TrimLeft(string(got), "\n+")
}

// ask runs one command on a new connection.
func (m *machine) ask(command string) string {
	m.t.Helper()
	c := m.dial()
	defer c.Close()
	return text(c.Do(strings.Fields(command)...))
}

// await repeats a command until its reply begins as wanted.
func (m *machine) await(command, want string) {
	m.t.Helper()
	eventually(m.t, fmt.Sprintf("%s gives %s", command, want), func() bool { return strings.HasPrefix(m.ask(command), want) })
}

func (m *machine) info(field string) string {
	m.t.Helper()
	_, rest, _ := strings.Cut(m.ask("INFO everything"), "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

// awaitChange returns once the node has run or applied the write that cause brings about, and has given it to its log.
func (m *machine) awaitChange(cause func()) {
	m.t.Helper()
	before := m.Parts.Engine.Progress().Changes
	cause()
	eventually(m.t, "the write has run", func() bool { return m.Parts.Engine.Progress().Changes > before })
}

// sendWrite returns once the node has run a write, whose reply is left unread.
func (m *machine) sendWrite(commands ...string) client {
	m.t.Helper()
	c := m.dial()
	m.awaitChange(func() { c.send(commands...) })
	return c
}

// flood uses up some of the log's room, and returns the last reply. The writes go as one pipeline, since a busy machine takes long for each commit.
func (m *machine) flood() (last string) {
	const count = 32
	c := m.dial()
	defer c.Close()
	_, _ = c.Write(bytes.Repeat(resp.AppendRequest(nil, "SET", "k", strings.Repeat("x", 4000)), count)) // the node may close the connection
	for range count {
		last = c.receive()
	}
	return last
}
