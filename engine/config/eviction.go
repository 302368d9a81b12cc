package config

// Eviction is a maxmemory-policy.
type Eviction uint8

// The policies, in the order in which Redis lists them, but for the zero value.
const (
	NoEviction Eviction = iota
	VolatileLRU
	VolatileLFU
	VolatileRandom
	VolatileTTL
	VolatileLRM
	AllKeysLRU
	AllKeysLFU
	AllKeysRandom
	AllKeysLRM
)

var evictions = []option[Eviction]{
	{"volatile-lru", VolatileLRU}, {"volatile-lfu", VolatileLFU}, {"volatile-random", VolatileRandom},
	{"volatile-ttl", VolatileTTL}, {"volatile-lrm", VolatileLRM},
	{"allkeys-lru", AllKeysLRU}, {"allkeys-lfu", AllKeysLFU}, {"allkeys-random", AllKeysRandom},
	{"allkeys-lrm", AllKeysLRM}, {"noeviction", NoEviction},
}

// String is the policy's name.
func (e Eviction) String() string { return oneOf(&e, evictions).String() }

// Volatile reports whether only keys with a deadline may go.
func (e Eviction) Volatile() bool { return VolatileLRU <= e && e <= VolatileLRM }

// LFU reports whether keys are ranked by how often they are used.
func (e Eviction) LFU() bool { return e == VolatileLFU || e == AllKeysLFU }

// LRM reports whether keys are ranked by their last write, whatever reads follow.
func (e Eviction) LRM() bool { return e == VolatileLRM || e == AllKeysLRM }
