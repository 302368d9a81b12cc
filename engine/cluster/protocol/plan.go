package protocol

// Role is what a node's data does.
type Role uint8

// The roles.
const (
	// Idle takes nothing and gives nothing.
	Idle Role = iota
	// Following takes the feed of the epoch's primary.
	Following
	// Gathering takes nothing, and feeds members the log that it has.
	Gathering
	// Leading takes clients' writes, and feeds them to members.
	Leading
	// Pausing is Leading that lets no new write begin, not even one of the server's own.
	Pausing
)

// Leads reports whether the node's feed is its own.
func (r Role) Leads() bool { return r == Leading || r == Pausing }

// Stance is a role in an epoch. A node that has taken one adds nothing of an earlier epoch to its log.
type Stance struct {
	Epoch uint64
	Role  Role
}

// Facts are what the machine must know of its own node. They must be gathered after the last plan's Required took effect.
type Facts struct {
	// Self has no host until the node knows its address.
	Self Member
	// Stance is the one that the data has taken, and Saved the epoch of the record that is on the disk.
	Stance Stance
	Saved  uint64
	// Fault is why the node cannot keep a copy, or empty.
	Fault   string
	HasData bool
	// StoreIsUp says that etcd answers, and has no record that is older than this node's.
	StoreIsUp bool

	// End is the offset at which the log ends, read after Stance. Committed counts only on a node that leads.
	End, Committed int64
	// Acked has, for each member that this node has fed in the epoch of Stance, the offset up to which that one has synced.
	Acked map[ID]int64
}

// Plan is what the node is to do. The caller must put Required and Lease into effect before it sends Report or proposes Swap.
// The rest may take any time.
type Plan struct {
	// Refusal, unless nil, is why the node can be no member. It must stop, and keep its data.
	Refusal error
	// Record is the newest, which is to be saved. It is nil while the node belongs to no group.
	Record *Record
	Stance Stance

	// Feeds are the members that may be given this node's log.
	Feeds []ID
	// Required are the other members that must have synced a write before it is committed. Nothing is unless Stance leads.
	Required []ID
	// Lease is the time before which a command on the data may begin.
	Lease Instant

	// Swap, unless nil, is to take the place of the record whose version is one lower. With Overwrites, it takes that of any.
	Swap       *Record
	Overwrites bool
	Report     Report
}
