// Package pubsub holds the commands of publish and subscribe.
package pubsub

import (
	"maps"
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/glob"
	"github.com/cairn/cairn/engine/pubsub"
	"github.com/cairn/cairn/engine/spec"
)

const (
	asks       = spec.PubSub | spec.Loading | spec.Stale | spec.NoData
	subscribes = asks | spec.NoScript | spec.Subscribed
	// A message waits for the disk, but the count of its receivers need not. Sentinel
	// publishes on the connection that it pings on, and would take a brief stall for death.
	publishes = asks | spec.Fast | spec.MayWrite | spec.NamesChannel
)

// usualConfirmation is the bytes that confirm a subscription to a short name.
const usualConfirmation = 56

var shardChannels = spec.KeysFrom(1, -1, 1, spec.NotKey)

// Commands are the family's rows.
var Commands = []engine.Command{
	{
		Name: "SUBSCRIBE", Arity: -2, Group: spec.PubSubGroup, Flags: subscribes | spec.Grows | spec.NamesChannels, Serve: subscribe(pubsub.Channels),
		Since: "2.0.0", Syntax: "channel [channel ...]", Summary: "Receives the messages of channels.",
	},
	{
		Name: "PSUBSCRIBE", Arity: -2, Group: spec.PubSubGroup, Flags: subscribes | spec.Grows | spec.NamesPatterns, Serve: subscribe(pubsub.Patterns),
		Since: "2.0.0", Syntax: "pattern [pattern ...]", Summary: "Receives the messages of all channels that match patterns.",
	},
	{
		Name: "SSUBSCRIBE", Arity: -2, Group: spec.PubSubGroup, Flags: subscribes | spec.Grows | spec.NamesChannels, Keys: shardChannels, Serve: subscribe(pubsub.ShardChannels),
		Since: "7.0.0", Syntax: "shardchannel [shardchannel ...]", Summary: "Receives the messages of shard channels.",
	},
	{
		Name: "UNSUBSCRIBE", Arity: -1, Group: spec.PubSubGroup, Flags: subscribes, Serve: unsubscribe(pubsub.Channels),
		Since: "2.0.0", Syntax: "[channel ...]", Summary: "Leaves some channels, or all.",
	},
	{
		Name: "PUNSUBSCRIBE", Arity: -1, Group: spec.PubSubGroup, Flags: subscribes, Serve: unsubscribe(pubsub.Patterns),
		Since: "2.0.0", Syntax: "[pattern ...]", Summary: "Leaves some patterns, or all.",
	},
	{
		Name: "SUNSUBSCRIBE", Arity: -1, Group: spec.PubSubGroup, Flags: subscribes, Keys: shardChannels, Serve: unsubscribe(pubsub.ShardChannels),
		Since: "7.0.0", Syntax: "[shardchannel ...]", Summary: "Leaves some shard channels, or all.",
	},
	{
		Name: "PUBLISH", Arity: 3, Group: spec.PubSubGroup, Flags: publishes, Serve: publish(pubsub.Channels),
		Since: "2.0.0", Syntax: "channel message", Summary: "Sends a message to a channel's subscribers, and counts them.",
	},
	{
		Name: "SPUBLISH", Arity: 3, Group: spec.PubSubGroup, Flags: publishes, Keys: spec.KeyAt(1, spec.NotKey), Serve: publish(pubsub.ShardChannels),
		Since: "7.0.0", Syntax: "shardchannel message", Summary: "Sends a message to a shard channel's subscribers, and counts them.",
	},
	{
		Name: "PUBSUB", Arity: -2, Group: spec.PubSubGroup, Since: "2.8.0", Summary: "Looks at subscriptions.",
		Sub: []engine.Command{
			{
				Name: "CHANNELS", Arity: -2, Flags: asks, Serve: listChannels(pubsub.Channels),
				Since: "2.8.0", Syntax: "[pattern]", Summary: "Lists the channels that have subscribers.",
			},
			{
				Name: "SHARDCHANNELS", Arity: -2, Flags: asks, Serve: listChannels(pubsub.ShardChannels),
				Since: "7.0.0", Syntax: "[pattern]", Summary: "Lists the shard channels that have subscribers.",
			},
			{
				Name: "NUMSUB", Arity: -2, Flags: asks, Serve: countSubscribers(pubsub.Channels),
				Since: "2.8.0", Syntax: "[channel ...]", Summary: "Counts each channel's subscribers.",
			},
			{
				Name: "SHARDNUMSUB", Arity: -2, Flags: asks, Serve: countSubscribers(pubsub.ShardChannels),
				Since: "7.0.0", Syntax: "[shardchannel ...]", Summary: "Counts each shard channel's subscribers.",
			},
			{Name: "NUMPAT", Arity: 2, Flags: asks, Serve: countPatterns, Since: "2.8.0", Summary: "Counts the patterns that have subscribers."},
			engine.HelpRow("6.2.0"),
		},
	},
}

type handler = func(*engine.ServerCall) error

func subscribe(kind pubsub.Kind) handler {
	return func(c *engine.ServerCall) error {
		if kind == pubsub.ShardChannels && c.Nested() {
			return spec.Error("ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client")
		}
		c.Engine().PubSub.Expect(&c.Client().Subscriber, kind, len(c.Args)-1)
		c.Out.Buf = slices.Grow(c.Out.Buf, (len(c.Args)-1)*usualConfirmation)
		for _, channel := range c.Args[1:] {
			c.Engine().PubSub.Subscribe(&c.Client().Subscriber, kind, string(channel))
			confirm(c, kind, append([]byte{}, channel...))
		}
		return nil
	}
}

func unsubscribe(kind pubsub.Kind) handler {
	return func(c *engine.ServerCall) error {
		channels := slices.Clone(c.Args[1:])
		if len(channels) == 0 {
			for _, channel := range slices.Sorted(maps.Keys(c.Client().Subscriber.Of(kind))) {
				channels = append(channels, []byte(channel))
			}
		}
		for _, channel := range channels {
			c.Engine().PubSub.Unsubscribe(&c.Client().Subscriber, kind, string(channel))
			confirm(c, kind, append([]byte{}, channel...))
		}
		if len(channels) == 0 {
			confirm(c, kind, nil)
		}
		return nil
	}
}

// confirm reports a change of subscription. A nil channel says that there was none to leave.
func confirm(c *engine.ServerCall, kind pubsub.Kind, channel []byte) {
	count := len(c.Client().Subscriber.Of(pubsub.ShardChannels))
	if kind != pubsub.ShardChannels {
		count = len(c.Client().Subscriber.Of(pubsub.Channels)) + len(c.Client().Subscriber.Of(pubsub.Patterns))
	}
	c.Client().MustReply()
	c.Out.Push(3)
	c.Out.BulkString(c.Command.FullName())
	if channel == nil {
		c.Out.Null()
	} else {
		c.Out.Bulk(channel)
	}
	c.Out.Count(count)
}

func publish(kind pubsub.Kind) handler {
	return func(c *engine.ServerCall) error {
		c.Out.Count(c.Publish(kind, c.Args[1], c.Args[2]))
		return nil
	}
}

func listChannels(kind pubsub.Kind) handler {
	return func(c *engine.ServerCall) error {
		if len(c.Args) > 3 {
			return c.SubcommandError()
		}
		channels := slices.Sorted(maps.Keys(c.Engine().PubSub.Subscribers(kind)))
		c.Out.Strings(slices.DeleteFunc(channels, func(channel string) bool {
			return len(c.Args) == 3 && !glob.Match(c.Args[2], []byte(channel))
		})...)
		return nil
	}
}

func countSubscribers(kind pubsub.Kind) handler {
	return func(c *engine.ServerCall) error {
		c.Out.Array(2 * len(c.Args[2:]))
		for _, channel := range c.Args[2:] {
			c.Out.Bulk(channel)
			c.Out.Count(len(c.Engine().PubSub.Subscribers(kind)[string(channel)]))
		}
		return nil
	}
}

func countPatterns(c *engine.ServerCall) error {
	c.Out.Count(c.Engine().PubSub.PatternCount())
	return nil
}
