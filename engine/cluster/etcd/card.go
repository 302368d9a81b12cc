package etcd

import (
	"slices"
)

// card is what a node says of itself. Two nodes show each other theirs once a beat.
type card struct {
	identity
	// Address is that of the node's bus port.
	Address string `json:"address"`
	// Serving says that the node's member runs, and Willing that it has none but has room for one.
	Serving bool `json:"serving"`
	Willing bool `json:"willing"`
	// Roster is the newest that the node knows.
	Roster roster `json:"roster"`
	// Removed, in an answer, repeats the caller's member id if etcd has removed that.
	Removed uint64 `json:"removed,omitempty"`
}

// isLike reports whether the cards agree in all that others act upon.
func (c *card) isLike(other *card) bool {
	return other != nil && c.Node == other.Node && c.Member == other.Member &&
		c.Founding.Token == other.Founding.Token && c.Established == other.Established &&
		c.Serving == other.Serving && c.Willing == other.Willing && slices.Equal(c.Roster.Seats, other.Roster.Seats)
}

// sharesEtcdWith reports whether both nodes belong to one etcd.
func (c *card) sharesEtcdWith(other *card) bool {
	return c.Established && other.Established && c.Founding.Token == other.Founding.Token
}

func (c *card) seat() seat { return seat{Node: c.Node, Member: c.Member, Address: c.Address} }

// seat is a node's place among etcd's members.
type seat struct {
	Node   string `json:"node"`
	Member uint64 `json:"member"`
	// Address is where the node was when its member last started.
	Address string `json:"address"`
	Learner bool   `json:"learner,omitempty"`
}

// roster is etcd's membership, as of an index in its log and a revision of its keys, or a little later.
type roster struct {
	Index    uint64 `json:"index"`
	Revision int64  `json:"revision"`
	Seats    []seat `json:"seats"`
}

func (r roster) voters() (nodes []string) {
	for _, s := range r.Seats {
		if !s.Learner {
			nodes = append(nodes, s.Node)
		}
	}
	slices.Sort(nodes)
	return nodes
}

// lacks reports whether the node is known to have had no seat at some time since the revision.
func (r roster) lacks(node string, since int64) bool {
	return r.Revision >= since && !slices.ContainsFunc(r.Seats, func(s seat) bool { return s.Node == node })
}

func hasMember(seats []seat, member uint64) bool {
	return slices.ContainsFunc(seats, func(s seat) bool { return s.Member == member })
}
