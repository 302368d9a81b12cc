// Package status is a replicated group as its operators and clients see it: what a node knows of it, and what they can ask of it.
package status

import "context"

// State says whether a group does its work.
type State string

// The states.
const (
	// Forming has no record yet, as far as this node knows.
	Forming State = "forming"
	// OK has a primary that serves.
	OK State = "ok"
	// Down has none, for a moment or for lack of copies.
	Down State = "down"
)

// Group is what one node knows of its group.
type Group struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	// Reason says in a sentence why the state is not OK.
	Reason string `json:"reason,omitempty"`
	// Epoch rises with each new primary.
	Epoch uint64 `json:"epoch"`
	// Self and Primary are ids of members. Primary is empty while the group is Forming.
	Self    string `json:"self"`
	Primary string `json:"primary"`
	// Copies counts the members that are in sync and well. Writes need MinCopies of them.
	Copies    int `json:"copies"`
	MinCopies int `json:"min_copies"`
	// CanLose is how many more nodes may be lost, whichever they are, with writes going on. It allows for etcd's quorum.
	CanLose int      `json:"can_lose"`
	Members []Member `json:"members"`
	Etcd    Etcd     `json:"etcd"`
	// Warnings are sentences about what needs attention, such as clocks that differ much.
	Warnings []string `json:"warnings,omitempty"`
}

// Member is a node of the group.
type Member struct {
	// ID has 40 hexadecimal digits. It is empty for a founding peer that has yet to join.
	ID string `json:"id"`
	// Host and Port are where clients connect.
	Host string `json:"host"`
	Port int    `json:"port"`
	// InSync says that it has every acknowledged write, and so may be promoted.
	InSync bool `json:"in_sync"`
	// Up says that it has been heard from within the timeout. SilentMs is for how long it has not.
	Up       bool  `json:"up"`
	SilentMs int64 `json:"silent_ms"`
	// Fault is why it cannot keep a copy, in its own words, or empty.
	Fault string `json:"fault,omitempty"`
	// Offset is how far it has come in the feed.
	Offset int64 `json:"offset"`
	// Votes says that it runs a voting member of the embedded etcd.
	Votes bool `json:"votes"`
}

// Etcd is how the store of the group's record stands.
type Etcd struct {
	Embedded  bool `json:"embedded"`
	Reachable bool `json:"reachable"`
	// Error is why it is not reachable.
	Error string `json:"error,omitempty"`
}

// Find returns the member that has an id.
func (g *Group) Find(id string) (Member, bool) {
	for _, member := range g.Members {
		if member.ID == id && id != "" {
			return member, true
		}
	}
	return Member{}, false
}

// Operator is a node's part in its group. None of its methods may be called under the engine lock, except Status, which waits for nothing.
// A member is named by its id or by the host:port where its clients connect. An error is a sentence for the operator.
type Operator interface {
	Status() Group
	// Switchover makes an in-sync member the primary, or any for an empty name, and loses nothing. Only the primary does it.
	// It returns once the group's record names the new primary. The node's clients are closed about then, the caller perhaps too.
	Switchover(ctx context.Context, to string) error
	// Remove takes a member out of the group for good.
	Remove(ctx context.Context, member string) error
	// Promote makes this node the primary and the only copy, although it may lack acknowledged writes. It refuses while the group is OK.
	Promote(ctx context.Context) error
}
