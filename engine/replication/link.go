package replication

// LinkState is how far a replica has got with its primary, in the words of ROLE.
type LinkState string

// The states, in the order in which a link passes through them.
const (
	LinkWaiting    LinkState = "connect"
	LinkConnecting LinkState = "connecting"
	LinkHandshake  LinkState = "handshake"
	LinkSyncing    LinkState = "sync"
	LinkUp         LinkState = "connected"
)

// LinkStatus is what INFO and ROLE show of a replica's link. Times are Unix milliseconds.
type LinkStatus struct {
	State LinkState
	// LastIO is when the primary was last heard; DownSince, when the link was last lost, or 0 if it was never up.
	LastIO, DownSince int64
	// ReadOffset is how far the stream has been received. The History says how far it has been applied.
	ReadOffset int64
	// SyncTotal is the size of a running full sync, or 0 if that is unknown; SyncRead is how much has come.
	SyncTotal, SyncRead int64
	// Failure, unless empty, says why the link is down.
	Failure string
	// Stopped says that the primary has sent what cannot be applied, so that only REPLICAOF tries again.
	Stopped bool
	// Synced says that the data came from a primary, however long ago.
	Synced bool
	// Unstored, unless nil, is why the disk does not take the full sync that has been received.
	Unstored error
}
