package group

import (
	"slices"
	"strconv"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/engine/resp"
)

// instance is Sentinel's description of a server: names and values in turn. Libraries parse fields that
// they do not use, so each of Sentinel's is here, in its order, with a constant where a group has no such thing.
type instance []string

func (in *instance) text(name, value string)  { *in = append(*in, name, value) }
func (in *instance) int(name string, n int64) { in.text(name, strconv.FormatInt(n, 10)) }
func (in *instance) count(name string, n int) { in.int(name, int64(n)) }

func (in *instance) write(w *resp.Writer) {
	w.Map(len(*in) / 2)
	for _, word := range *in {
		w.BulkString(word)
	}
}

// Sentinel's words for the kinds of instance.
const (
	asPrimary  = "master"
	asReplica  = "slave"
	asSentinel = "sentinel"
)

// newInstance has the fields that all kinds share.
func newInstance(c *engine.ServerCall, m status.Member, name, kind string, isDown bool) *instance {
	in := new(instance)
	in.text("name", name)
	in.text("ip", m.Host)
	in.count("port", m.Port)
	in.text("runid", m.ID)
	in.text("flags", flags(kind, isDown, m.Up))
	in.int("link-pending-commands", 0)
	in.int("link-refcount", 1)
	in.int("last-ping-sent", 0)
	in.int("last-ok-ping-reply", m.SilentMs)
	in.int("last-ping-reply", m.SilentMs)
	if isDown {
		in.int("s-down-time", m.SilentMs)
	}
	if isDown && kind == asPrimary {
		in.int("o-down-time", m.SilentMs)
	}
	in.int("down-after-milliseconds", c.Config().Cluster.NodeTimeout)
	if kind != asSentinel {
		in.int("info-refresh", m.SilentMs)
		in.text("role-reported", kind)
		in.int("role-reported-time", m.SilentMs)
	}
	return in
}

func flags(kind string, isDown, isHeard bool) string {
	text := kind
	switch {
	case isDown && kind == asPrimary:
		text = "s_down,o_down," + kind
	case isDown:
		text = "s_down," + kind
	}
	if isDown && !isHeard {
		text += ",disconnected"
	}
	return text
}

// members leaves out the founding peers that have yet to join.
func members(g *status.Group, wanted func(status.Member) bool) []status.Member {
	return slices.DeleteFunc(slices.Clone(g.Members), func(m status.Member) bool { return m.ID == "" || !wanted(m) })
}

func replicas(g *status.Group) []status.Member {
	return members(g, func(m status.Member) bool { return m.ID != g.Primary })
}

func otherNodes(g *status.Group) []status.Member {
	return members(g, func(m status.Member) bool { return m.ID != g.Self })
}

func listPrimaries(c *engine.ServerCall, g *status.Group) error {
	if _, isFounded := g.Find(g.Primary); !isFounded {
		c.Out.Array(0)
		return nil
	}
	c.Out.Array(1)
	return describePrimary(c, g)
}

func describePrimary(c *engine.ServerCall, g *status.Group) error {
	const sentinelsFailoverTimeoutMs = 180_000
	primary, _ := g.Find(g.Primary)
	in := newInstance(c, primary, g.Name, asPrimary, g.State != status.OK)
	in.text("config-epoch", strconv.FormatUint(g.Epoch, 10))
	in.count("num-slaves", len(replicas(g)))
	in.count("num-other-sentinels", len(otherNodes(g)))
	in.count("quorum", len(g.Members)/2+1)
	in.int("failover-timeout", sentinelsFailoverTimeoutMs)
	in.int("parallel-syncs", 1)
	in.write(c.Out)
	return nil
}

func listReplicas(c *engine.ServerCall, g *status.Group) error {
	all := replicas(g)
	c.Out.Array(len(all))
	for _, m := range all {
		replicaInstance(c, g, m).write(c.Out)
	}
	return nil
}

// replicaInstance calls a replica down that is not in sync, since clients choose where to read by the flags alone.
func replicaInstance(c *engine.ServerCall, g *status.Group, m status.Member) *instance {
	const sentinelsPriority = 100
	primary, _ := g.Find(g.Primary)
	in := newInstance(c, m, m.Address().String(), asReplica, !m.IsCopy())
	if m.IsCopy() && g.State == status.OK {
		in.int("master-link-down-time", 0)
		in.text("master-link-status", "ok")
	} else {
		in.int("master-link-down-time", max(m.SilentMs, primary.SilentMs))
		in.text("master-link-status", "err")
	}
	in.text("master-host", primary.Host)
	in.count("master-port", primary.Port)
	in.int("slave-priority", sentinelsPriority)
	in.int("slave-repl-offset", m.Offset)
	in.int("replica-announced", 1)
	return in
}

func listSentinels(c *engine.ServerCall, g *status.Group) error {
	all := otherNodes(g)
	c.Out.Array(len(all))
	for _, m := range all {
		in := newInstance(c, m, m.ID, asSentinel, !m.Up)
		in.int("last-hello-message", m.SilentMs)
		in.text("voted-leader", "?")
		in.int("voted-leader-epoch", 0)
		in.write(c.Out)
	}
	return nil
}
