// Package replication holds what both roles share: the stream of writes that
// a primary sends, its identity, and the backlog from which replicas read it.
package replication

import (
	"crypto/rand"
	"encoding/hex"
	"slices"
	"sync"
)

// IDLength is the number of hexadecimal digits in a history's ID.
const IDLength = 40

// NewID returns an ID that no history has had.
func NewID() string {
	var id [IDLength / 2]byte
	_, _ = rand.Read(id[:]) // documented never to fail
	return hex.EncodeToString(id[:])
}

// Position is a point in a stream. Two servers at one position have the same data.
type Position struct {
	ID string
	// Offset counts the bytes so far. PSYNC names the next byte, which is one more.
	Offset int64
	// DB is the database that the stream has selected there.
	DB int
}

// State describes a History.
type State struct {
	Position
	// FormerID, unless empty, named this history up to FormerOffset.
	FormerID     string
	FormerOffset int64
	// Active says that the stream is being kept. Otherwise Position does not follow the data.
	Active bool
	// First is the offset at which the backlog starts.
	First int64
}

// History is a node's stream: where it stands, and its latest bytes. It is safe for concurrent use.
type History struct {
	mu    sync.Mutex
	state State
	// former are the names that it has had, oldest first, each with the offset up to which it did.
	former []Position
	backlog
}

// maxFormer is how many restarts and promotions a replica may miss.
const maxFormer = 16

// NewHistory returns an inactive history with a new ID.
func NewHistory() *History { return &History{state: State{Position: Position{ID: NewID()}}} }

// State describes the history as it is now.
func (h *History) State() State {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.state
}

// Restart makes the history an active one that begins at a position. Its readers get nothing more.
func (h *History) Restart(at Position) {
	h.replace(State{Position: at, Active: true, First: at.Offset})
}

// Forget makes the history inactive, under an ID that no replica can ask for.
func (h *History) Forget() {
	offset := h.State().Offset
	h.replace(State{Position: Position{ID: NewID(), Offset: offset}, First: offset})
}

func (h *History) replace(state State) {
	h.mu.Lock()
	defer h.mu.Unlock()
	// The blocks are not reused, since a reader may be sending from one.
	h.state, h.backlog = state, backlog{released: state.Offset, kept: h.kept}
	h.former = nil
}

// TakeOver makes the history that of other, which must not be used again. Neither may have readers.
func (h *History) TakeOver(other *History) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.state = other.state
	h.former = other.former
	h.backlog = other.backlog
}

// Rename goes on under another ID. Replicas that know the old one may continue from any point up to here.
func (h *History) Rename(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := &h.state
	h.former = append(h.former[max(0, len(h.former)+1-maxFormer):], s.Position)
	s.ID, s.FormerID, s.FormerOffset = id, s.ID, s.Offset
}

// Continue returns a reader of what follows an offset, or nil if that is not
// a point of this history or the backlog does not reach back to it.
func (h *History) Continue(id string, offset int64) *Reader {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := &h.state
	known := id == s.ID || slices.ContainsFunc(h.former, func(p Position) bool { return id == p.ID && offset <= p.Offset })
	if !known || !s.Active || offset < s.First || offset > s.Offset {
		return nil
	}
	r := &Reader{history: h, offset: offset}
	h.readers = append(h.readers, r)
	return r
}
