package protocol

import (
	"slices"

	"github.com/cairn/cairn/engine/config"
)

// maxRemoved is how many removed members a record remembers.
const maxRemoved = 64

// ID names a node. It belongs to the node's data directory.
type ID string

// Member is a node, and where it listens.
type Member struct {
	ID ID `json:"id"`
	config.Peer
	// Run is drawn at each start of the node. A directory that does not know the one in the record is not the latest copy.
	Run string `json:"run,omitempty"`
}

// Record is a group. One that has been shared is never changed.
type Record struct {
	// Group tells this group from any other that has been founded under the same name.
	Group string `json:"group"`
	// Version rises with every swap, and Epoch with every new primary.
	Version uint64 `json:"version"`
	Epoch   uint64 `json:"epoch"`
	Primary ID     `json:"primary"`
	// Members are in the order in which they came to their addresses.
	Members []Member `json:"members"`
	// InSync are the members that have every committed write. The primary is one.
	InSync []ID `json:"in_sync"`
	// Size is how many nodes the group is meant to have. The loss of one does not lower it, but its removal does.
	Size int `json:"size"`
	// MinCopies is 0 to go by the size.
	MinCopies int  `json:"min_copies,omitempty"`
	Removed   []ID `json:"removed,omitempty"`
}

// Minimum is how many members must be in sync for the group to serve.
func (r *Record) Minimum() int {
	switch {
	case r.MinCopies > 0:
		return r.MinCopies
	case r.Size < 3:
		return 1
	}
	return 2
}

// Member returns the member that has an id.
func (r *Record) Member(id ID) (Member, bool) {
	i := slices.IndexFunc(r.Members, func(m Member) bool { return m.ID == id })
	if i < 0 {
		return Member{}, false
	}
	return r.Members[i], true
}

// IsInSync reports whether a node is in the in-sync set.
func (r *Record) IsInSync(id ID) bool { return slices.Contains(r.InSync, id) }

// next returns a copy to change and propose.
func (r *Record) next() *Record {
	next := *r
	next.Version++
	next.Members = slices.Clone(r.Members)
	next.InSync = slices.Clone(r.InSync)
	next.Removed = slices.Clone(r.Removed)
	return &next
}

func (r *Record) withPrimary(id ID) *Record {
	next := r.next()
	next.Epoch++
	next.Primary = id
	return next
}

func (r *Record) withInSync(ids []ID) *Record {
	next := r.next()
	next.InSync = ids
	return next
}

// withMember adds a member, or moves it to another address.
func (r *Record) withMember(member Member) *Record {
	next := r.withoutMember(member.ID)
	next.InSync = slices.Clone(r.InSync)
	next.Members = append(next.Members, member)
	if _, moves := r.Member(member.ID); !moves {
		next.Size = max(next.Size, next.addresses())
	}
	return next
}

func (r *Record) withoutMember(id ID) *Record {
	next := r.next()
	next.Members = slices.DeleteFunc(next.Members, func(m Member) bool { return m.ID == id })
	next.InSync = slices.DeleteFunc(next.InSync, func(other ID) bool { return other == id })
	return next
}

// withRemoved is withoutMember for one that must not come back.
func (r *Record) withRemoved(id ID) *Record {
	next := r.withoutMember(id)
	next.Removed = append(next.Removed[max(len(next.Removed)+1-maxRemoved, 0):], id)
	if next.addresses() < r.addresses() {
		next.Size = max(r.Size-1, next.addresses())
	}
	return next
}

// addresses counts a wiped node and the one that has taken its place as one.
func (r *Record) addresses() int {
	distinct := map[config.Peer]bool{}
	for _, member := range r.Members {
		distinct[member.Peer] = true
	}
	return len(distinct)
}
