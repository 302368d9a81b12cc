package replica

import (
	"cmp"
	"errors"
	"time"

	"github.com/cairn/cairn/engine/health"
)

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
	// ReadOffset is how far the feed has been received. The backlog says how far it has been applied.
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

// Status describes the link. It needs no lock.
func (l *Link) Status() LinkStatus {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.status
}

// report changes the status. It is for any goroutine.
func (l *Link) report(change func(*LinkStatus)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.status)
}

// shortage is the log's last refusal of a primary's writes.
type shortage struct {
	err error
	at  time.Duration // of the engine's uptime
}

// lacksRoom is why the replica stands still before a write that does not fit, though smaller ones would.
func (l *Link) lacksRoom() error {
	if s := l.shortage.Load(); s != nil && l.engine.Clock.Uptime()-s.at < health.Hesitation {
		return s.err
	}
	return nil
}

// Condition implements health.Link. A replica whose link is merely down stays
// ready. Otherwise the loss of a primary would take all readers' servers away at once.
func (l *Link) Condition() (fault, unready error) {
	status := l.Status()
	switch {
	case status.Stopped:
		unready = errors.New("replication has stopped: " + status.Failure)
	case !status.Synced:
		unready = errors.New("this replica has not synced yet")
	case status.State != LinkUp && !l.engine.Config().Replication.ServeStale:
		unready = errors.New("the link to the primary is down, and replica-serve-stale-data is no")
	}
	return cmp.Or(status.Unstored, l.lacksRoom()), unready
}

// Priority is what a replica tells Sentinel, which never promotes one that says 0. It says so while it could
// not take writes, and while its promotion would leave the group with no data at all. It needs the lock.
func (l *Link) Priority() int {
	e := l.engine
	empty := !l.Status().Synced && e.Space().Usage().Keys == 0
	if empty || !e.Health().KeepsUp() {
		return 0
	}
	return e.Config().Replication.Priority
}
