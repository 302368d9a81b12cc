// Package pubsub knows who listens to which channel, and to MONITOR, and sends them
// their messages. The engine lock guards all of it.
package pubsub

import (
	"slices"

	"github.com/cairn/cairn/engine/glob"
	"github.com/cairn/cairn/engine/memory"
	"github.com/cairn/cairn/engine/resp"
)

// Kind is one of the three namespaces of subscriptions.
type Kind uint8

// The kinds of subscription.
const (
	Channels Kind = iota
	Patterns
	ShardChannels
	kinds
)

// Client is where a subscriber's messages go.
type Client interface {
	// Outbox returns the writer for one message that is no reply.
	Outbox() *resp.Writer
}

// Subscriber is one client's subscriptions.
type Subscriber struct {
	client   Client
	channels [kinds]map[string]struct{}
	count    int
	bytes    int64
	monitors bool
}

// NewSubscriber returns a subscriber that listens to nothing.
func NewSubscriber(client Client) Subscriber { return Subscriber{client: client} }

// Of returns the subscriber's channels of one kind. Only read them.
func (s *Subscriber) Of(kind Kind) map[string]struct{} { return s.channels[kind] }

// Any reports whether there is a subscription of any kind.
func (s *Subscriber) Any() bool { return s.count > 0 }

// Bytes is the memory that the subscriptions take.
func (s *Subscriber) Bytes() int64 { return s.bytes }

// Hub is all subscriptions of a server.
type Hub struct {
	// channels has nothing for Patterns.
	channels [kinds]map[string][]*Subscriber
	patterns glob.Set[[]*Subscriber]
	monitors []*Subscriber
	body     []byte
}

// Expect makes room for a subscriber's first subscriptions of a kind.
func (h *Hub) Expect(s *Subscriber, kind Kind, count int) {
	if s.channels[kind] == nil {
		s.channels[kind] = make(map[string]struct{}, count)
		if kind == Patterns {
			h.patterns.Expect(count)
		}
	}
}

// Subscribe adds a subscription, unless the subscriber has it.
func (h *Hub) Subscribe(s *Subscriber, kind Kind, channel string) {
	h.Expect(s, kind, 1)
	before := len(s.channels[kind])
	s.channels[kind][channel] = struct{}{}
	if len(s.channels[kind]) == before {
		return
	}
	s.count++
	s.bytes += memory.SizeOfName(channel)
	if kind == Patterns {
		subscribers := h.patterns.Ensure(channel)
		*subscribers = append(*subscribers, s)
		return
	}
	if h.channels[kind] == nil {
		h.channels[kind] = map[string][]*Subscriber{}
	}
	h.channels[kind][channel] = append(h.channels[kind][channel], s)
}

// Unsubscribe removes a subscription, if the subscriber has it.
func (h *Hub) Unsubscribe(s *Subscriber, kind Kind, channel string) {
	if _, has := s.channels[kind][channel]; !has {
		return
	}
	delete(s.channels[kind], channel)
	s.count--
	s.bytes -= memory.SizeOfName(channel)
	if kind == Patterns {
		subscribers := h.patterns.Get(channel)
		*subscribers = without(*subscribers, s)
		if len(*subscribers) == 0 {
			h.patterns.Delete(channel)
		}
		return
	}
	all := h.channels[kind]
	all[channel] = without(all[channel], s)
	if len(all[channel]) == 0 {
		delete(all, channel)
	}
}

// Forget removes all of a subscriber's subscriptions, and ends its monitoring.
func (h *Hub) Forget(s *Subscriber) {
	h.stopMonitoring(s)
	for kind := range kinds {
		for channel := range s.channels[kind] {
			h.Unsubscribe(s, kind, channel)
		}
	}
}

func without(all []*Subscriber, s *Subscriber) []*Subscriber {
	at := slices.Index(all, s)
	return slices.Delete(all, at, at+1)
}

// Subscribers are those of each channel of one kind other than Patterns. Only read them.
func (h *Hub) Subscribers(kind Kind) map[string][]*Subscriber { return h.channels[kind] }

// PatternCount is the number of patterns that have subscribers.
func (h *Hub) PatternCount() int { return h.patterns.Len() }
