package jsonl

import (
	"fmt"

	"github.com/cairn/cairn/rdb"
)

// stream is rdb.StreamState as JSON. A pending entry names its consumer.
type stream struct {
	LastID       rdb.StreamID `json:"last_id"`
	FirstID      rdb.StreamID `json:"first_id"`
	MaxDeletedID rdb.StreamID `json:"max_deleted_id"`
	EntriesAdded uint64       `json:"entries_added"`
	Groups       []group      `json:"groups,omitempty"`
	Idempotence  *idempotence `json:"idempotence,omitempty"`
}

type group struct {
	Name        Text           `json:"name"`
	LastID      rdb.StreamID   `json:"last_id"`
	EntriesRead int64          `json:"entries_read"`
	Consumers   []consumer     `json:"consumers,omitempty"`
	Pending     []pending      `json:"pending,omitempty"`
	Released    []rdb.StreamID `json:"released,omitempty"`
}

type consumer struct {
	Name   Text  `json:"name"`
	Seen   int64 `json:"seen"`
	Active int64 `json:"active"`
}

type pending struct {
	ID         rdb.StreamID `json:"id"`
	Consumer   *Text        `json:"consumer"` // nil if it was released
	Delivered  int64        `json:"delivered"`
	Deliveries uint64       `json:"deliveries"`
}

type idempotence struct {
	Duration   uint64     `json:"duration"`
	MaxSize    uint64     `json:"max_size"`
	Producers  []producer `json:"producers,omitempty"`
	Added      uint64     `json:"added"`
	Duplicates uint64     `json:"duplicates"`
}

type producer struct {
	Name     Text      `json:"name"`
	Messages []message `json:"messages"`
}

type message struct {
	Name Text         `json:"name"`
	ID   rdb.StreamID `json:"id"`
}

func convert[A, B any](from []A, each func(A) B) []B {
	to := make([]B, len(from))
	for i, a := range from {
		to[i] = each(a)
	}
	return to
}

func streamOf(s *rdb.StreamState) stream {
	out := stream{s.LastID, s.FirstID, s.MaxDeletedID, s.EntriesAdded, convert(s.Groups, groupOf), nil}
	if i := &s.Idempotence; i.InUse() {
		out.Idempotence = &idempotence{i.DurationSeconds, i.MaxSize, convert(i.Producers, func(p rdb.Producer) producer {
			return producer{p.Name, convert(p.Messages, func(m rdb.Message) message { return message{m.Name, m.ID} })}
		}), i.Added, i.Duplicates}
	}
	return out
}

func groupOf(g rdb.Group) group {
	out := group{Name: g.Name, LastID: g.LastID, EntriesRead: g.EntriesRead, Released: g.Released}
	out.Consumers = convert(g.Consumers, func(c rdb.Consumer) consumer { return consumer{c.Name, c.SeenMs, c.ActiveMs} })
	out.Pending = convert(g.Pending, func(p rdb.Pending) pending {
		var owner *Text
		if p.Consumer != rdb.NoConsumer {
			owner = &out.Consumers[p.Consumer].Name
		}
		return pending{p.ID, owner, p.DeliveredMs, p.Deliveries}
	})
	return out
}

func (s *stream) state(length int) (*rdb.StreamState, error) {
	out := &rdb.StreamState{Length: uint64(length), LastID: s.LastID, FirstID: s.FirstID, MaxDeletedID: s.MaxDeletedID, EntriesAdded: s.EntriesAdded}
	for _, g := range s.Groups {
		state, err := g.state()
		if err != nil {
			return nil, err
		}
		out.Groups = append(out.Groups, state)
	}
	if i := s.Idempotence; i != nil {
		out.Idempotence = rdb.Idempotence{DurationSeconds: i.Duration, MaxSize: i.MaxSize, Added: i.Added, Duplicates: i.Duplicates}
		out.Idempotence.Producers = convert(i.Producers, func(p producer) rdb.Producer {
			return rdb.Producer{Name: p.Name, Messages: convert(p.Messages, func(m message) rdb.Message { return rdb.Message{Name: m.Name, ID: m.ID} })}
		})
	}
	return out, nil
}

func (g *group) state() (rdb.Group, error) {
	out := rdb.Group{Name: g.Name, LastID: g.LastID, EntriesRead: g.EntriesRead, Released: g.Released}
	index := map[string]int{}
	for i, c := range g.Consumers {
		index[string(c.Name)] = i
		out.Consumers = append(out.Consumers, rdb.Consumer{Name: c.Name, SeenMs: c.Seen, ActiveMs: c.Active})
	}
	for _, p := range g.Pending {
		owner := rdb.NoConsumer
		known := true
		if p.Consumer != nil {
			owner, known = index[string(*p.Consumer)]
		}
		if !known {
			return out, fmt.Errorf("the group has no consumer %q", *p.Consumer)
		}
		out.Pending = append(out.Pending, rdb.Pending{ID: p.ID, DeliveredMs: p.Delivered, Deliveries: p.Deliveries, Consumer: owner})
	}
	return out, nil
}
