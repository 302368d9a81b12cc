package pubsub

import (
	"strconv"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
)

// maxKeptBody bounds the buffer in which messages are encoded, between two of them.
const maxKeptBody = 256 << 10

// Publish sends a message on a channel or a shard channel, and returns how many got it.
func (h *Hub) Publish(kind Kind, channel, message []byte) (receivers int) {
	if kind == ShardChannels {
		return h.deliver(h.channels[kind][string(channel)], "smessage", nil, channel, message)
	}
	receivers = h.deliver(h.channels[kind][string(channel)], "message", nil, channel, message)
	if h.patterns.Len() == 0 {
		return receivers
	}
	for _, pattern := range h.patterns.AppendMatches(make([]string, 0, 4), channel) {
		receivers += h.deliver(*h.patterns.Get(pattern), "pmessage", []byte(pattern), channel, message)
	}
	return receivers
}

// deliver encodes a message once, as the protocols differ only in its header.
func (h *Hub) deliver(subscribers []*Subscriber, word string, pattern, channel, message []byte) int {
	if len(subscribers) == 0 {
		return 0
	}
	parts := 3
	body := resp.Writer{Buf: h.body[:0]}
	body.BulkString(word)
	if pattern != nil {
		body.Bulk(pattern)
		parts++
	}
	body.Bulk(channel)
	body.Bulk(message)
	for _, s := range subscribers {
		w := s.client.Outbox()
		w.Push(parts)
		w.Buf = append(w.Buf, body.Buf...)
	}
	if cap(body.Buf) <= maxKeptBody {
		h.body = body.Buf
	}
	return len(subscribers)
}

// MayHear reports whether anybody could get a keyspace event.
func (h *Hub) MayHear() bool { return len(h.channels[Channels])+h.patterns.Len() > 0 }

// Announce publishes a keyspace event on those of its two channels that are switched on.
func (h *Hub) Announce(on config.Events, db int, key []byte, event string) {
	channel := func(prefix string) []byte {
		return append(strconv.AppendInt([]byte(prefix), int64(db), 10), "__:"...)
	}
	if on&config.EventKeyspace != 0 {
		h.Publish(Channels, append(channel("__keyspace@"), key...), []byte(event))
	}
	if on&config.EventKeyevent != 0 {
		h.Publish(Channels, append(channel("__keyevent@"), event...), key)
	}
}
