package sets

import (
	"math"
	"sync"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/elements"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/set"
)

const (
	storeFlags  = spec.Write | spec.Grows
	storeSyntax = "destination key [key ...]"
)

var (
	operandKeys = spec.KeysFrom(1, -1, 1, spec.RO|spec.Access)
	storeKeys   = spec.KeyAt(1, spec.OW|spec.Update).And(spec.KeysFrom(2, -1, 1, spec.RO|spec.Access))
)

var algebraCommands = []engine.Command{
	{Name: "SINTER", Arity: -2, Group: spec.SetGroup, Flags: spec.ReadOnly | spec.Quick, Keys: operandKeys, Run: sinter, Tips: anyOrder,
		Since: "1.0.0", Syntax: "key [key ...]", Summary: "Lists the members that are in all of the sets."},
	{Name: "SUNION", Arity: -2, Group: spec.SetGroup, Flags: spec.ReadOnly | spec.Quick, Keys: operandKeys, Run: union.reply(inAny), Tips: anyOrder,
		Since: "1.0.0", Syntax: "key [key ...]", Summary: "Lists the members that are in any of the sets."},
	{Name: "SDIFF", Arity: -2, Group: spec.SetGroup, Flags: spec.ReadOnly | spec.Quick, Keys: operandKeys, Run: difference.reply(onlyInFirst), Tips: anyOrder,
		Since: "1.0.0", Syntax: "key [key ...]", Summary: "Lists the members of the first set that are in none of the others."},
	{Name: "SINTERSTORE", Arity: -3, Group: spec.SetGroup, Flags: storeFlags, Keys: storeKeys, Run: intersection.store(ofSmallest),
		Since: "1.0.0", Syntax: storeSyntax, Summary: "Replaces a key with the result of SINTER."},
	{Name: "SUNIONSTORE", Arity: -3, Group: spec.SetGroup, Flags: storeFlags, Keys: storeKeys, Run: union.store(ofAll),
		Since: "1.0.0", Syntax: storeSyntax, Summary: "Replaces a key with the result of SUNION."},
	{Name: "SDIFFSTORE", Arity: -3, Group: spec.SetGroup, Flags: storeFlags, Keys: storeKeys, Run: difference.store(ofFirst),
		Since: "1.0.0", Syntax: storeSyntax, Summary: "Replaces a key with the result of SDIFF."},
}

// operation makes one set from several.
type operation func(*set.Algebra, *value.Limits) value.Value

var (
	intersection operation = (*set.Algebra).Intersection
	union        operation = (*set.Algebra).Union
	difference   operation = (*set.Algebra).Difference
)

var algebras = sync.Pool{New: func() any { return new(set.Algebra) }}

// operands are a command's sets.
type operands struct {
	*set.Algebra
	// work is the cost of going through every set, and leastWork through the smallest.
	work, leastWork int
}

// withOperands finds the sets of some keys, and lends them to use.
func withOperands(c *engine.Call, names [][]byte, use func(operands)) error {
	a, _ := algebras.Get().(*set.Algebra)
	defer algebras.Put(a)
	defer a.Release()
	found := operands{Algebra: a}
	fewest := math.MaxInt
	for _, name := range names {
		k := c.CountSource(c.Use(name))
		if k.Exists() && k.Type() != value.Set {
			return spec.ErrWrongType
		}
		a.Sets = append(a.Sets, set.Set(k.Value))
		n := set.Of(&k.Value).Len()
		work := elements.Work(&k.Value, n, n)
		found.work += work
		if n < fewest {
			fewest, found.leastWork = n, work*max(len(names)-1, 1)
		}
		c.Done(k)
	}
	use(found)
	return nil
}

// frozen has clones of the sets.
func (o operands) frozen() *set.Algebra {
	frozen := &set.Algebra{Sets: make([]set.Set, len(o.Sets))}
	for i := range o.Sets {
		frozen.Sets[i] = set.Set((*value.Value)(&o.Sets[i]).Clone())
	}
	return frozen
}

// computeLazily has produce compute and write a reply outside the lock.
func (o operands) computeLazily(c *engine.Call, produce func(*resp.Writer, *set.Algebra)) {
	frozen := o.frozen()
	c.ReplyLazily(func(w *resp.Writer) { produce(w, frozen) })
}

func (op operation) replyLazily(c *engine.Call, o operands) {
	limits := c.Limits()
	o.computeLazily(c, func(w *resp.Writer, frozen *set.Algebra) {
		result := op(frozen, limits)
		frozen.Release()
		writeMembers(w, &result)
	})
}

// listing names the members of a result that can be written without making a set of them.
type listing uint8

const (
	inAll listing = iota
	inAny
	onlyInFirst
)

func (which listing) write(w *resp.Writer, a *set.Algebra) {
	start, n := w.Mark(), 0
	write := func(member pack.Element) bool {
		elements.Write(w, member)
		n++
		return true
	}
	switch which {
	case inAll:
		a.Common(write)
	case inAny:
		a.Any(write)
	case onlyInFirst:
		a.OnlyInFirst(write)
	}
	w.InsertSet(start, n)
}

func (op operation) reply(unordered listing) func(*engine.Call) error {
	return func(c *engine.Call) error {
		return withOperands(c, c.Args[1:], func(o operands) {
			switch {
			case c.Long(o.work):
				op.replyLazily(c, o)
			case o.Unordered():
				unordered.write(c.Out, o.Algebra)
			default:
				result := op(o.Algebra, c.Limits())
				writeMembers(c.Out, &result)
			}
		})
	}
}

// store replaces a key with the result. work estimates that from the sizes of the smallest set, of the first and of all.
func (op operation) store(work func(smallest, first, total int) int) func(*engine.Call) error {
	return func(c *engine.Call) error {
		return withOperands(c, c.Args[2:], func(o operands) {
			limits := c.Limits()
			if smallest, total := o.Sizes(); c.ShouldOffload(work(smallest, o.Sets[0].Len(), total)) {
				frozen := o.frozen()
				c.Offload(c.Args[2:], func() (value.Value, bool) { return op(frozen, limits), true })
				return
			}
			result, made := c.Offloaded()
			if !made {
				result = op(o.Algebra, limits)
			}
			c.Out.Count(set.Of(&result).Len())
			c.StoreResult(c.Use(c.Args[1]), result, c.Command.FullName())
		})
	}
}

func ofSmallest(smallest, _, _ int) int { return smallest }
func ofFirst(_, first, _ int) int       { return first }
func ofAll(_, _, total int) int         { return total }

func sinter(c *engine.Call) error {
	return withOperands(c, c.Args[1:], func(o operands) {
		if c.Long(o.leastWork) {
			intersection.replyLazily(c, o)
		} else {
			inAll.write(c.Out, o.Algebra)
		}
	})
}
