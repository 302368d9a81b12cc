// Package feed is what a primary sends its replicas, Redis's replication stream: how
// writes are encoded for it, its identity, and the backlog from which replicas read it.
package feed

import (
	"crypto/rand"
	"encoding/hex"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/aof"
)

// IDLength is the number of hexadecimal digits in a backlog's ID.
const IDLength = 40

// NewID returns an ID that no backlog has had.
func NewID() string {
	var id [IDLength / 2]byte
	_, _ = rand.Read(id[:]) // documented never to fail
	return hex.EncodeToString(id[:])
}

// State describes a Backlog.
type State struct {
	aof.Position
	// FormerID, unless empty, named this backlog up to FormerOffset.
	FormerID     string
	FormerOffset int64
	// Active says that the feed is being kept. Otherwise Position does not follow the data.
	Active bool
	// First is the offset at which the backlog starts.
	First int64
}

// Backlog is a node's feed: where it stands, and its latest bytes. It is safe for concurrent use.
type Backlog struct {
	mu    sync.Mutex
	state State
	// former are the names that it has had, oldest first, each with the offset up to which it did.
	former []aof.Position
	// floor, unless nil, is an offset from which on all is kept.
	floor *atomic.Int64
	buffer
}

// maxFormer is how many restarts and promotions a replica may miss.
const maxFormer = 16

// NewBacklog returns an inactive backlog with a new ID.
func NewBacklog() *Backlog { return &Backlog{state: State{Position: aof.Position{ID: NewID()}}} }

// State describes the backlog as it is now.
func (b *Backlog) State() State {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.state
}

// Restart makes the backlog an active one that begins at a position. Its readers get nothing more.
func (b *Backlog) Restart(at aof.Position) {
	b.replace(State{Position: at, Active: true, First: at.Offset})
}

// Forget makes the backlog inactive, under an ID that no replica can ask for.
func (b *Backlog) Forget() {
	offset := b.State().Offset
	b.replace(State{Position: aof.Position{ID: NewID(), Offset: offset}, First: offset})
}

func (b *Backlog) replace(state State) {
	b.mu.Lock()
	defer b.mu.Unlock()
	// The blocks are not reused, since a reader may be sending from one.
	b.state, b.buffer = state, buffer{whole: state.Offset, released: state.Offset, kept: b.kept}
	b.former = nil
}

// TakeOver makes the backlog that of other, which must not be used again. Neither may have readers.
func (b *Backlog) TakeOver(other *Backlog) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.state = other.state
	b.former = other.former
	b.buffer = other.buffer
}

// Rename goes on under another ID. Replicas that know the old one may continue from any point up to here.
func (b *Backlog) Rename(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := &b.state
	b.former = append(b.former[max(0, len(b.former)+1-maxFormer):], s.Position)
	s.ID, s.FormerID, s.FormerOffset = id, s.ID, s.Offset
}

// Continue returns a reader of what follows an offset, or nil if that is not
// a point of this backlog or the backlog does not reach back to it.
func (b *Backlog) Continue(id string, offset int64) *Reader {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := &b.state
	known := id == s.ID || slices.ContainsFunc(b.former, func(p aof.Position) bool { return id == p.ID && offset <= p.Offset })
	if !known || !s.Active || offset < s.First || offset > s.Offset {
		return nil
	}
	r := &Reader{backlog: b, offset: offset}
	b.readers = append(b.readers, r)
	return r
}
