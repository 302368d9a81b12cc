// Package eviction chooses the keys that go when memory is full, and keeps the
// record of their use that it goes by. The engine lock guards all of it.
package eviction

import (
	"math"
	"slices"
	"time"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/memory"
	"github.com/cairn/cairn/engine/stats"
	"github.com/cairn/cairn/engine/value"
)

const (
	// keptCandidates is how many of the best victims are remembered between evictions.
	keptCandidates = 16
	// maxSlice is how long MakeRoom goes on. It reads the clock after every evictionsPerReading keys.
	maxSlice            = 500 * time.Microsecond
	evictionsPerReading = 16
)

// Host is the engine, through which every change must pass.
type Host interface {
	// MayWrite reports whether the server may make writes of its own accord now.
	MayWrite() bool
	// Evict deletes the victim's key if victim.Is that key, and reports whether it did.
	Evict(victim Victim) bool
}

// Victim is a key as it was when it was sampled.
type Victim struct {
	DB   int
	Name []byte

	score    int64
	access   uint32
	volatile bool
}

// Is reports whether the key has been neither used, changed nor deleted since it was sampled.
func (v *Victim) Is(key *keyspace.Entry) bool {
	return key.Exists() && key.Access == v.access && (key.Deadline != value.NoDeadline || !v.volatile)
}

// Evictor keeps a server's memory within maxmemory.
type Evictor struct {
	Recency
	// OutOfMemory says that memory is above the limit and nothing can be evicted, as of the last MakeRoom.
	OutOfMemory bool

	host    Host
	space   *keyspace.Space
	account *memory.Account
	stats   *stats.Recorder

	// candidates are in rising order of score. spareNames are buffers for their names.
	candidates []Victim
	spareNames [][]byte
	draw       databaseDraw
}

// New returns an evictor of the keys in space.
func New(host Host, recency Recency, space *keyspace.Space, account *memory.Account, stats *stats.Recorder) Evictor {
	return Evictor{Recency: recency, host: host, space: space, account: account, stats: stats}
}

// MakeRoom evicts until memory is within the limit or a slice of time is up.
// It reports whether it stopped for lack of time.
func (e *Evictor) MakeRoom() (more bool) {
	limit := e.account.Limit()
	e.OutOfMemory = e.account.Counted() > limit
	if !e.OutOfMemory || e.settings.Get().MaxMemoryPolicy == config.NoEviction {
		return false
	}
	e.OutOfMemory = false
	if !e.host.MayWrite() {
		// Clients' writes wait or are refused as well, and are judged anew afterwards.
		return false
	}
	e.stats.Interrupt()
	var started time.Duration
	for evicted := 1; e.account.Counted() > limit; evicted++ {
		switch {
		case !e.evictOne():
			e.OutOfMemory = true
			return false
		case evicted == evictionsPerReading:
			started = e.clock.Uptime()
		case evicted%evictionsPerReading == 0 && e.clock.Uptime()-started > maxSlice:
			e.stats.RecordSpike("eviction-cycle", e.clock.Uptime()-started)
			return true
		}
	}
	return false
}

func (e *Evictor) evictOne() (evicted bool) {
	policy := e.settings.Get().MaxMemoryPolicy
	for !evicted {
		e.sampleCandidates(policy)
		if len(e.candidates) == 0 {
			return false
		}
		best := e.candidates[len(e.candidates)-1]
		e.candidates = e.candidates[:len(e.candidates)-1]
		best.volatile = policy.Volatile()
		evicted = e.host.Evict(best)
		e.spareNames = append(e.spareNames, best.Name[:0])
	}
	e.stats.EvictedKeys++
	return true
}

func (e *Evictor) sampleCandidates(policy config.Eviction) {
	// Samples are neighbouring slots whose records load together, so it pays to take twice as many as Redis.
	samples := 2 * e.settings.Get().MaxMemorySamples
	if policy == config.AllKeysRandom || policy == config.VolatileRandom {
		samples = 1
	}
	if db := e.drawDatabase(policy.Volatile()); db >= 0 {
		e.space.Table(db).Sample(e.random, samples, policy.Volatile(), func(key keyspace.Summary) {
			e.offerCandidate(db, key, e.evictionScore(policy, key))
		})
	}
}

// evictionScore is higher for a key that should go sooner.
func (e *Evictor) evictionScore(policy config.Eviction, key keyspace.Summary) int64 {
	switch {
	case policy.LFU():
		return 255 - e.Frequency(key.Access)
	case policy == config.VolatileTTL:
		return math.MaxInt64 - key.Deadline
	}
	// The time of the last use, unlike the idle time, stays true while the key is a candidate.
	return 2*(e.IdleSeconds(key.Access)-e.clock.Ms/1000) - int64(key.Access&usedAgain)
}

func (e *Evictor) offerCandidate(db int, key keyspace.Summary, score int64) {
	if len(e.candidates) == keptCandidates {
		if score <= e.candidates[0].score {
			return
		}
		e.spareNames = append(e.spareNames, e.candidates[0].Name[:0])
		e.candidates = slices.Delete(e.candidates, 0, 1)
	}
	var name []byte
	if n := len(e.spareNames); n > 0 {
		name = e.spareNames[n-1]
		e.spareNames = e.spareNames[:n-1]
	}
	at := 0
	for at < len(e.candidates) && e.candidates[at].score < score {
		at++
	}
	e.candidates = slices.Insert(e.candidates, at, Victim{DB: db, Name: append(name, key.Name...), score: score, access: key.Access})
}
