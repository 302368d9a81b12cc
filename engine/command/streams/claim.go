package streams

import (
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/stream"
)

var claimCommands = []engine.Command{
	{Name: "XCLAIM", Arity: -6, Group: spec.StreamGroup, Flags: fastWrite, Keys: updatedKey, Tips: unpredictable, Run: xclaim,
		Since: "5.0.0", Syntax: "key group consumer min-idle-time id [id ...] [IDLE ms] [TIME unix-time-milliseconds] [RETRYCOUNT count] [FORCE] [JUSTID] [LASTID id]",
		Summary: "Gives a consumer those of the named pending entries that have waited long enough."},
	{Name: "XAUTOCLAIM", Arity: -6, Group: spec.StreamGroup, Flags: fastWrite, Keys: prunedKey, Tips: unpredictable, Run: xautoclaim,
		Since: "6.2.0", Syntax: "key group consumer min-idle-time start [COUNT count] [JUSTID]",
		Summary: "Goes through pending entries with a cursor, and gives a consumer those that have waited long enough."},
}

// claim is what XCLAIM or XAUTOCLAIM asks for, and what it has taken.
type claim struct {
	minIdleMs, deliveredMs int64
	// deliveries is the new count, unless it is negative.
	deliveries     int64
	forced, justID bool
	lastID         stream.ID
	taken          batch
}

func (cl *claim) parseOptions(args [][]byte, nowMs int64) (err error) {
	for ; err == nil && len(args) > 0; args = args[1:] {
		switch {
		case spec.Is(args[0], "FORCE"):
			cl.forced = true
		case spec.Is(args[0], "JUSTID"):
			cl.justID = true
		case len(args) > 1:
			err = cl.parseValued(args[0], args[1], nowMs)
			args = args[1:]
		default:
			err = errClaimOption(args[0])
		}
	}
	// A client's clock may be ahead of the server's, so a wrong time is no error.
	if cl.deliveredMs < 0 || cl.deliveredMs > nowMs {
		cl.deliveredMs = nowMs
	}
	return err
}

func (cl *claim) parseValued(option, arg []byte, nowMs int64) (err error) {
	switch {
	case spec.Is(option, "IDLE"):
		cl.deliveredMs, err = parseInt(arg, "ERR Invalid IDLE option argument for XCLAIM")
		cl.deliveredMs = nowMs - cl.deliveredMs
	case spec.Is(option, "TIME"):
		cl.deliveredMs, err = parseInt(arg, "ERR Invalid TIME option argument for XCLAIM")
	case spec.Is(option, "RETRYCOUNT"):
		cl.deliveries, err = parseInt(arg, "ERR Invalid RETRYCOUNT option argument for XCLAIM")
	case spec.Is(option, "LASTID"):
		cl.lastID, err = parseID(arg)
	default:
		err = errClaimOption(option)
	}
	return err
}

func errClaimOption(option []byte) error {
	return spec.Errorf("ERR Unrecognized XCLAIM option '%s'", quote(option))
}

// try claims an entry if it may. One that has been deleted stops being pending.
func (cl *claim) try(d *delivery, id stream.ID) (deleted bool) {
	e, found := d.stream.Find(id)
	if !found {
		d.drop(id)
		return true
	}
	p, isPending := d.group.Pending(id)
	if !isPending {
		p.Deliveries = 1
	}
	if !isPending && !cl.forced || !p.IdleFor(cl.minIdleMs, d.c.Now) {
		return false
	}
	if cl.deliveries >= 0 {
		p.Deliveries = cl.deliveries
	} else if !cl.justID {
		p.Deliveries = oneMore(p.Deliveries)
	}
	d.give(id, cl.deliveredMs, p.Deliveries)
	cl.taken.stream, cl.taken.picked, cl.taken.size = d.stream, append(cl.taken.picked, pick{id: id}), cl.taken.size+e.Size()
	return false
}

func (cl *claim) reply(c *engine.Call) {
	if cl.justID || cl.taken.len() == 0 {
		writePicks(c.Out, cl.taken.picked)
	} else {
		cl.taken.reply(c)
	}
}

func writePicks(w *resp.Writer, picks []pick) {
	w.Array(len(picks))
	for _, p := range picks {
		writeID(w, p.id)
	}
}

func xclaim(c *engine.Call) error {
	k, _, err := findGroup(c)
	if err != nil {
		return err
	}
	cl := claim{deliveredMs: c.Now, deliveries: -1}
	if cl.minIdleMs, err = parseInt(c.Args[4], "ERR Invalid min-idle-time argument for XCLAIM"); err != nil {
		return err
	}
	var room fewIDs
	ids, _ := parseIDs(room[:0], c.Args[5:]) // The first that is no ID is an option.
	if err := cl.parseOptions(c.Args[5+len(ids):], c.Now); err != nil {
		return err
	}
	d := beginDelivery(c, k, c.Args[2], c.Args[3])
	d.moved = d.group.LastID.Before(cl.lastID)
	if d.moved {
		d.group.LastID = cl.lastID
	}
	for _, id := range ids {
		cl.try(&d, id)
	}
	d.end()
	cl.reply(c)
	return nil
}

// triesPerClaim bounds the pending entries that XAUTOCLAIM looks at, for each that it may take.
const triesPerClaim = 10

func (cl *claim) parseSweep(args [][]byte) (start stream.ID, count int64, err error) {
	count = 100
	if cl.minIdleMs, err = parseInt(args[0], "ERR Invalid min-idle-time argument for XAUTOCLAIM"); err == nil {
		start, err = parseStart(args[1])
	}
	for args = args[2:]; err == nil && len(args) > 0; args = args[1:] {
		switch {
		case len(args) > 1 && spec.Is(args[0], "COUNT"):
			args = args[1:]
			count, err = spec.IntBetween(args[0], 1, math.MaxInt64/16, "ERR COUNT must be > 0")
		case spec.Is(args[0], "JUSTID"):
			cl.justID = true
		default:
			err = spec.ErrSyntax
		}
	}
	return start, count, err
}

func xautoclaim(c *engine.Call) error {
	cl := claim{deliveredMs: c.Now, deliveries: -1}
	start, count, err := cl.parseSweep(c.Args[4:])
	if err != nil {
		return err
	}
	k, group, err := findGroup(c)
	if err != nil {
		return err
	}
	const loggedIDSize = 24
	if err := c.ReserveLog(loggedIDSize * int(min(count, int64(group.PendingCount())))); err != nil {
		return err
	}
	d := beginDelivery(c, k, c.Args[2], c.Args[3])
	var deleted []pick
	cursor := d.group.PendingFrom(start)
	for tries := count * triesPerClaim; tries > 0 && !cursor.IsZero() && int64(cl.taken.len()+len(deleted)) < count; tries-- {
		if cl.try(&d, cursor) {
			deleted = append(deleted, pick{id: cursor})
		}
		cursor, _ = cursor.Next()
		if !cursor.IsZero() {
			cursor = d.group.PendingFrom(cursor)
		}
	}
	d.end()
	c.Out.Array(3)
	writeID(c.Out, cursor)
	cl.reply(c)
	writePicks(c.Out, deleted)
	return nil
}
