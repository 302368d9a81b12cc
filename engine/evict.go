package engine

import (
	"math"
	"slices"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/keyspace"
)

const (
	// keptCandidates is how many of the best victims are remembered between evictions.
	keptCandidates = 16
	// maxSlice bounds one hold of the lock for the server's own work.
	maxSlice = 500 * time.Microsecond
)

type eviction struct {
	// outOfMemory says that memory is above the limit and nothing can be evicted.
	outOfMemory bool
	// candidates are in rising order of score. spareNames are buffers for their names.
	candidates []candidate
	spareNames [][]byte
	draw       databaseDraw
}

type candidate struct {
	db     int
	name   []byte
	score  int64
	access uint32
}

// makeRoom evicts until memory is within the limit or a slice of time is up.
// It reports whether it stopped for lack of time.
func (e *Engine) makeRoom() (more bool) {
	if e.busy {
		return false
	}
	limit := e.memoryLimit()
	e.outOfMemory = e.log != nil && e.link == nil && e.CountedMemory() > limit
	if !e.outOfMemory || e.settings.MaxMemoryPolicy == config.NoEviction {
		return false
	}
	if e.holdsWrites() {
		// Clients' writes wait or are refused as well, and are judged anew afterwards.
		e.outOfMemory = false
		return false
	}
	e.forgetReading()
	var started time.Duration
	for evicted := 1; e.CountedMemory() > limit; evicted++ {
		if !e.evictOne() {
			return false
		}
		if evicted == 16 {
			started = e.uptime()
		} else if evicted%16 == 0 && e.uptime()-started > maxSlice {
			e.recordSpike("eviction-cycle", e.uptime()-started)
			more = true
			break
		}
	}
	e.outOfMemory = false
	return more
}

func (e *Engine) evictOne() (evicted bool) {
	policy := e.settings.MaxMemoryPolicy
	for !evicted {
		e.sampleCandidates(policy)
		if len(e.candidates) == 0 {
			return false
		}
		best := e.candidates[len(e.candidates)-1]
		e.candidates = e.candidates[:len(e.candidates)-1]
		e.asServer(best.db, func(c *Call) {
			// The key may have been used, changed or deleted since it was sampled.
			k := c.lookUp(best.db, best.name)
			evicted = k.Exists() && k.Access == best.access && (k.Deadline != 0 || !policy.Volatile())
			if evicted {
				e.stats.EvictedKeys++
				c.discard(k, aof.Evicted, config.EventEvicted, "evicted")
				// The command that needed the room may read the key.
				e.hasUnsafeWrites = true
			}
		})
		e.spareNames = append(e.spareNames, best.name[:0])
	}
	return true
}

func (e *Engine) sampleCandidates(policy config.Eviction) {
	// Samples are neighbouring slots whose records load together, so it pays to take twice as many as Redis.
	samples := 2 * e.settings.MaxMemorySamples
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
func (e *Engine) evictionScore(policy config.Eviction, key keyspace.Summary) int64 {
	switch {
	case policy.LFU():
		return 255 - e.frequency(key.Access)
	case policy == config.VolatileTTL:
		return math.MaxInt64 - key.Deadline
	}
	// The time of the last use, unlike the idle time, stays true while the key is a candidate.
	return 2*(e.idleSeconds(key.Access)-e.now/1000) - int64(key.Access&usedAgain)
}

func (e *Engine) offerCandidate(db int, key keyspace.Summary, score int64) {
	if len(e.candidates) == keptCandidates {
		if score <= e.candidates[0].score {
			return
		}
		e.spareNames = append(e.spareNames, e.candidates[0].name[:0])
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
	e.candidates = slices.Insert(e.candidates, at, candidate{db, append(name, key.Name...), score, key.Access})
}
