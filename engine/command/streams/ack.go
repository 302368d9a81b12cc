package streams

import (
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/stream"
)

var ackCommands = []engine.Command{
	{Name: "XACK", Arity: -4, Group: spec.StreamGroup, Flags: fastWrite | spec.Shrinks, Keys: updatedKey, Run: xack,
		Since: "5.0.0", Syntax: "key group id [id ...]", Summary: "Acknowledges entries, which are then no longer pending."},
	{Name: "XNACK", Arity: -7, Group: spec.StreamGroup, Flags: fastWrite, Keys: updatedKey, Run: xnack,
		Since: "8.8.0", Syntax: "key group <SILENT | FAIL | FATAL> " + idsSyntax + " [RETRYCOUNT count] [FORCE]",
		Summary: "Hands pending entries back, for any consumer to claim at once."},
}

func xack(c *engine.Call) error {
	k, s, err := find(c, c.Args[1])
	var room fewIDs
	ids, acked := room[:0], 0
	if s.Group(c.Args[2]) != nil {
		ids, err = parseIDs(ids, c.Args[3:])
	}
	if err != nil {
		return err
	}
	if len(ids) > 0 {
		g := edit(c, k).EditGroup(c.Args[2])
		for _, id := range ids {
			if g.Ack(id) {
				acked++
			}
		}
	}
	replyChanges(c, k, acked)
	return nil
}

func logAck(c *engine.Call, k *engine.Key, group []byte, id stream.ID) {
	c.LogAs(word(c, "XACK"), k.Name, group, idArg(c, id))
}

func replyChanges(c *engine.Call, k *engine.Key, changes int) {
	if changes > 0 {
		c.StoreQuietly(k)
		c.CountChanges(changes - 1)
	}
	c.Out.Count(changes)
}

// release is what XNACK's arguments ask for.
type release struct {
	ids    [][]byte
	forced bool
	// deliveries is the new count, unless it is negative; then the old one loses discount.
	deliveries, discount int64
}

func parseRelease(args [][]byte) (r release, err error) {
	r.deliveries = -1
	switch spec.Word(args[0]) {
	case "SILENT":
		r.discount = 1
	case "FATAL":
		r.deliveries = math.MaxInt64
	case "FAIL":
	default:
		return r, spec.Error("ERR mode must be SILENT, FAIL, or FATAL")
	}
	args = args[1:]
	for err == nil && len(args) > 0 {
		switch {
		case len(args) > 1 && spec.Is(args[0], "IDS"):
			r.ids, args, err = cutIDs(args[1:], "ERR numids must be a positive integer", "ERR number of IDs doesn't match numids")
		case len(args) > 1 && spec.Is(args[0], "RETRYCOUNT"):
			r.deliveries, err = parseAtLeast(args[1], 0, "ERR Invalid RETRYCOUNT value, must be >= 0")
			args = args[2:]
		case spec.Is(args[0], "FORCE"):
			r.forced = true
			args = args[1:]
		default:
			err = spec.Errorf("ERR Unrecognized XNACK option '%s'", quote(args[0]))
		}
	}
	if err == nil && r.ids == nil {
		err = spec.Error("ERR syntax error, expected IDS keyword")
	}
	return r, err
}

func (r *release) deliveriesOf(p stream.Pending) int64 {
	if r.deliveries >= 0 {
		return r.deliveries
	}
	return max(p.Deliveries-r.discount, 0)
}

func xnack(c *engine.Call) error {
	k, _, err := findGroup(c)
	if err != nil {
		return err
	}
	r, err := parseRelease(c.Args[3:])
	if err != nil {
		return err
	}
	var room fewIDs
	ids, err := parseIDs(room[:0], r.ids)
	if err != nil {
		return err
	}
	s, released := edit(c, k), 0
	g := s.EditGroup(c.Args[2])
	for _, id := range ids {
		if p, isPending := g.Pending(id); isPending || r.forced && s.Has(id) {
			g.Assign(id, nil, 0, r.deliveriesOf(p))
			released++
		}
	}
	if released > 0 {
		wakeClaimers(c, k, c.Args[2])
	}
	replyChanges(c, k, released)
	return nil
}
