package engine

import (
	"sync/atomic"

	"github.com/cairn/cairn/engine/arena"
	"github.com/cairn/cairn/engine/keyspace"
)

const (
	// baseMemory is about what an empty engine holds.
	baseMemory = 1 << 20
	// capacity is maxmemory where there is no lower one. It leaves the arenas room for holes.
	capacity = arena.Capacity / 8 * 7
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
	// forGaps is what the allocator loses between large values, beyond what those are charged for it.
	forGaps
	purposes
)

// evicts reports whether keys are evicted to make room for the purpose. They are not
// where an eviction would add to it, which would feed back until no key was left.
func (p Purpose) evicts() bool { return p == ForScripts || p == ForBacklog || p == forGaps }

// account is the memory that the keyspace does not count itself.
type account struct {
	byPurpose [purposes]atomic.Int64
	// evicting and exempt sum the purposes that keys are evicted for, and the others.
	evicting, exempt atomic.Int64
	clientAccount    clientAccount
	containerLimit   atomic.Int64
}

// Charge adds bytes to what is held for a purpose; a negative number gives them back. It needs no lock.
func (e *Engine) Charge(purpose Purpose, bytes int64) {
	e.byPurpose[purpose].Add(bytes)
	e.addToSums(purpose, bytes)
}

// SetCharge replaces what is held for a purpose. It needs no lock.
func (e *Engine) SetCharge(purpose Purpose, bytes int64) {
	before := e.byPurpose[purpose].Swap(bytes)
	e.addToSums(purpose, bytes-before)
}

func (a *account) addToSums(purpose Purpose, bytes int64) {
	if purpose.evicts() {
		a.evicting.Add(bytes)
	} else {
		a.exempt.Add(bytes)
	}
}

// Charged is what is held for a purpose. It needs no lock.
func (e *Engine) Charged(purpose Purpose) int64 { return e.byPurpose[purpose].Load() }

// UsedMemory is everything that the server holds.
func (e *Engine) UsedMemory() int64 {
	return e.heldForData() + e.ClientMemory() + e.exempt.Load()
}

// CountedMemory is the part of UsedMemory that is held against maxmemory.
func (e *Engine) CountedMemory() int64 { return e.heldForData() + e.clientAccount.counted() }

func (e *Engine) heldForData() int64 {
	return baseMemory + int64(len(e.databases))*keyspace.EmptyTableSize + e.space.Bytes() + e.evicting.Load()
}

// backlogLimit bounds the log's bytes in memory when the disk is behind. They take
// about three times as much, in two buffers that grow, and must fit below ResidentBound.
func (e *Engine) backlogLimit() int64 {
	const least, part = 2 << 20, 64
	return min(max(e.memoryLimit()/part, least), maxBacklog)
}

func (e *Engine) memoryLimit() int64 {
	if limit := e.settings.MaxMemory; limit > 0 {
		return min(limit, capacity)
	}
	return capacity
}
