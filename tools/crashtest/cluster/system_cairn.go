package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/persist"
)

// cairnSystem is three nodes with etcd inside them.
type cairnSystem struct {
	program string
	timeout time.Duration
	// announces tells each node its public address, which it otherwise finds among the peers.
	announces bool
}

func newCairnSystem(program string, timeout time.Duration, announces bool) system {
	return &cairnSystem{program: program, timeout: timeout, announces: announces}
}

func (c *cairnSystem) install(machines []*machine) error {
	var peers []string
	for _, m := range machines {
		peers = append(peers, fmt.Sprintf("%s@%d", m.public.addr(), m.public.secondPort))
	}
	secret := rand.Text() + rand.Text()
	for _, m := range machines {
		m.server.Command = []string{c.program, "serve"}
		m.server.Args = []string{
			"--bind-source-addr", m.private.host,
			"--cluster-peers", strings.Join(peers, ","),
			"--cluster-port", strconv.Itoa(m.private.secondPort),
			"--cluster-secret", secret,
			"--cluster-node-timeout", milliseconds(c.timeout),
			"--enable-debug-command", "yes",
			"--auto-aof-rewrite-min-size", "256kb", // so that snapshots come by themselves, as they do in service
		}
		if c.announces {
			m.server.Args = append(m.server.Args,
				"--cluster-announce-ip", m.public.host,
				"--cluster-announce-port", strconv.Itoa(m.public.port),
				"--cluster-announce-bus-port", strconv.Itoa(m.public.secondPort))
		}
	}
	return nil
}

func (c *cairnSystem) guide(m *machine) string { return m.private.addr() }

func (c *cairnSystem) whole(ctx context.Context, machines []*machine) (*machine, error) {
	views := make([]status.Group, len(machines))
	for i, m := range machines {
		reply, err := ask(ctx, m.private.addr(), "GROUP", "STATUS")
		if err == nil {
			err = json.Unmarshal(reply.Text, &views[i])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.name, err)
		}
		if views[i].State != status.OK {
			return nil, fmt.Errorf("%s says that the group is %s (%s)", m.name, views[i].State, views[i].Reason)
		}
	}
	primary := slices.IndexFunc(views, func(view status.Group) bool { return view.Self == view.Primary })
	if primary < 0 {
		return nil, errNoPrimary
	}
	for i, m := range machines {
		if err := checkMember(views[primary], views[i], m.public); err != nil {
			return nil, fmt.Errorf("%s %w", m.name, err)
		}
	}
	if view := views[primary]; view.CanLose < 1 {
		return nil, fmt.Errorf("%s says that the group can lose no node, and has %d copies and the etcd %+v", machines[primary].name, view.Copies, view.Etcd)
	}
	return machines[primary], nil
}

// checkMember goes by a node's own id, because the record may still name the one that it had before a wipe.
func checkMember(primary, own status.Group, public endpoint) error {
	if own.Epoch != primary.Epoch {
		return fmt.Errorf("is in epoch %d, and the primary in %d", own.Epoch, primary.Epoch)
	}
	member, _ := primary.Find(own.Self)
	if !member.InSync || !member.Up || !member.Votes || member.Fault != "" {
		return fmt.Errorf("is no full member to the primary, which has %+v", member)
	}
	// At any other address clients would not know it, and its traffic would escape the proxies.
	if member.Host != public.host || member.Port != public.port {
		return fmt.Errorf("is a member as %s:%d, and not as %s", member.Host, member.Port, public.addr())
	}
	return nil
}

func (c *cairnSystem) switchover(ctx context.Context, primary *machine) error {
	_, err := ask(ctx, primary.private.addr(), "GROUP", "SWITCHOVER")
	return err
}

// awaitVacancy does not wait: an empty node may come back at any time.
func (c *cairnSystem) awaitVacancy(context.Context, []*machine) {}

// endsOnFullDisk holds only for a first start, which cannot even make its directory.
func (c *cairnSystem) endsOnFullDisk(m *machine) bool {
	_, err := os.Stat(filepath.Join(m.server.Dir, persist.MemberName))
	return errors.Is(err, fs.ErrNotExist)
}
