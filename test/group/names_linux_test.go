package group

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

// pods are members that know each other only by name, as in Kubernetes. Each sees one file of theirs as /etc/hosts.
type pods struct {
	*harness.Group
	t     *testing.T
	hosts string
	// addresses counts those of loopback that have been given out.
	addresses int
}

func podName(index int) string { return fmt.Sprintf("cairn-%d.test", index) }

func newPods(t *testing.T) *pods {
	p := &pods{Group: harness.NewGroup(t), t: t, hosts: filepath.Join(t.TempDir(), "hosts")}
	harness.Check(t, os.WriteFile(p.hosts, nil, 0o600))
	withHosts := []string{"unshare", "--map-root-user", "--mount", "sh", "-c", `mount --bind "$0" /etc/hosts && exec "$@"`, p.hosts}
	if out, err := exec.Command(withHosts[0], append(withHosts[1:], "true")...).CombinedOutput(); err != nil {
		t.Skipf("a process cannot be given its own /etc/hosts: %v: %s", err, out)
	}
	var peers []string
	for i, m := range p.Members {
		peers = append(peers, fmt.Sprintf("%s:%d@%d", podName(i), m.Port, m.BusPort))
	}
	for _, m := range p.Members {
		m.Command = slices.Concat(withHosts, m.Command)
		m.Args = append(m.Args, "--cluster-peers", strings.Join(peers, ","), "--cluster-secret", harness.GroupSecret)
	}
	return p
}

// reschedule kills members, and starts them at addresses that none has had.
func (p *pods) reschedule(members ...*harness.Member) {
	for _, m := range members {
		m.Kill()
		p.addresses++
		m.Host = fmt.Sprint("127.0.0.", 100+p.addresses)
	}
	// The file is overwritten in place by one of the same length. A name that it lacked for a moment would be asked of DNS.
	file, err := os.OpenFile(p.hosts, os.O_WRONLY, 0)
	harness.Check(p.t, err)
	var lines string
	for i, m := range p.Members {
		lines += fmt.Sprintln(m.Host, podName(i))
	}
	_, err = file.WriteString(lines)
	harness.Check(p.t, err)
	harness.Check(p.t, file.Close())
	for _, m := range members {
		harness.Check(p.t, m.Launch())
	}
}

// ask repeats a request until a primary takes it.
func (p *pods) ask(args ...string) (reply string) {
	harness.Eventually(p.t, "a primary answers", func() bool {
		var err error
		reply, err = p.AwaitPrimary().Ask(args...)
		return err == nil
	})
	return reply
}

func TestAGroupFollowsNamesWhoseAddressesChange(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	p := newPods(t)
	p.reschedule(p.Members...)
	p.AwaitWhole()
	p.ask("SADD", "survived", "founding")

	p.reschedule(p.AwaitWhole())
	p.ask("SADD", "survived", "the primary's move")
	wiped := othersThan(p.Group, p.AwaitWhole())[0]
	wiped.Kill()
	harness.Check(t, os.RemoveAll(wiped.Dir))
	p.reschedule(wiped)
	p.AwaitWhole()
	p.ask("SADD", "survived", "a move without the disk")

	p.reschedule(p.Members...)
	p.AwaitWhole()
	if got := p.ask("SCARD", "survived"); got != "3" {
		t.Errorf("%s of 3 writes are left", got)
	}
	if got := p.ask("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "cairn"); !strings.Contains(got, ".test ") {
		t.Errorf("clients are sent to %s, and not to a name", got)
	}
}
