package admin

import (
	"fmt"
	"strings"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/engine/replication"
)

const groupTitle = "Group"

// GroupInfo is the section about a replicated group, or nothing on a lone server. It needs no lock.
func GroupInfo(e *engine.Engine) []Section {
	operator := replication.Of(e).Operator()
	if operator == nil {
		return nil
	}
	var f fields
	groupFields(new(operator.Status()), &f)
	return []Section{{groupTitle, f}}
}

func groupSection(c *engine.ServerCall, f *fields) {
	for _, section := range GroupInfo(c.Engine()) {
		*f = section.Fields
	}
}

func groupFields(g *status.Group, f *fields) {
	f.text("group_name", g.Name)
	f.text("group_state", string(g.State))
	f.sentence("group_reason", g.Reason)
	f.flag("group_ok", g.State == status.OK)
	f.flag("group_serves_as_primary", g.Leads())
	f.flag("group_serves_as_replica", g.Follows())
	f.int("group_epoch", int64(g.Epoch))
	f.text("group_self_id", g.Self)
	f.text("group_primary_id", g.Primary)
	f.count("group_copies", g.Copies)
	f.count("group_min_copies", g.MinCopies)
	f.count("group_can_lose", g.CanLose)
	f.flag("group_etcd_embedded", g.Etcd.Embedded)
	f.flag("group_etcd_reachable", g.Etcd.Reachable)
	f.sentence("group_etcd_error", g.Etcd.Error)
	f.count("group_warnings", len(g.Warnings))
	for i, warning := range g.Warnings {
		f.sentence(fmt.Sprint("group_warning", i), warning)
	}
	f.count("group_members", len(g.Members))
	for i, m := range g.Members {
		f.text(fmt.Sprint("member", i), memberLine(g, m))
		f.sentence(fmt.Sprintf("member%d_fault", i), m.Fault)
	}
}

func memberLine(g *status.Group, m status.Member) string {
	var f fields
	f.text("id", m.ID)
	f.text("ip", m.Host)
	f.count("port", m.Port)
	f.flag("primary", g.IsPrimary(m))
	f.flag("up", m.Up)
	f.flag("in_sync", m.InSync)
	f.flag("faulty", m.Fault != "")
	f.flag("votes", m.Votes)
	f.int("offset", m.Offset)
	f.int("silent_milliseconds", m.SilentMs)
	pairs := make([]string, len(f))
	for i, field := range f {
		pairs[i] = field.Name + "=" + field.Value
	}
	return strings.Join(pairs, ",")
}

// sentence adds free text, unless it is empty. With an equals sign in it, libraries would parse it as a list of pairs, and some would fail.
func (f *fields) sentence(name, text string) {
	if text != "" {
		f.text(name, strings.ReplaceAll(text, "=", ":"))
	}
}
