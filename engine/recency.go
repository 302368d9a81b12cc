package engine

import "github.com/cairn/cairn/engine/keyspace"

// A key's access field serves the eviction policy in force:
//
//	LRU, LRM:  the clock at its last use or change, in seconds (23) | whether it was used again after it was made (1)
//	LFU:       the clock at its last use, in minutes (16) | a logarithmic counter (8)

// newKeyCount keeps a new key from being evicted before it had a chance to be used.
const newKeyCount = 5

// usedAgain orders the keys of one second, which on a busy server can be most of them.
const usedAgain = 1

func (e *Engine) secondsClock() uint32 { return uint32(e.now/1000) << 1 & keyspace.MaxAccess }
func (e *Engine) minutesClock() uint32 { return uint32(e.now/60_000) & 0xffff }

func (e *Engine) firstAccess() uint32 {
	if e.settings.MaxMemoryPolicy.LFU() {
		return e.minutesClock()<<8 | newKeyCount
	}
	return e.secondsClock()
}

// Touch counts a use of a key that exists.
func (c *Call) Touch(k *Key) {
	e := c.engine
	access := e.secondsClock() | usedAgain
	switch policy := e.settings.MaxMemoryPolicy; {
	case policy.LRM():
		return
	case policy.LFU():
		count := e.frequency(k.Access)
		odds := float64(max(count-newKeyCount, 0))*float64(e.settings.LFULogFactor) + 1
		if count < 255 && e.random.Float64()*odds < 1 {
			count++
		}
		access = e.minutesClock()<<8 | uint32(count)
	}
	if k.Access != access {
		k.Access = access
		e.space.Table(k.DB).Touch(&k.Entry)
	}
}

func (e *Engine) frequency(access uint32) int64 {
	count := int64(access & 0xff)
	if decay := int64(e.settings.LFUDecayTime); decay > 0 {
		count -= int64((e.minutesClock()-access>>8)&0xffff) / decay
	}
	return max(count, 0)
}

func (e *Engine) idleSeconds(access uint32) int64 {
	return int64((e.secondsClock() - access&^usedAgain) & keyspace.MaxAccess >> 1)
}

// IdleSeconds is how long ago the key was used, unless the policy is LFU.
func (c *Call) IdleSeconds(k *Key) int64 { return c.engine.idleSeconds(k.Access) }

// Frequency is the key's counter, if the policy is LFU.
func (c *Call) Frequency(k *Key) int64 { return c.engine.frequency(k.Access) }

// SetRecency gives a stored key an idle time or a frequency, whichever the policy uses, unless that is negative.
func (c *Call) SetRecency(k *Key, idleSeconds, frequency int64) {
	e := c.engine
	switch lfu := e.settings.MaxMemoryPolicy.LFU(); {
	case lfu && frequency >= 0:
		k.Access = e.minutesClock()<<8 | uint32(frequency)
	case !lfu && idleSeconds >= 0:
		k.Access = (e.secondsClock() - uint32(min(idleSeconds, keyspace.MaxAccess>>1))<<1) & keyspace.MaxAccess
	}
	e.space.Table(k.DB).Touch(&k.Entry)
}
