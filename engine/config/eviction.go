package config

import (
	"flag"
	"fmt"
	"strings"
)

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

// Share is an amount of memory: a size, or else a percentage of another amount.
type Share struct{ Bytes, Percent int64 }

// Of returns the size, given the amount to which a percentage refers.
func (s Share) Of(whole int64) int64 { return s.Bytes + whole/100*s.Percent }

func share(to *Share) flag.Value {
	parse := func(text string) (s Share, _ error) {
		digits, isPercentage := strings.CutSuffix(text, "%")
		switch {
		case isPercentage && integer(&s.Percent, 0, 100).Set(digits) != nil:
			return s, reason("percentage argument must be less or equal to 100")
		case !isPercentage && memory(&s.Bytes, 0).Set(text) != nil:
			return s, reason("argument must be a memory or percent value")
		}
		return s, nil
	}
	format := func(s Share) string {
		if s.Percent != 0 {
			return fmt.Sprint(s.Percent, "%")
		}
		return fmt.Sprint(s.Bytes)
	}
	return bound[Share]{to, parse, format}
}
