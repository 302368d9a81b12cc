package primary

import (
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/replication/feed"
)

// State is how far a primary has got with a replica, in the words of INFO.
type State string

// The states, in order.
const (
	AwaitsCut State = "wait_bgsave"
	GetsFile  State = "send_bulk"
	Online    State = "online"
)

// Replica is a client that has asked for the feed. The engine lock guards it.
type Replica struct {
	Offer
	Client *engine.Client
	State  State
	// Silent says that it asked with SYNC, and so sends no acknowledgements.
	Silent bool
	// Acked is the offset that it has applied, and Synced the one that is on its disk, as it said at AckedAt.
	Acked, Synced int64
	AckedAt       int64

	side *Side
	// heardAt is when traffic, the bytes that show the replica to be alive, last grew.
	heardAt, traffic int64
	// greeted is closed at its first acknowledgement, and gone when it leaves. They need no lock.
	greeted, gone chan struct{}
}

// Address is where the replica listens.
func (r *Replica) Address() config.Address { return config.Address{Host: r.Host, Port: r.Port} }

// Lag is the time since its last acknowledgement.
func (r *Replica) Lag() time.Duration {
	return time.Duration(r.side.engine.Clock.Ms-r.AckedAt) * time.Millisecond
}

// Counts reports whether the replica has its file and follows the feed.
func (r *Replica) Counts() bool { return r.State == Online && !r.OnlyFile }

// isInSync reports whether it has synced every record that is safe.
func (r *Replica) isInSync() bool { return r.Member != "" && r.side.ledger.IsInSync(r.Member) }

// admit fits a new reader of the backlog to the replica.
func (r *Replica) admit(reader *feed.Reader) *feed.Reader {
	if r.Member != "" {
		reader.RunAhead()
	}
	return reader
}

// HasAll reports whether it has acknowledged the whole feed. It leaves a last GETACK out of its answer to that.
func (r *Replica) HasAll() bool {
	end := r.side.backlog.State().Offset
	askedAt := r.side.own.askedAt
	return r.Acked >= end || r.Acked >= askedAt && askedAt+int64(len(feed.GetAck)) == end
}

// Acknowledge notes how far the replica has applied the feed, and how far that is on its disk.
func (r *Replica) Acknowledge(applied, synced int64) {
	r.Acked = max(r.Acked, applied)
	r.Synced = max(r.Synced, synced)
	r.AckedAt = r.side.engine.Clock.Ms
	if !isClosed(r.greeted) {
		close(r.greeted)
	}
	r.side.ServeAckWaits()
}

// goOnline says that the replica has been sent the whole file.
func (r *Replica) goOnline() {
	r.State = Online
	r.AckedAt = r.side.engine.Clock.Ms
}

// tail has the client's driver send all that follows from the backlog. It takes
// over the reader, unless it reports false because the replica has left.
func (r *Replica) tail(reader *feed.Reader) bool {
	if r.hasLeft() {
		return false
	}
	r.State = Online
	r.Client.Tail(reader)
	return true
}

// dismiss closes the connection once its output is sent.
func (r *Replica) dismiss() {
	r.Client.Quit()
	r.Client.Wake()
}

// hasLeft needs no lock.
func (r *Replica) hasLeft() bool { return isClosed(r.gone) }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (r *Replica) check(timeout time.Duration) {
	client := r.Client
	now := r.side.engine.Clock.Ms
	// A replica that takes the file is alive. The feed could go into a socket's buffer for a long time.
	traffic, sent := client.Traffic()
	if !client.Tails() {
		traffic += sent
	}
	if traffic != r.traffic || r.Silent && client.Tails() {
		r.traffic = traffic
		r.heardAt = now
	}
	if now-r.heardAt > timeout.Milliseconds() {
		r.side.Drop(client, "it has been silent for repl-timeout")
		return
	}
	client.CheckOutputLimit()
}
