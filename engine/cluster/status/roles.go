package status

import (
	"slices"

	"github.com/cairn/cairn/engine/config"
)

// Leads reports whether this node is the primary, and serves.
func (g *Group) Leads() bool { return g.State == OK && g.Self == g.Primary }

// Follows reports whether this node is an in-sync replica of a primary that serves.
func (g *Group) Follows() bool {
	self, _ := g.Find(g.Self)
	return g.State == OK && g.Self != g.Primary && self.IsCopy()
}

// IsWhole reports whether this node and every other member is in sync, and any one of them may be stopped.
func (g *Group) IsWhole() bool {
	lacksCopy := slices.ContainsFunc(g.Members, func(m Member) bool { return !m.IsCopy() })
	return (g.Leads() || g.Follows()) && !lacksCopy && g.CanLose > 0 && g.Etcd.Reachable
}

// IsPrimary reports whether the group's record names the member as the primary, whether or not it serves.
func (g *Group) IsPrimary(member Member) bool { return member.ID != "" && member.ID == g.Primary }

// IsCopy reports whether the member is in sync and well.
func (m Member) IsCopy() bool { return m.InSync && m.Up && m.Fault == "" }

// Address is where clients connect.
func (m Member) Address() config.Address { return config.Address{Host: m.Host, Port: m.Port} }
