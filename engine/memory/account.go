// Package memory is the one account of all that a server holds, and of the limits on it.
// The engine lock guards it, except for the methods that say otherwise.
package memory

import (
	"sync/atomic"

	"github.com/cairn/cairn/engine/arena"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/keyspace"
)

const (
	// baseMemory is about what an empty engine holds.
	baseMemory = 1 << 20
	// Capacity is maxmemory where there is no lower one. It leaves the arenas room for holes.
	Capacity = arena.Capacity / 8 * 7
)

// Purpose says what memory besides the keys and the clients is held for.
type Purpose uint8

const (
	// ForScripts is cached scripts and functions, and what Lua keeps between calls.
	ForScripts Purpose = iota
	// ForBacklog is the replication backlog, up to repl-backlog-size.
	ForBacklog
	// ForReplicas is what waits for slow replicas beyond that.
	ForReplicas
	// ForFullSync is the data that a replica has taken in and does not serve yet.
	ForFullSync
	// ForLog is the log's buffers.
	ForLog
	// ForSnapshots is the working memory of the snapshot that is being written.
	ForSnapshots
	// ForGaps is what the allocator loses between large values, beyond what those are charged for it.
	ForGaps
	purposes
)

// evicts reports whether keys are evicted to make room for the purpose. They are not
// where an eviction would add to it, which would feed back until no key was left.
func (p Purpose) evicts() bool { return p == ForScripts || p == ForBacklog || p == ForGaps }

// Account adds to the keyspace's own count the memory that is held for clients and for other purposes.
type Account struct {
	Clients Clients

	settings *config.Live
	space    *keyspace.Space
	// fixed is what the engine holds when it is empty.
	fixed     int64
	byPurpose [purposes]atomic.Int64
	// evicting and exempt sum the purposes that keys are evicted for, and the others.
	evicting, exempt atomic.Int64
	containerLimit   atomic.Int64
}

// New returns the account of a server that has only its keys.
func New(settings *config.Live, space *keyspace.Space) Account {
	return Account{settings: settings, space: space, fixed: baseMemory + int64(settings.Get().Databases)*keyspace.EmptyTableSize}
}

// Charge adds bytes to what is held for a purpose; a negative number gives them back. It needs no lock.
func (a *Account) Charge(purpose Purpose, bytes int64) {
	a.byPurpose[purpose].Add(bytes)
	a.addToSums(purpose, bytes)
}

// SetCharge replaces what is held for a purpose. It needs no lock.
func (a *Account) SetCharge(purpose Purpose, bytes int64) {
	before := a.byPurpose[purpose].Swap(bytes)
	a.addToSums(purpose, bytes-before)
}

func (a *Account) addToSums(purpose Purpose, bytes int64) {
	if purpose.evicts() {
		a.evicting.Add(bytes)
	} else {
		a.exempt.Add(bytes)
	}
}

// Charged is what is held for a purpose. It needs no lock.
func (a *Account) Charged(purpose Purpose) int64 { return a.byPurpose[purpose].Load() }

// Used is everything that the server holds.
func (a *Account) Used() int64 {
	return a.heldForData() + a.Clients.Total() + a.exempt.Load()
}

// Counted is the part of Used that is held against maxmemory.
func (a *Account) Counted() int64 { return a.heldForData() + a.Clients.counted() }

func (a *Account) heldForData() int64 {
	return a.fixed + a.space.Bytes() + a.evicting.Load()
}

// UnsafeLogLimit bounds the log's bytes in memory when the disk is behind. They take
// about three times as much, in two buffers that grow, and must fit below ResidentBound.
func (a *Account) UnsafeLogLimit() int64 {
	const least, part, mostUnsafeLog = 2 << 20, 64, 32 << 20
	return min(max(a.Limit()/part, least), mostUnsafeLog)
}

// Limit is maxmemory, or Capacity if that is lower or there is none.
func (a *Account) Limit() int64 {
	if limit := a.settings.Get().MaxMemory; limit > 0 {
		return min(limit, Capacity)
	}
	return Capacity
}
