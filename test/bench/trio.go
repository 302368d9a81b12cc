//go:build linux

package main

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/test/harness"
)

// A trio is three servers of a kind that keep one set of data: a group of Cairn, or a peer with two replicas.
// Cairn's nodes encrypt what they send each other, since they would between machines. The peers do not.
type trio struct {
	nodes   []*trial
	primary *trial
	// guides answer Sentinel's commands. The peers have none until watch.
	guides, sentinels []*harness.Server
}

const (
	trioName = "cairn"
	// trioTimeoutMs is the default of cluster-node-timeout.
	trioTimeoutMs = 2000
)

var syncingCopies = slices.Concat(logging("always"), []string{"--repl-diskless-sync-delay", "0"})

// withTrio runs a job on three servers that are in sync.
func (t *trial) withTrio(job func(*trio) error) (err error) {
	g := &trio{nodes: []*trial{new(*t), new(*t), new(*t)}}
	defer func() {
		for _, sentinel := range g.sentinels {
			sentinel.Kill()
		}
		for _, node := range g.nodes {
			err = errors.Join(err, node.end())
		}
	}()
	if t.contender.isCairn() {
		err = g.found()
	} else {
		err = g.replicate()
	}
	if err != nil {
		return err
	}
	return job(g)
}

func (g *trio) found() error {
	var ports [6]string
	var peers []string
	for i := range ports {
		port, err := harness.FreePort()
		if err != nil {
			return err
		}
		ports[i] = strconv.Itoa(port)
		if i%2 == 1 {
			peers = append(peers, "127.0.0.1:"+ports[i-1]+"@"+ports[i])
		}
	}
	common := slices.Concat(syncingCopies, []string{"--cluster-peers", strings.Join(peers, ","), "--cluster-secret", rand.Text() + rand.Text()})
	for i, node := range g.nodes {
		node.port, _ = strconv.Atoi(ports[2*i]) // it was a number
		if err := node.start(slices.Concat(common, []string{"--cluster-port", ports[2*i+1]})); err != nil {
			return err
		}
		g.guides = append(g.guides, node.server)
	}
	return await("the group is whole", func() bool {
		i := slices.IndexFunc(g.nodes, leadsWholeGroup)
		g.primary = g.nodes[max(i, 0)]
		return i >= 0
	})
}

func leadsWholeGroup(node *trial) bool {
	var group status.Group
	reply, err := node.control.Must("GROUP", "STATUS")
	return err == nil && json.Unmarshal(reply.Text, &group) == nil && group.Leads() && group.IsWhole()
}

func (g *trio) replicate() error {
	g.primary = g.nodes[0]
	for _, node := range g.nodes {
		err := node.start(syncingCopies)
		if err == nil && node != g.primary {
			err = errors.Join(g.primary.attach(node), node.awaitRewrite())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// watch gives a peer its three Sentinels, and waits until they know each other and the replicas.
func (g *trio) watch() error {
	t := g.primary
	settings := fmt.Sprintf("sentinel monitor %s 127.0.0.1 %d 2\nsentinel down-after-milliseconds %[1]s %[3]d\n", trioName, t.server.Port, trioTimeoutMs)
	for _, node := range g.nodes[len(g.guides):] {
		file := filepath.Join(node.server.Dir, "sentinel.conf")
		sentinel := &harness.Server{Command: t.cores.command(t.contender.command[0], file, "--sentinel"), Dir: node.server.Dir}
		if err := errors.Join(os.WriteFile(file, []byte(settings), 0o600), sentinel.Start()); err != nil {
			return err
		}
		g.sentinels = append(g.sentinels, sentinel)
		g.guides = g.sentinels
	}
	lacksNews := func(guide *harness.Server) bool {
		return len(askItems(guide.Addr(), "SENTINEL", "SENTINELS", trioName)) < 2 || len(askItems(guide.Addr(), "SENTINEL", "REPLICAS", trioName)) < 2
	}
	return await("the Sentinels know all", func() bool { return !slices.ContainsFunc(g.guides, lacksNews) })
}

// askItems returns nothing if the request fails.
func askItems(address string, request ...string) (items []string) {
	conn, err := harness.Dial(address)
	if err != nil {
		return nil
	}
	defer conn.Close()
	reply, _ := conn.Must(request...)
	for _, item := range reply.Items {
		items = append(items, item.String())
	}
	return items
}

func await(what string, condition func() bool) error {
	for deadline := time.Now().Add(harness.Patience); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("gave up waiting until %s", what)
		}
	}
	return nil
}
