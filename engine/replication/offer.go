package replication

// Offer is what a client has said of itself with REPLCONF, before it asks for the stream.
type Offer struct {
	// Host, unless empty, replaces the address that it connects from. Port is where it listens.
	Host string
	Port int
	// TakesMark says that it can find the end of a file by a mark, and so needs no length first.
	TakesMark bool
	// TakesNewID says that it can continue under another ID.
	TakesNewID bool
	// OnlyFile asks for no stream after the file.
	OnlyFile            bool
	NoKeys, NoLibraries bool
	// ValkeyMajor is the major version that it claims, as only Valkey and Cairn do.
	ValkeyMajor int
	IsCairn     bool
}

// ReplicaState is how far a primary has got with a replica, in the words of INFO.
type ReplicaState string

// The states, in order.
const (
	AwaitsCut ReplicaState = "wait_bgsave"
	GetsFile  ReplicaState = "send_bulk"
	Online    ReplicaState = "online"
)
