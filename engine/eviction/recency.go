package eviction

import (
	"math/rand/v2"

	"github.com/cairn/cairn/engine/clock"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/keyspace"
)

// A key's access field serves the eviction policy in force:
//
//	LRU, LRM:  the clock at its last use or change, in seconds (23) | whether it was used again after it was made (1)
//	LFU:       the clock at its last use, in minutes (16) | a logarithmic counter (8)

// newKeyCount keeps a new key from being evicted before it had a chance to be used.
const newKeyCount = 5

// usedAgain orders the keys of one second, which on a busy server can be most of them.
const usedAgain = 1

// Recency reads and writes access fields.
type Recency struct {
	settings *config.Live
	clock    *clock.Clock
	random   *rand.Rand
}

// NewRecency follows the policy of the settings in force.
func NewRecency(settings *config.Live, clock *clock.Clock, random *rand.Rand) Recency {
	return Recency{settings, clock, random}
}

func (r *Recency) secondsClock() uint32 { return uint32(r.clock.Ms/1000) << 1 & keyspace.MaxAccess }
func (r *Recency) minutesClock() uint32 { return uint32(r.clock.Ms/60_000) & 0xffff }

// First is the access field of a key that is made now.
func (r *Recency) First() uint32 {
	if r.settings.Get().MaxMemoryPolicy.LFU() {
		return r.minutesClock()<<8 | newKeyCount
	}
	return r.secondsClock()
}

// Used returns an access field as it is after one more use.
func (r *Recency) Used(access uint32) uint32 {
	switch policy := r.settings.Get().MaxMemoryPolicy; {
	case policy.LRM():
		return access
	case policy.LFU():
		return r.counted(access)
	}
	return r.secondsClock() | usedAgain
}

func (r *Recency) counted(access uint32) uint32 {
	count := r.Frequency(access)
	odds := float64(max(count-newKeyCount, 0))*float64(r.settings.Get().LFULogFactor) + 1
	if count < 255 && r.random.Float64()*odds < 1 {
		count++
	}
	return r.minutesClock()<<8 | uint32(count)
}

// Frequency is a key's counter, if the policy is LFU.
func (r *Recency) Frequency(access uint32) int64 {
	count := int64(access & 0xff)
	if decay := int64(r.settings.Get().LFUDecayTime); decay > 0 {
		count -= int64((r.minutesClock()-access>>8)&0xffff) / decay
	}
	return max(count, 0)
}

// IdleSeconds is how long ago a key was used, unless the policy is LFU.
func (r *Recency) IdleSeconds(access uint32) int64 {
	return int64((r.secondsClock() - access&^usedAgain) & keyspace.MaxAccess >> 1)
}

// Given returns an access field with an idle time or a frequency, whichever the policy uses, unless that is negative.
func (r *Recency) Given(access uint32, idleSeconds, frequency int64) uint32 {
	switch lfu := r.settings.Get().MaxMemoryPolicy.LFU(); {
	case lfu && frequency >= 0:
		return r.minutesClock()<<8 | uint32(frequency)
	case !lfu && idleSeconds >= 0:
		return (r.secondsClock() - uint32(min(idleSeconds, keyspace.MaxAccess>>1))<<1) & keyspace.MaxAccess
	}
	return access
}
