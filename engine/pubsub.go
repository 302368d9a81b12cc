package engine

import (
	"strconv"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
)

// ChannelKind is one of the three namespaces of subscriptions.
type ChannelKind uint8

// The kinds of subscription.
const (
	Channels ChannelKind = iota
	Patterns
	ShardChannels
	channelKinds
)

// ExpectSubscriptions makes room for a client's first subscriptions of a kind.
func (client *Client) ExpectSubscriptions(kind ChannelKind, count int) {
	if client.channels[kind] == nil {
		client.channels[kind] = make(map[string]struct{}, count)
		if kind == Patterns {
			client.engine.patterns.Expect(count)
		}
	}
}

// Subscribe adds a subscription, unless the client has it.
func (client *Client) Subscribe(kind ChannelKind, channel string) {
	e := client.engine
	client.ExpectSubscriptions(kind, 1)
	before := len(client.channels[kind])
	client.channels[kind][channel] = struct{}{}
	if len(client.channels[kind]) == before {
		return
	}
	client.subscriptions++
	client.channelBytes += sizeOfName(channel)
	if kind == Patterns {
		clients := e.patterns.Ensure(channel)
		*clients = append(*clients, client)
		return
	}
	if e.channels[kind] == nil {
		e.channels[kind] = map[string][]*Client{}
	}
	e.channels[kind][channel] = append(e.channels[kind][channel], client)
}

// Unsubscribe removes a subscription, if the client has it.
func (client *Client) Unsubscribe(kind ChannelKind, channel string) {
	if _, has := client.channels[kind][channel]; !has {
		return
	}
	e := client.engine
	delete(client.channels[kind], channel)
	client.subscriptions--
	client.channelBytes -= sizeOfName(channel)
	if kind == Patterns {
		clients := e.patterns.Get(channel)
		*clients = without(*clients, client)
		if len(*clients) == 0 {
			e.patterns.Delete(channel)
		}
		return
	}
	all := e.channels[kind]
	all[channel] = without(all[channel], client)
	if len(all[channel]) == 0 {
		delete(all, channel)
	}
}

// Subscriptions are the client's channels of one kind. Only read them.
func (client *Client) Subscriptions(kind ChannelKind) map[string]struct{} {
	return client.channels[kind]
}

// IsSubscriber reports whether the client has any subscription.
func (client *Client) IsSubscriber() bool { return client.subscriptions > 0 }

// Subscribers are the clients of each channel of one kind other than Patterns. Only read them.
func (e *Engine) Subscribers(kind ChannelKind) map[string][]*Client { return e.channels[kind] }

// Publish sends a message on a channel or a shard channel, and returns how many got it.
func (e *Engine) Publish(kind ChannelKind, channel, message []byte) (receivers int) {
	e.mayTakeLong()
	if kind == ShardChannels {
		return e.deliver(e.channels[kind][string(channel)], "smessage", nil, channel, message)
	}
	receivers = e.deliver(e.channels[kind][string(channel)], "message", nil, channel, message)
	if e.patterns.Len() == 0 {
		return receivers
	}
	for _, pattern := range e.patterns.AppendMatches(make([]string, 0, 4), channel) {
		// An earlier message may have cost the pattern's last subscriber its connection.
		if clients := e.patterns.Get(pattern); clients != nil {
			receivers += e.deliver(*clients, "pmessage", []byte(pattern), channel, message)
		}
	}
	return receivers
}

// deliver encodes a message once, as the protocols differ only in its header.
func (e *Engine) deliver(clients []*Client, word string, pattern, channel, message []byte) int {
	if len(clients) == 0 {
		return 0
	}
	start := len(e.argSpace)
	parts := 3
	body := resp.Writer{Buf: e.argSpace}
	body.BulkString(word)
	if pattern != nil {
		body.Bulk(pattern)
		parts++
	}
	body.Bulk(channel)
	body.Bulk(message)
	for _, client := range clients {
		client.Send(func(w *resp.Writer) {
			w.Push(parts)
			w.Buf = append(w.Buf, body.Buf[start:]...)
		})
	}
	e.argSpace = body.Buf[:start]
	return len(clients)
}

// Notify announces a keyspace event, if its class is switched on.
func (c *Call) Notify(class config.Events, event string, k *Key) {
	if c.engine.settings.KeyspaceEvents&class != 0 {
		c.announce(event, k)
	}
}

func (c *Call) notifyGroup(event string, k *Key) {
	if c.engine.settings.KeyspaceEvents != 0 && event != "" {
		c.Notify(c.Command.Group.Events(), event, k)
	}
}

func (c *Call) announce(event string, k *Key) {
	e := c.engine
	if c.Recovering() || len(e.channels[Channels])+e.patterns.Len() == 0 {
		return
	}
	channel := func(prefix string) []byte {
		return append(strconv.AppendInt([]byte(prefix), int64(k.DB), 10), "__:"...)
	}
	if e.settings.KeyspaceEvents&config.EventKeyspace != 0 {
		e.Publish(Channels, append(channel("__keyspace@"), k.Name...), []byte(event))
	}
	if e.settings.KeyspaceEvents&config.EventKeyevent != 0 {
		e.Publish(Channels, append(channel("__keyevent@"), event...), k.Name)
	}
}

// PatternCount is the number of patterns that have subscribers.
func (e *Engine) PatternCount() int { return e.patterns.Len() }
