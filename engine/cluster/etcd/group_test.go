package etcd

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/engine/cluster/mesh"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/test/harness"
	"golang.org/x/sync/errgroup"
)

// node is a store with its mesh, which a test can stop, move and wipe.
type node struct {
	*Store
	t          *testing.T
	mesh       *mesh.Mesh
	id, dir    string
	self       config.Peer
	directives []string
}

// newGroup returns nodes that list each other, and are not started yet.
func newGroup(t *testing.T, size int) (nodes []*node) {
	for range size {
		nodes = append(nodes, newNode(t))
	}
	for _, n := range nodes {
		n.list(nodes...)
	}
	return nodes
}

func startGroup(t *testing.T, size int) []*node {
	nodes := newGroup(t, size)
	start(nodes...)
	nodes[0].write("first")
	return nodes
}

func newNode(t *testing.T, directives ...string) *node {
	n := &node{t: t, directives: directives}
	n.move()
	n.wipe()
	return n
}

func (n *node) list(peers ...*node) *node {
	var words []string
	for _, peer := range peers {
		words = append(words, fmt.Sprintf("%s@%d", peer.self.Address(), peer.self.BusPort))
	}
	n.directives = []string{"cluster-peers=" + strings.Join(words, ",")}
	return n
}

func (n *node) move() {
	port, err := harness.FreePort()
	harness.Check(n.t, err)
	n.self = config.Peer{Host: "127.0.0.1", Port: port, BusPort: port}
}

func (n *node) wipe() {
	id := make([]byte, 20)
	rand.Read(id)
	n.id = hex.EncodeToString(id)
	n.dir = filepath.Join(n.t.TempDir(), "etcd")
}

func start(nodes ...*node) {
	for _, n := range nodes {
		defaults := []string{"bind=127.0.0.1", "cluster-node-timeout=500", fmt.Sprint("cluster-port=", n.self.BusPort)}
		settings, err := config.Parse(defaults, n.directives)
		harness.Check(n.t, err)
		logger := slog.New(slog.NewTextHandler(n.t.Output(), nil)).With("at", n.self.BusPort)
		n.mesh, err = mesh.Listen(settings, logger)
		harness.Check(n.t, err)
		n.Store, err = Open(Options{Settings: settings, Mesh: n.mesh, Logger: logger, NodeID: n.id, Dir: n.dir, Self: n.self})
		harness.Check(n.t, err)
		n.t.Cleanup(func() { stop(n) })
	}
}

func stop(nodes ...*node) {
	for _, n := range nodes {
		harness.Check(n.t, n.Close())
		harness.Check(n.t, n.mesh.Close())
	}
}

// insist repeats the attempt until it succeeds, since a busy machine may cause an election at any time.
func (n *node) insist(attempt func(context.Context) error) {
	n.t.Helper()
	ctx, cancel := context.WithTimeout(n.t.Context(), harness.Patience)
	defer cancel()
	for err := attempt(ctx); err != nil; err = attempt(ctx) {
		if !sleep(ctx, retryPause) {
			n.t.Fatal(err)
		}
	}
}

func (n *node) get() (value string, revision int64) {
	n.t.Helper()
	n.insist(func(ctx context.Context) error {
		bytes, current, err := n.Get(ctx)
		value, revision = string(bytes), current
		return err
	})
	return value, revision
}

func (n *node) write(value string) {
	n.t.Helper()
	n.insist(func(ctx context.Context) error {
		_, revision := n.get()
		swapped, err := n.Swap(ctx, revision, []byte(value))
		if err == nil && !swapped {
			return fmt.Errorf("revision %d is no longer current", revision)
		}
		return err
	})
}

// churn lengthens etcd's log by at least so many entries, many at a time.
func (n *node) churn(entries int) {
	n.t.Helper()
	const atOnce = 10
	for range entries / atOnce {
		n.insist(func(ctx context.Context) error {
			ctx, cancel := n.bound(ctx)
			defer cancel()
			found, err := n.read(ctx)
			if err != nil {
				return err
			}
			var writers errgroup.Group
			for range atOnce {
				writers.Go(func() error {
					_, err := found.through.Put(ctx, "filler", "")
					return err
				})
			}
			return writers.Wait()
		})
	}
}

func (n *node) expect(want string) {
	n.t.Helper()
	if got, _ := n.get(); got != want {
		n.t.Fatalf("the record is %q, not %q", got, want)
	}
}

// expectToAwait waits until Get fails with the words.
func (n *node) expectToAwait(words string) {
	n.t.Helper()
	n.insist(func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		defer cancel()
		if _, _, err := n.Get(ctx); err == nil || !strings.Contains(err.Error(), words) {
			return fmt.Errorf("the error lacks %q: %w", words, err)
		}
		return nil
	})
}

// expectVoters waits until the nodes agree that they are the voters, and run their members.
func expectVoters(nodes ...*node) {
	nodes[0].t.Helper()
	var want []string
	for _, n := range nodes {
		want = append(want, n.id)
	}
	slices.Sort(want)
	for _, n := range nodes {
		n.insist(func(context.Context) error {
			own := n.embedded.card()
			if !slices.Equal(n.Voters(), want) || !own.Serving || !hasMember(own.Roster.Seats, own.Member) {
				return fmt.Errorf("the voters are not %v: %+v", want, own)
			}
			return nil
		})
	}
}

// leaderFirst moves etcd's leader to the front.
func leaderFirst(nodes []*node) {
	harness.Eventually(nodes[0].t, "etcd has a leader", func() bool {
		i := slices.IndexFunc(nodes, func(n *node) bool {
			running := n.embedded.member.Load()
			return running != nil && running.leads()
		})
		if i >= 0 {
			nodes[0], nodes[i] = nodes[i], nodes[0]
		}
		return i >= 0
	})
}

// checkRecord tries all that a store promises of its record, which must not exist yet, through two nodes.
func checkRecord(t *testing.T, writer, reader *node) {
	t.Helper()
	if value, revision := writer.get(); value != "" || revision != 0 {
		t.Fatalf("a missing record is %q at revision %d", value, revision)
	}
	writer.write("one")
	reader.expect("one")
	_, outdated := reader.get()
	writer.write("two")
	for _, revision := range []int64{0, outdated} {
		if swapped, _ := reader.Swap(t.Context(), revision, []byte("late")); swapped {
			t.Fatalf("a swap at revision %d succeeds", revision)
		}
	}
	reader.expect("two")
	harness.Eventually(t, "the watch reports a change", func() bool {
		writer.write("three") // the watch may have begun after the last one
		return reader.routes.announced.Load() > outdated && len(reader.Changed()) == 1
	})
}
