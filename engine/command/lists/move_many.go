package lists

import (
	"bytes"
	"math"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/blocking"
	"github.com/cairn/cairn/engine/command/elements"
	"github.com/cairn/cairn/engine/config"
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
	if err := b.reply(c); err != nil {
		return err
	}
	r.transfer(c, b, source, destination)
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
	b.list, b.first = b.list.Freeze(b.first, b.count)
	b.isFrozen = true
	return nil
}

// transfer never lets a list that is both source and destination become empty, which in a replay would cost it its deadline.
func (r *moveRequest) transfer(c *engine.Call, b block, source, destination *engine.Key) {
	from := r.from
	dropsFirst := source == destination && r.from == r.to
	if dropsFirst && b.count == list.Of(&source.Value).Len() {
		dropsFirst = false
		from = opposite(from)
	}
	c.Edit(destination)
	if source != destination {
		c.Edit(source)
	}
	dropped := false
	b.eachBatch(c, r.to, func(args [][]byte) {
		if dropsFirst && !dropped {
			drop(c, source, from, b.count)
			dropped = true
		}
		list.Of(&destination.Value).Push(r.to, c.Limits(), args[2:]...)
		c.LogAs(args...)
	})
	if !dropped {
		drop(c, source, from, b.count)
	}
}

// eachBatch yields the commands that push the block at an end of the destination. Unless the block is frozen,
// there is only one, which comes when the whole block has been read.
func (b *block) eachBatch(c *engine.Call, to list.End, push func(args [][]byte)) {
	start := b.head
	if to == list.Front {
		start = opposite(start)
	}
	args := append(make([][]byte, 0, 2+min(b.count, engine.LongReply+1)), ends[to].pushCommand, c.Args[2])
	texts := make([]byte, 0, 256)
	var scratch pack.Buffer
	b.list.Walk(b.first, b.count, start, func(e pack.Element) bool {
		if b.isFrozen && (c.Long(len(args)) || c.Long(len(texts)/elements.BytesPerElement)) {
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

// drop removes elements from a list that is being edited, and logs that.
func drop(c *engine.Call, k *engine.Key, end list.End, count int) {
	if end == list.Front {
		list.Of(&k.Value).Trim(count, 0, c.Limits())
	} else {
		list.Of(&k.Value).Trim(0, count, c.Limits())
	}
	c.LogAs(ends[end].popCommand, k.Name, c.IntArg(int64(count)))
}

func opposite(end list.End) list.End { return list.Back - end }
