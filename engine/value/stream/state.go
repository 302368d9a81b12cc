package stream

import (
	"cmp"
	"math"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/rdb"
)

// State returns all but the entries, as Redis's formats hold it.
func (s *Stream) State() *rdb.StreamState {
	state := &rdb.StreamState{
		Length: uint64(s.length), EntriesAdded: uint64(s.EntriesAdded),
		FirstID: rdb.StreamID(s.FirstID()), LastID: rdb.StreamID(s.LastID), MaxDeletedID: rdb.StreamID(s.MaxDeletedID),
	}
	for g := range s.Groups {
		state.Groups = append(state.Groups, g.state())
	}
	if s.producers != nil {
		state.Idempotence = s.producers.state()
	}
	return state
}

func (g *Group) state() rdb.Group {
	state := rdb.Group{Name: g.Name, LastID: rdb.StreamID(g.LastID), EntriesRead: g.EntriesRead, Pending: make([]rdb.Pending, 0, g.pending.len)}
	indexes := map[serial]int{0: rdb.NoConsumer}
	for c := range g.Consumers {
		indexes[c.serial] = len(state.Consumers)
		state.Consumers = append(state.Consumers, rdb.Consumer{Name: c.Name, SeenMs: c.SeenMs, ActiveMs: c.ActiveMs})
	}
	g.EachPending(nil, ID{}, func(id ID, p Pending) bool {
		state.Pending = append(state.Pending,
			rdb.Pending{ID: rdb.StreamID(id), DeliveredMs: p.DeliveredMs, Deliveries: uint64(p.Deliveries), Consumer: indexes[p.consumer]})
		return true
	})
	for id, p := range g.Queue {
		if !p.Released() {
			break
		}
		state.Released = append(state.Released, rdb.StreamID(id))
	}
	return state
}

func (p *producers) state() rdb.Idempotence {
	state := rdb.Idempotence{
		DurationSeconds: uint64(p.window.Seconds), MaxSize: uint64(p.window.Size), Added: uint64(p.added), Duplicates: uint64(p.duplicates),
	}
	for from := range p.byName.all {
		listed := rdb.Producer{Name: from.name}
		for messageName := range from.order.all {
			listed.Messages = append(listed.Messages, rdb.Message{Name: *messageName, ID: rdb.StreamID(from.messages.get(*messageName).entry)})
		}
		state.Producers = append(state.Producers, listed)
	}
	return state
}

// Builder makes streams from what a decoder has checked. The zero value is ready.
type Builder struct {
	stream *Stream
	buffer []byte
}

// Reset starts a stream.
func (b *Builder) Reset() {
	b.stream = new(Stream)
	b.stream.tail = node{data: b.buffer[:0], owner: b.stream.own()}
}

// Add appends an entry, in a new node if it had opened one before.
func (b *Builder) Add(id ID, fields [][]byte, opensNode bool) {
	b.stream.add(id, fields, opensNode || b.stream.tail.weight >= maxNodeWeight)
}

// Value ends the stream with its state.
func (b *Builder) Value(state *rdb.StreamState) value.Value {
	s := b.stream
	b.stream = nil
	b.buffer = nil
	if cap(s.tail.data) <= maxReusedBuffer {
		b.buffer = s.tail.data
	}
	s.tail.compact(s.owner)
	s.LastID, s.MaxDeletedID, s.EntriesAdded = ID(state.LastID), ID(state.MaxDeletedID), clamp(state.EntriesAdded)
	for i := range state.Groups {
		s.restoreGroup(&state.Groups[i])
	}
	if state.Idempotence.InUse() {
		s.restoreProducers(&state.Idempotence)
	}
	return value.Value{Kind: value.StreamTree, Object: s}
}

func clamp(n uint64) int64 { return int64(min(n, math.MaxInt64)) }

func (s *Stream) restoreGroup(state *rdb.Group) {
	g := s.CreateGroup(state.Name, ID(state.LastID), max(state.EntriesRead, Unknown))
	for _, listed := range state.Consumers {
		c, _ := g.See(listed.Name, listed.SeenMs)
		c.ActiveMs = listed.ActiveMs
	}
	for _, p := range state.Pending {
		// The consumers' serials are their indexes plus one, so a released entry finds none.
		g.Assign(ID(p.ID), g.consumers.edit(s.owner, serial(p.Consumer+1)), p.DeliveredMs, clamp(p.Deliveries))
	}
	for _, id := range state.Released {
		p, _ := g.Pending(ID(id))
		g.Assign(ID(id), nil, p.DeliveredMs, p.Deliveries)
	}
}

// MaxWindow is the largest window.
var MaxWindow = Window{Seconds: 86_400, Size: 10_000}

func (s *Stream) restoreProducers(state *rdb.Idempotence) {
	p := s.editProducers()
	p.window.Seconds = min(cmp.Or(clamp(state.DurationSeconds), DefaultWindow.Seconds), MaxWindow.Seconds)
	p.window.Size = min(cmp.Or(clamp(state.MaxSize), DefaultWindow.Size), MaxWindow.Size)
	for _, from := range state.Producers {
		for _, m := range from.Messages {
			s.Remember(from.Name, m.Name, ID(m.ID))
		}
	}
	p.added, p.duplicates = clamp(state.Added), clamp(state.Duplicates)
}
