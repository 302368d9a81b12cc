// Package stats holds what INFO, SLOWLOG, COMMANDLOG, LATENCY and HOTKEYS report. The engine lock guards all of it.
package stats

import (
	"strings"
	"time"
)

// Counters are what CONFIG RESETSTAT resets.
type Counters struct {
	Connections, RejectedConnections int64
	Processed                        int64
	BytesIn, BytesOut                int64
	Hits, Misses                     int64
	ExpiredKeys, ExpiredFields       int64
	EvictedKeys, EvictedClients      int64
	InputOverruns, OutputOverruns    int64
	ExpiryTime, LockTime             time.Duration
	PeakMemory                       int64

	FullSyncs, PartialSyncs, RefusedPartialSyncs int64

	// Denials counts what ACLs refused, by the reason that ACL LOG gives.
	Denials map[string]int64

	ErrorReplies int64
	// Errors counts error replies by their code.
	Errors map[string]int64
	// Commands is indexed by the command's ID.
	Commands []Command

	OpsRate, InRate, OutRate Rate
}

// New returns zeroed counters for so many commands.
func New(commands int) Counters {
	return Counters{Denials: map[string]int64{}, Errors: map[string]int64{}, Commands: make([]Command, commands)}
}

// maxErrorCodes stops scripts, which can invent codes, from growing the map for ever.
const maxErrorCodes = 128

// CountError counts an error reply.
func (c *Counters) CountError(reply string) {
	c.ErrorReplies++
	code, _, hasText := strings.Cut(reply[:min(len(reply), 32)], " ")
	if !hasText {
		code = "ERR"
	}
	if _, known := c.Errors[code]; known || len(c.Errors) < maxErrorCodes {
		c.Errors[strings.Clone(code)]++
	}
}

// Rate follows how fast a counter has grown over its last samples.
type Rate struct {
	samples [16]sample
	taken   int
}

type sample struct {
	at    time.Duration
	count int64
}

// Sample notes the counter's value at a time.
func (r *Rate) Sample(at time.Duration, count int64) {
	r.samples[r.taken%len(r.samples)] = sample{at, count}
	r.taken++
}

// PerSecond is the rate.
func (r *Rate) PerSecond() float64 {
	if r.taken < 2 {
		return 0
	}
	first := r.samples[max(r.taken-len(r.samples), 0)%len(r.samples)]
	last := r.samples[(r.taken-1)%len(r.samples)]
	return float64(last.count-first.count) / max(last.at-first.at, 1).Seconds()
}
