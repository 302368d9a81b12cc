package conn

import (
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/aof/spool"
	"github.com/cairn/cairn/engine/blocking"
	"github.com/cairn/cairn/engine/clock"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/memory"
	"github.com/cairn/cairn/engine/stats"
)

// TickInterval is how often Set.Tick expects to be called.
const TickInterval = 100 * time.Millisecond

// Set is what all connections of a server share. The engine lock guards what is not atomic.
type Set struct {
	// Workers are the goroutines that work for clients outside the lock.
	Workers sync.WaitGroup

	host     Host
	settings *config.Live
	clock    *clock.Clock
	memory   *memory.Account
	stats    *stats.Recorder
	logger   *slog.Logger

	// woken have been written to in this section by another client's command.
	woken []*Conn
	// behind has those that have a pile.
	behind map[*Conn]struct{}
	// leaving has those whose session has ended, and whose output still goes out.
	leaving map[*Conn]struct{}
	// shedAt is the size of the piles at which to look for one to close, without waiting for the tick.
	shedAt int64
	ticks  int

	// spilling counts the connections whose waiting input is in scratch files.
	spilling atomic.Int32
	uploads  uploads
}

// Host is the engine, as the connections see it.
type Host interface {
	// Conns yields the connections that count as clients, of which ClientCount is the number.
	Conns(yield func(*Conn) bool)
	ClientCount() int
	// NewScratch makes a file for requests that wait. It needs no lock.
	NewScratch() (spool.Scratch, error)
}

// NewSet returns a set without connections.
func NewSet(host Host, settings *config.Live, clock *clock.Clock, account *memory.Account, stats *stats.Recorder, logger *slog.Logger) Set {
	return Set{
		host: host, settings: settings, clock: clock, memory: account, stats: stats, logger: logger,
		behind: map[*Conn]struct{}{}, leaving: map[*Conn]struct{}{},
	}
}

// Init makes c a new connection.
func (set *Set) Init(c *Conn, id int64, origin Origin, peer Peer, session Session) {
	*c = Conn{ID: id, Origin: origin, LastActive: set.clock.Ms, set: set, peer: peer, session: session}
}

// WakeDrivers ends a section, once its records up to appended are with the log. The
// output of the connections that were written to may show any of them.
func (set *Set) WakeDrivers(appended uint64) {
	for _, c := range set.woken {
		c.awaited = appended
		c.awaitsAll = false
		c.toWake = false
		c.peer.Wake()
	}
	clear(set.woken)
	set.woken = set.woken[:0]
}

// Retract drops the clients whose output waits for a record after safe.
func (set *Set) Retract(safe uint64) {
	for _, c := range slices.AppendSeq(slices.Collect(set.host.Conns), maps.Keys(set.leaving)) {
		if c.awaited > safe && !c.replicates(c.session.State()) {
			c.Drop()
		}
	}
}

// Tick closes the connections that are idle or take too much memory. safe is the last record that is so.
func (set *Set) Tick(safe uint64) {
	set.ticks++
	// With very many clients, once a second is enough.
	if set.host.ClientCount() <= 500 || set.ticks%10 == 0 {
		for c := range set.host.Conns {
			c.checkIdleness(safe)
		}
	}
	set.tendMemory()
}

func (c *Conn) checkIdleness(safe uint64) {
	now := c.set.clock.Ms
	if c.reads.Swap(false) || c.awaited > safe {
		c.LastActive = now
	}
	if timeout := int64(c.set.settings.Get().Timeout) * 1000; timeout > 0 && now-c.LastActive > timeout && c.mayTimeOut() {
		c.timeOut()
	} else if c.overSince != 0 {
		c.Wake()
	}
}

func (c *Conn) mayTimeOut() bool {
	state := c.session.State()
	return state.Wait == blocking.None && !state.Monitor && !state.Subscriber && !c.replicates(state)
}
