package lists

import (
	"cmp"
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/list"
	"github.com/cairn/cairn/engine/value/pack"
)

var editCommands = []engine.Command{
	{Name: "LSET", Arity: 4, Group: spec.ListGroup, Flags: spec.Write | spec.Grows | spec.Quick, Keys: spec.KeyAt(1, spec.RW|spec.Update), Run: lset,
		Since: "1.0.0", Syntax: "key index element", Summary: "Replaces the element at an index."},
	{Name: "LINSERT", Arity: 5, Group: spec.ListGroup, Flags: spec.Write | spec.Grows, Keys: insertedKey, Run: linsert,
		Since: "2.2.0", Syntax: "key <BEFORE | AFTER> pivot element", Summary: "Adds an element beside the first that equals the pivot."},
	{Name: "LREM", Arity: 4, Group: spec.ListGroup, Flags: spec.Write | spec.Shrinks, Keys: reducedKey, Run: lrem,
		Since: "1.0.0", Syntax: "key count element",
		Summary: "Removes copies of an element: all if count is 0, and those nearest to the back if it is negative."},
	{Name: "LTRIM", Arity: 4, Group: spec.ListGroup, Flags: spec.Write | spec.Shrinks | spec.Quick, Keys: reducedKey, Run: ltrim,
		Since: "1.0.0", Syntax: "key start stop", Summary: "Keeps only the elements from one index to another."},
}

var reducedKey = spec.KeyAt(1, spec.RW|spec.Delete)

// recodeFor gives a list the encoding that it would need to take text. Redis
// does that before it finds out that there is no place for the text.
func recodeFor(c *engine.Call, k *engine.Key, text []byte) {
	if k.Value.Kind == value.ListListpack {
		list.Of(c.Edit(k)).Prepare(c.Limits(), text)
		c.Recode(k)
	}
}

func lset(c *engine.Call) error {
	k, err := c.UseAs(c.Args[1], value.List)
	if err != nil {
		return err
	}
	if !k.Exists() {
		return spec.ErrNoSuchKey
	}
	index, err := parseIndex(c.Args[2], list.Of(&k.Value))
	if err != nil {
		return err
	}
	if index < 0 {
		recodeFor(c, k, c.Args[3])
		return spec.ErrOutOfRange
	}
	list.Of(c.Edit(k)).Set(index, c.Args[3], c.Limits())
	c.Store(k, "lset")
	c.Out.OK()
	return nil
}

// shouldOffloadSearch reports whether a write would look far into a list, from one end, before it had the targets that it wants.
func shouldOffloadSearch(c *engine.Call, l *list.List, target pack.Element, from list.End, wanted int) bool {
	// Comparing and moving so many elements, or bytes, is as much work as storing one element.
	const elementsPerWork, bytesPerWork = 4, 256
	if l.Object == nil {
		return false
	}
	work := max(l.Len()/elementsPerWork, int(l.Object.Size()/bytesPerWork))
	if !c.ShouldOffload(work) {
		return false
	}
	if near := l.Len() * engine.LongWrite / work; wanted <= near {
		l.Search(target, from, near, func(int) bool {
			wanted--
			return wanted > 0
		})
	}
	return wanted > 0
}

// find returns the index of the first element equal to target, or -1.
func find(l *list.List, target pack.Element) int {
	index := -1
	l.Search(target, list.Front, math.MaxInt, func(i int) bool {
		index = i
		return false
	})
	return index
}

func linsert(c *engine.Call) error {
	side := list.Front
	if spec.Is(c.Args[2], "AFTER") {
		side = list.Back
	} else if !spec.Is(c.Args[2], "BEFORE") {
		return spec.ErrSyntax
	}
	k, err := c.UseAs(c.Args[1], value.List)
	if err != nil {
		return err
	}
	var scratch pack.Buffer
	var index int
	pivot := scratch.Encode(c.Args[3])
	switch draft := c.Draft(); {
	case draft != nil:
		index = int(draft.Number)
	case shouldOffloadSearch(c, list.Of(&k.Value), pivot, list.Front, 1):
		offloadFind(c, k.Value.Clone(), pack.Append(nil, c.Args[3]))
		return nil
	default:
		index = find(list.Of(&k.Value), pivot)
	}
	switch {
	case !k.Exists():
		c.Out.Int(0)
	case index < 0:
		recodeFor(c, k, c.Args[4])
		c.Out.Int(-1)
	default:
		list.Of(c.Edit(k)).Insert(index, side, c.Args[4], c.Limits())
		storeGrown(c, k, "linsert")
		c.Out.Count(list.Of(&k.Value).Len())
	}
	return nil
}

func offloadFind(c *engine.Call, frozen value.Value, pivot pack.Element) {
	c.OffloadDraft(c.Args[1:2], func(d *engine.Draft) bool {
		d.Number = int64(find(list.Of(&frozen), pivot))
		return true
	})
}

func lrem(c *engine.Call) error {
	limit, from, err := parseDirected(c.Args[2])
	if err != nil {
		return err
	}
	k, err := c.UseAs(c.Args[1], value.List)
	if err != nil {
		return err
	}
	var scratch pack.Buffer
	target := scratch.Encode(c.Args[3])
	limit = cmp.Or(limit, math.MaxInt)
	l := list.Of(&k.Value)
	length := l.Len()
	switch rest, made := c.Offloaded(); {
	case made:
		k.Value = rest
	case shouldOffloadSearch(c, l, target, from, limit):
		offloadRemoval(c, k.Value.Clone(), pack.Append(nil, c.Args[3]), from, limit)
		return nil
	default:
		list.Of(c.Edit(k)).Remove(target, from, limit, c.Limits())
	}
	removed := length - l.Len()
	if removed > 0 {
		c.Store(k, "lrem")
		c.CountChanges(removed - 1)
	}
	c.Out.Count(removed)
	return nil
}

func offloadRemoval(c *engine.Call, rest value.Value, target pack.Element, from list.End, limit int) {
	limits := c.Limits()
	c.Offload(c.Args[1:2], func() (value.Value, bool) {
		list.Of(&rest).Remove(target, from, limit, limits)
		return rest, true
	})
}

func ltrim(c *engine.Call) error {
	k, from, to, err := findRange(c)
	if err != nil {
		return err
	}
	// Even if it keeps everything, Redis tells watchers and subscribers of a trim.
	if length := list.Of(&k.Value).Len(); length > 0 {
		list.Of(c.Edit(k)).Trim(from, length-to, c.Limits())
		c.Store(k, "ltrim")
		c.CountChanges(length - (to - from) - 1)
	}
	c.Out.OK()
	return nil
}
