package group

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

// A site is the machines of the manual, 10.0.0.1 and on, with its file and its commands.
type site struct {
	*harness.Group
	t *testing.T

	file                                                 string
	found, handOver, remove, awaitWhole, detach, promote string
}

func newSite(t *testing.T) *site {
	harness.Slow(t)
	t.Parallel()
	b := harness.CodeBlocks(t, "groups.md", "sh")
	return &site{harness.NewGroup(t), t, harness.CodeBlocks(t, "groups.md", "conf")[0], b[0], b[1], b[2], b[3], b[4], b[5]}
}

// localize fails on an address or a path that is left, so that a test keeps to loopback and to its own files.
func (s *site) localize(text string, oldAndNew ...string) string {
	s.t.Helper()
	text = strings.NewReplacer(oldAndNew...).Replace(text)
	if strings.Contains(text, "10.0.0.") || strings.Contains(text, "bind *") || strings.Contains(text, "/var/lib/cairn") {
		s.t.Fatalf("this has an address or a path of the manual:\n%s", text)
	}
	return text
}

// start gives a member the manual's file, with the present members as its peers.
func (s *site) start(m *harness.Member) {
	s.t.Helper()
	m.Command = []string{harness.Cairn(s.t), "serve"}
	m.UseConfigFile(s.localize(s.file, "10.0.0.1:6379,10.0.0.2:6379,10.0.0.3:6379", s.Peers(), "* -::*", "127.0.0.1", "/var/lib/cairn", m.Dir))
	harness.Check(s.t, m.Launch())
}

func (s *site) startAll() {
	s.t.Helper()
	for _, m := range s.Members {
		s.start(m)
	}
	s.run(s.found, s.Members...)
}

// try runs a block of commands, in which the machines are 10.0.0.1 and on.
func (s *site) try(block string, machines ...*harness.Member) (string, error) {
	var addresses []string
	for i, m := range machines {
		host := fmt.Sprint("10.0.0.", i+1)
		addresses = append(addresses, host+":6379", m.Addr(), "--host "+host, fmt.Sprint("--host 127.0.0.1 --port ", m.Port))
	}
	home := s.t.TempDir()
	harness.Check(s.t, os.Symlink(harness.Cairn(s.t), filepath.Join(home, "cairn")))
	ctx, cancel := context.WithTimeout(s.t.Context(), harness.Patience)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-e", "-c", s.localize(block, append(addresses, "--timeout 1h", "--timeout 50s")...))
	shell.Env = []string{"PATH=" + home + ":" + os.Getenv("PATH"), "REDISCLI_AUTH=" + harness.GroupPassword}
	out, err := shell.CombinedOutput()
	return string(out), err
}

// run repeats a block that fails, as an operator would if a failover came between.
func (s *site) run(block string, machines ...*harness.Member) {
	s.t.Helper()
	out, err := s.try(block, machines...)
	if err != nil {
		s.t.Logf("%s%v: %s", block, err, out)
		out, err = s.try(block, machines...)
	}
	if err != nil {
		s.t.Fatalf("%s%v: %s", block, err, out)
	}
}

func TestTheHowTosFoundAGroupFromOneServerAndUpgradeIt(t *testing.T) {
	s := newSite(t)
	server := s.Members[1]
	harness.Check(t, server.Start())
	server.AwaitOutput("Ready to accept")
	server.Client().Must("SET", "from before", "v")
	s.start(s.Members[0])
	s.start(s.Members[2])
	harness.Check(t, server.Stop())
	s.start(server)
	s.run(s.found, s.Members...)
	w := startWriter(t, s.Group)
	w.carryOn("from before")

	// The primary goes first, so that there is a switchover for sure.
	primary := s.AwaitPrimary()
	for _, m := range slices.Insert(othersThan(s.Group, primary), 0, primary) {
		s.run(s.awaitWhole, m)
		harness.Check(t, m.Stop())
		s.start(m)
		s.run(s.awaitWhole, m)
		w.carryOn("from before")
	}
}

func TestTheHowTosReplaceMachines(t *testing.T) {
	s := newSite(t)
	s.startAll()
	w := startWriter(t, s.Group)
	for _, isDead := range []bool{true, false} {
		old := s.AwaitWhole()
		if isDead {
			old.Kill()
		}
		fresh := harness.NewMember(t)
		machines := append(othersThan(s.Group, old), old, fresh)
		s.run(s.handOver, machines...)
		s.Members = append(othersThan(s.Group, old), fresh)
		s.start(fresh)
		s.run(s.remove, machines...)
		old.Kill()
		w.carryOn()
	}
	// The group that is left must still bear a loss.
	s.AwaitWhole().Kill()
	s.AwaitPrimary()
}

// loseTwo kills the primary and a replica, and returns the node that is left.
func (s *site) loseTwo() (last *harness.Member) {
	last = othersThan(s.Group, s.AwaitWhole())[0]
	for _, m := range othersThan(s.Group, last) {
		m.Kill()
	}
	harness.Eventually(s.t, "the status says that the group is down", func() bool {
		out, err := cluster(s.t, "status", last.Addr())
		return err != nil && strings.Contains(out, "Group cairn is down")
	})
	return last
}

func TestTheHowToFoundsAGroupAgainFromItsLastNode(t *testing.T) {
	s := newSite(t)
	s.startAll()
	w := startWriter(t, s.Group)
	last := s.loseTwo()
	harness.Eventually(t, "the node misses etcd", func() bool { return !last.Status().Etcd.Reachable })
	if out, err := cluster(t, "promote", last.Addr(), "--accept-loss"); err == nil || !strings.Contains(out, "cairn cluster detach") {
		t.Errorf("a promotion without etcd: %v: %s", err, out)
	}
	harness.Check(t, last.Stop())
	s.run(strings.Replace(s.detach, "/var/lib/cairn", last.Dir, 1))
	for _, m := range othersThan(s.Group, last) {
		harness.Check(t, os.RemoveAll(m.Dir))
	}
	s.startAll()
	w.carryOn()
}

func TestTheHowToPromotesTheLastNode(t *testing.T) {
	s := newSite(t)
	s.file += "cluster-etcd " + harness.StartEtcd(t) + "\n"
	s.startAll()
	w := startWriter(t, s.Group)
	last := s.loseTwo()
	if out, err := cluster(t, "promote", last.Addr()); err == nil || !strings.Contains(out, "lost for good") {
		t.Fatalf("without --accept-loss: %v: %s", err, out)
	}
	s.run(s.promote, last)
	w.carryOn()
	// One comes back with an empty disk, and one with its former data.
	lost := othersThan(s.Group, last)
	harness.Check(t, os.RemoveAll(lost[0].Dir))
	for _, m := range lost {
		s.start(m)
	}
	s.AwaitWhole()
	w.carryOn()
}
