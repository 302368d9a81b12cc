package zsets

import (
	"math"
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/zset"
)

var (
	readsInputs   = spec.KeysCountedAt(1, spec.RO|spec.Access)
	storesOutcome = spec.KeyAt(1, spec.OW|spec.Update).And(spec.KeysCountedAt(2, spec.RO|spec.Access))
)

const (
	inputsSyntax   = "numkeys key [key ...]"
	weightedSyntax = inputsSyntax + " [WEIGHTS weight [weight ...]] [AGGREGATE SUM | MIN | MAX | COUNT]"
)

var algebraCommands = []engine.Command{
	{Name: "ZUNION", Arity: -3, Group: spec.SortedSetGroup, Flags: spec.ReadOnly, Keys: readsInputs, Run: union.reply,
		Since: "6.2.0", Syntax: weightedSyntax + " [WITHSCORES]", Summary: "Lists the members that are in any input, by their combined scores."},
	{Name: "ZUNIONSTORE", Arity: -4, Group: spec.SortedSetGroup, Flags: spec.Write | spec.Grows, Keys: storesOutcome, Run: union.store,
		Since: "2.0.0", Syntax: "destination " + weightedSyntax, Summary: "Replaces a key with what ZUNION would list."},
	{Name: "ZINTER", Arity: -3, Group: spec.SortedSetGroup, Flags: spec.ReadOnly, Keys: readsInputs, Run: intersection.reply,
		Since: "6.2.0", Syntax: weightedSyntax + " [WITHSCORES]", Summary: "Lists the members that are in every input, by their combined scores."},
	{Name: "ZINTERSTORE", Arity: -4, Group: spec.SortedSetGroup, Flags: spec.Write | spec.Grows, Keys: storesOutcome, Run: intersection.store,
		Since: "2.0.0", Syntax: "destination " + weightedSyntax, Summary: "Replaces a key with what ZINTER would list."},
	{Name: "ZINTERCARD", Arity: -3, Group: spec.SortedSetGroup, Flags: spec.ReadOnly, Keys: readsInputs, Run: zintercard,
		Since: "7.0.0", Syntax: inputsSyntax + " [LIMIT limit]", Summary: "Counts the members that are in every input."},
	{Name: "ZDIFF", Arity: -3, Group: spec.SortedSetGroup, Flags: spec.ReadOnly, Keys: readsInputs, Run: difference.reply,
		Since: "6.2.0", Syntax: inputsSyntax + " [WITHSCORES]", Summary: "Lists the members that only the first input has."},
	{Name: "ZDIFFSTORE", Arity: -4, Group: spec.SortedSetGroup, Flags: spec.Write | spec.Grows, Keys: storesOutcome, Run: difference.store,
		Since: "6.2.0", Syntax: "destination " + inputsSyntax, Summary: "Replaces a key with what ZDIFF would list."},
}

type operator uint8

const (
	union operator = iota
	intersection
	difference
)

// delivery is what becomes of a combination's result.
type delivery uint8

const (
	listed delivery = iota
	stored
	counted
)

// combination is one request of the algebra.
type combination struct {
	operator
	delivery
	aggregate
	inputs     []input
	withScores bool
	limit      int64 // of a count; zero is none
}

// parse takes the number of inputs, their keys and options.
func (q *combination) parse(c *engine.Call, args [][]byte) error {
	n, err := spec.Int(args[0])
	switch {
	case err != nil:
		return err
	case n < 1:
		return spec.Errorf("ERR at least 1 input key is needed for '%s' command", c.Command.FullName())
	case n >= int64(len(args)):
		return spec.ErrSyntax
	}
	q.inputs = make([]input, n)
	for i, name := range args[1 : 1+n] {
		k := c.CountSource(c.Use(name))
		if k.Exists() && k.Type() != value.ZSet && k.Type() != value.Set {
			return spec.ErrWrongType
		}
		q.inputs[i] = input{k.Value, 1}
		c.Done(k)
	}
	args = args[1+n:]
	for len(args) > 0 {
		used, err := q.parseOption(args[0], args[1:])
		if err != nil {
			return err
		}
		args = args[1+used:]
	}
	if q.operator != difference {
		// Smallest first is the quickest order to intersect in. It also decides how sums round.
		slices.SortStableFunc(q.inputs, func(a, b input) int { return a.len() - b.len() })
	}
	return nil
}

// parseOption returns how many of the arguments after word it used.
func (q *combination) parseOption(word []byte, rest [][]byte) (used int, err error) {
	weighs := q.operator != difference && q.delivery != counted
	switch {
	case weighs && spec.Is(word, "WEIGHTS") && len(rest) >= len(q.inputs):
		for i := range q.inputs {
			var ok bool
			q.inputs[i].weight, ok = number.ParseFloat(rest[i])
			if !ok {
				return 0, spec.Error("ERR weight value is not a float")
			}
		}
		return len(q.inputs), nil
	case weighs && spec.Is(word, "AGGREGATE") && len(rest) > 0:
		q.aggregate, err = parseAggregate(rest[0])
		return 1, err
	case q.delivery == listed && spec.Is(word, "WITHSCORES"):
		q.withScores = true
		return 0, nil
	case q.delivery == counted && spec.Is(word, "LIMIT") && len(rest) > 0:
		q.limit, err = spec.IntBetween(rest[0], 0, math.MaxInt64, "ERR LIMIT can't be negative")
		return 1, err
	}
	return 0, spec.ErrSyntax
}

// answer runs write, outside the lock if the inputs are large.
func (q *combination) answer(c *engine.Call, write func(*resp.Writer)) {
	if !c.Long(q.work()) {
		write(c.Out)
		return
	}
	q.freeze()
	c.ReplyLazily(write)
}

func (q *combination) freeze() {
	for i := range q.inputs {
		q.inputs[i].Value = q.inputs[i].Clone()
	}
}

func (q *combination) fill(b *zset.Builder) {
	space := newCollector()
	defer space.release()
	for _, e := range q.result(space) {
		b.Add(e.Member, e.Score)
	}
}

func (op operator) reply(c *engine.Call) error {
	q := combination{operator: op, delivery: listed}
	if err := q.parse(c, c.Args[1:]); err != nil {
		return err
	}
	l := layoutFor(c, q.withScores)
	q.answer(c, func(w *resp.Writer) {
		space := newCollector()
		defer space.release()
		entries := q.result(space)
		l.begin(w, len(entries))
		for _, e := range entries {
			l.write(w, e.Member, e.Score)
		}
	})
	return nil
}

func (op operator) store(c *engine.Call) error {
	q := combination{operator: op, delivery: stored}
	if err := q.parse(c, c.Args[2:]); err != nil {
		return err
	}
	switch event := c.Command.FullName(); {
	case c.ShouldOffload(q.work()):
		q.freeze()
		offload(c, c.Args[3:3+len(q.inputs)], q.fill)
	case q.aggregate == sumOfWeights && c.Replicated():
		return StoreEffect(c, c.Use(c.Args[1]), event, q.fill)
	default:
		StoreResult(c, c.Use(c.Args[1]), event, q.fill)
	}
	return nil
}

func zintercard(c *engine.Call) error {
	q := combination{operator: intersection, delivery: counted}
	if err := q.parse(c, c.Args[1:]); err != nil {
		return err
	}
	q.answer(c, func(w *resp.Writer) {
		var n int64
		q.intersect(func([]byte, float64) bool {
			n++
			return n != q.limit
		})
		w.Int(n)
	})
	return nil
}
