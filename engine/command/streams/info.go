package streams

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/stream"
)

var describedKey = spec.KeyAt(2, spec.RO|spec.Access)

var infoCommands = []engine.Command{{
	Name: "XINFO", Arity: -2, Group: spec.StreamGroup, Since: "5.0.0", Summary: "Describes a stream, its groups or their consumers.",
	Sub: []engine.Command{
		{Name: "STREAM", Arity: -3, Flags: spec.ReadOnly, Keys: describedKey, Run: describeStream,
			Since: "5.0.0", Syntax: "key [FULL [COUNT count]]", Summary: "Describes a stream; with FULL, its entries and groups too."},
		{Name: "GROUPS", Arity: 3, Flags: spec.ReadOnly, Keys: describedKey, Run: describeGroups,
			Since: "5.0.0", Syntax: "key", Summary: "Lists a stream's groups."},
		{Name: "CONSUMERS", Arity: 4, Flags: spec.ReadOnly, Keys: describedKey, Tips: unpredictable, Run: describeConsumers,
			Since: "5.0.0", Syntax: "key group", Summary: "Lists a group's consumers."},
		engine.HelpRow("5.0.0"),
	},
}}

// rowWork is the work of describing one group or consumer.
const rowWork = 12

func describeGroups(c *engine.Call) error {
	_, s, err := findExisting(c, c.Args[2])
	if err != nil {
		return err
	}
	replyFrom(c, s, rowWork*s.GroupCount(), func(w *resp.Writer, s *stream.Stream) {
		w.Array(s.GroupCount())
		for g := range s.Groups {
			w.Map(6)
			writeName(w, g.Name)
			w.IntField("consumers", int64(g.ConsumerCount()))
			w.IntField("pending", int64(g.PendingCount()))
			writeProgress(w, s, g)
		}
	})
	return nil
}

func describeConsumers(c *engine.Call) error {
	_, s, err := findExisting(c, c.Args[2])
	if err != nil {
		return err
	}
	g := s.Group(c.Args[3])
	if g == nil {
		return errNoGroup(c.Args[2], c.Args[3])
	}
	name, now := g.Name, c.Now
	replyFrom(c, s, rowWork*g.ConsumerCount(), func(w *resp.Writer, s *stream.Stream) {
		w.Array(s.Group(name).ConsumerCount())
		for consumer := range s.Group(name).Consumers {
			inactive := int64(stream.Never)
			if consumer.ActiveMs != stream.Never {
				inactive = now - consumer.ActiveMs
			}
			w.Map(4)
			writeName(w, consumer.Name)
			w.IntField("pending", int64(consumer.PendingCount()))
			w.IntField("idle", max(now-consumer.SeenMs, 0))
			w.IntField("inactive", inactive)
		}
	})
	return nil
}

func writeName(w *resp.Writer, name []byte) {
	w.BulkString("name")
	w.Bulk(name)
}

func writeIDField(w *resp.Writer, field string, id stream.ID) {
	w.BulkString(field)
	writeID(w, id)
}

func writeIfKnown(w *resp.Writer, field string, n int64, known bool) {
	w.BulkString(field)
	if known {
		w.Int(n)
	} else {
		w.Null()
	}
}

// writeProgress writes three fields.
func writeProgress(w *resp.Writer, s *stream.Stream, g *stream.Group) {
	writeIDField(w, "last-delivered-id", g.LastID)
	writeIfKnown(w, "entries-read", g.EntriesRead, g.EntriesRead != stream.Unknown)
	lag, known := s.Lag(g)
	writeIfKnown(w, "lag", lag, known)
}
