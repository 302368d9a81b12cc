package lists

import (
	"bytes"
	"math"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/blocking"
	"github.com/cairn/cairn/engine/command/elements"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/list"
	"github.com/cairn/cairn/engine/value/pack"
)

const amountSyntax = " [<COUNT count | EXACTLY exactly> <OBO | BULK>]"

var moveManyCommands = []engine.Command{
	{Name: "LMOVEM", Arity: -5, Group: spec.ListGroup, Flags: moves, Keys: movedKeys, Run: lmovem,
		Since: "8.10.0", Syntax: moveSyntax + amountSyntax,
		Summary: "Moves up to, or exactly, so many elements between lists: one by one, or as a block that keeps its order."},
	{Name: "BLMOVEM", Arity: -6, Group: spec.ListGroup, Flags: moves | spec.Blocking, Keys: movedKeys, Run: lmovem,
		Since: "8.10.0", Syntax: moveSyntax + " timeout" + amountSyntax, Summary: "Moves elements as LMOVEM does, or waits for enough of them."},
}

// moveRequest is the arguments of LMOVEM or BLMOVEM.
type moveRequest struct {
	from, to    list.End
	least, most int64
	oneByOne    bool
	timeout     time.Duration
}

func parseMoveRequest(c *engine.Call) (r moveRequest, err error) {
	if r.from, r.to, err = parseEnds(c); err != nil {
		return r, err
	}
	args := c.Args[5:]
	if c.Command.Is(spec.Blocking) {
		if r.timeout, err = spec.TimeoutSeconds(args[0], c.Now); err != nil {
			return r, err
		}
		args = args[1:]
	}
	return r, r.parseAmount(args)
}

func (r *moveRequest) parseAmount(args [][]byte) (err error) {
	r.least = 1
	r.most = 1
	if len(args) == 0 {
		return nil
	}
	isExact := spec.Is(args[0], "EXACTLY")
	if len(args) != 3 || !isExact && !spec.Is(args[0], "COUNT") {
		return spec.ErrSyntax
	}
	if r.most, err = spec.IntBetween(args[1], 1, math.MaxInt64, "ERR count should be greater than 0"); err != nil {
		return err
	}
	if isExact {
		r.least = r.most
	}
	r.oneByOne = spec.Is(args[2], "OBO")
	if !r.oneByOne && !spec.Is(args[2], "BULK") {
		return spec.ErrSyntax
	}
	return nil
}

func lmovem(c *engine.Call) error {
	r, err := parseMoveRequest(c)
	if err != nil {
		return err
	}
	source, err := c.UseAs(c.Args[1], value.List)
	if err != nil {
		return err
	}
	length := int64(list.Of(&source.Value).Len())
	switch {
	case length >= r.least:
		return r.move(c, source, int(min(r.most, length)))
	case c.Command.Is(spec.Blocking):
		// Those that need one element demand nothing, as the other blocking commands do.
		interest := blocking.Interest{Key: c.Args[1], Type: value.List, Demand: blocking.Demand{0, uint64(r.least - 1)}}
		return c.BlockFor(1, r.timeout, func(int) blocking.Interest { return interest })
	}
	c.Out.NullArray()
	return nil
}

// block is the elements that move, as a part of a list.
type block struct {
	list         *list.List
	first, count int
	// head is the end of the block that comes first in the destination.
	head list.End
	// isFrozen says that changes to the source no longer reach list.
	isFrozen bool
}

// move is logged as the pushes and the pop that it comes to, which every replica knows.
func (r *moveRequest) move(c *engine.Call, source *engine.Key, count int) (err error) {
	destination := source
	if !bytes.Equal(c.Args[1], c.Args[2]) {
		if destination, err = c.UseAs(c.Args[2], value.List); err != nil {
			return err
		}
	}
	b := block{list: list.Of(&source.Value), count: count}
	if r.from == list.Back {
		b.first = b.list.Len() - count
	}
	if r.oneByOne && r.from == r.to {
		b.head = list.Back
	}
	t := transfer{moveRequest: *r, names: c.Args[1:3], limits: c.Limits(), source: b.list, destination: list.Of(&destination.Value)}
	if c.ShouldOffload(max(count, b.list.MaxBytes(b.first, count)/elements.BytesPerElement)) {
		t.offload(c, b)
		return nil
	}
	draft := c.Draft()
	if err := b.reply(c); err != nil {
		return err
	}
	if source != destination {
		c.Edit(source)
	}
	if draft == nil {
		c.Edit(destination)
		t.run(c, b)
	} else {
		if source != destination {
			t.trim(r.from, count)
		}
		destination.Value = draft.Value
		c.LogDraft(draft)
	}
	if destination == source {
		c.Store(source, ends[r.from].popEvent)
		c.Notify(config.EventList, ends[r.to].pushEvent, source)
	} else {
		storeGrown(c, destination, ends[r.to].pushEvent)
		c.Store(source, ends[r.from].popEvent)
		c.CountChanges(-1)
	}
	c.CountChanges(count - 1)
	return nil
}

// reply shows the elements in their new order, unless the log has no room for them. A long block becomes a frozen one.
func (b *block) reply(c *engine.Call) error {
	if !isLong(c, b.list, b.first, b.count) {
		c.Out.Array(b.count)
		writeElements(c.Out, b.list, b.first, b.count, b.head)
		return nil
	}
	const moreAsText = 12 // the most bytes that a number gains when it is written out
	if err := c.ReserveLog(b.list.MaxBytes(b.first, b.count) + moreAsText*b.count); err != nil {
		return err
	}
	c.Out.Array(b.count)
	replyLazily(c, b.list, b.first, b.count, b.head)
	b.freeze()
	return nil
}

func (b *block) freeze() {
	b.list, b.first = b.list.Freeze(b.first, b.count)
	b.isFrozen = true
}

// transfer changes the two lists, which may be one, and logs that.
type transfer struct {
	moveRequest
	// names are those of the source and the destination.
	names               [][]byte
	source, destination *list.List
	limits              *value.Limits
}

// offload makes the destination's new value. Trimming the source takes little time.
func (t transfer) offload(c *engine.Call, b block) {
	b.freeze()
	destination := (*value.Value)(t.destination).Clone()
	source := &destination
	if t.source != t.destination {
		source = new((*value.Value)(t.source).Clone())
	}
	t.source = list.Of(source)
	t.destination = list.Of(&destination)
	t.names = spec.CloneArgs(t.names)
	c.OffloadDraft(t.names, func(d *engine.Draft) bool {
		t.run(d, b)
		d.Value = destination
		return true
	})
}

// run never lets a list that is both source and destination become empty, which in a replay would cost it its deadline.
func (t *transfer) run(log engine.Logger, b block) {
	from := t.from
	dropsFirst := t.source == t.destination && t.from == t.to
	if dropsFirst && b.count == t.source.Len() {
		dropsFirst = false
		from = opposite(from)
	}
	dropped := false
	drop := func() {
		t.trim(from, b.count)
		log.LogAs(ends[from].popCommand, t.names[0], number.AppendInt(nil, int64(b.count)))
		dropped = true
	}
	b.eachBatch(t.names[1], t.to, func(args [][]byte) {
		if dropsFirst && !dropped {
			drop()
		}
		t.destination.Push(t.to, t.limits, args[2:]...)
		log.LogAs(args...)
	})
	if !dropped {
		drop()
	}
}

func (t *transfer) trim(end list.End, count int) {
	if end == list.Front {
		t.source.Trim(count, 0, t.limits)
	} else {
		t.source.Trim(0, count, t.limits)
	}
}

// eachBatch yields the commands that push the block at an end of the destination. Unless the block is frozen,
// there is only one, which comes when the whole block has been read.
func (b *block) eachBatch(destination []byte, to list.End, push func(args [][]byte)) {
	start := b.head
	if to == list.Front {
		start = opposite(start)
	}
	args := append(make([][]byte, 0, 2+min(b.count, engine.LongReply+1)), ends[to].pushCommand, destination)
	texts := make([]byte, 0, 256)
	var scratch pack.Buffer
	b.list.Walk(b.first, b.count, start, func(e pack.Element) bool {
		if b.isFrozen && max(len(args), len(texts)/elements.BytesPerElement) > engine.LongReply {
			push(args)
			args = args[:2]
			texts = texts[:0]
		}
		at := len(texts)
		texts = append(texts, e.Text(&scratch)...)
		args = append(args, texts[at:])
		return true
	})
	push(args)
}

func opposite(end list.End) list.End { return list.Back - end }
