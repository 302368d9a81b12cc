package zsets

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/zset"
)

var rangeCommands = []engine.Command{
	{Name: "ZRANGE", Arity: -4, Group: spec.SortedSetGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readsKey, Run: rangeQuery{modern: true}.reply,
		Since: "1.2.0", Syntax: "key start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count] [WITHSCORES]",
		Summary: "Lists the members between two ranks, scores or names."},
	{Name: "ZRANGESTORE", Arity: -5, Group: spec.SortedSetGroup, Flags: spec.Write | spec.Grows,
		Keys: spec.KeyAt(1, spec.OW|spec.Update).And(spec.KeyAt(2, spec.RO|spec.Access)), Run: zrangestore,
		Since: "6.2.0", Syntax: "dst src min max [BYSCORE | BYLEX] [REV] [LIMIT offset count]",
		Summary: "Replaces a key with what ZRANGE would list."},
	{Name: "ZREVRANGE", Arity: -4, Group: spec.SortedSetGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readsKey, Run: rangeQuery{reverse: true}.reply,
		Since: "1.2.0", Syntax: "key start stop [WITHSCORES]", Summary: "The older spelling of ZRANGE with REV."},
	{Name: "ZRANGEBYSCORE", Arity: -4, Group: spec.SortedSetGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readsKey, Run: rangeQuery{measure: byScore}.reply,
		Since: "1.0.5", Syntax: "key min max [WITHSCORES] [LIMIT offset count]", Summary: "The older spelling of ZRANGE with BYSCORE."},
	{Name: "ZREVRANGEBYSCORE", Arity: -4, Group: spec.SortedSetGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readsKey,
		Run:   rangeQuery{measure: byScore, reverse: true}.reply,
		Since: "2.2.0", Syntax: "key max min [WITHSCORES] [LIMIT offset count]", Summary: "The older spelling of ZRANGE with BYSCORE and REV."},
	{Name: "ZRANGEBYLEX", Arity: -4, Group: spec.SortedSetGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readsKey, Run: rangeQuery{measure: byLex}.reply,
		Since: "2.8.9", Syntax: "key min max [LIMIT offset count]", Summary: "The older spelling of ZRANGE with BYLEX."},
	{Name: "ZREVRANGEBYLEX", Arity: -4, Group: spec.SortedSetGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readsKey,
		Run:   rangeQuery{measure: byLex, reverse: true}.reply,
		Since: "2.8.9", Syntax: "key max min [LIMIT offset count]", Summary: "The older spelling of ZRANGE with BYLEX and REV."},
	{Name: "ZCOUNT", Arity: 4, Group: spec.SortedSetGroup, Flags: spec.ReadOnly | spec.Fast, Keys: readsKey, Run: count(byScore),
		Since: "2.0.0", Syntax: "key min max", Summary: "Counts the members between two scores."},
	{Name: "ZLEXCOUNT", Arity: 4, Group: spec.SortedSetGroup, Flags: spec.ReadOnly | spec.Fast, Keys: readsKey, Run: count(byLex),
		Since: "2.8.9", Syntax: "key min max", Summary: "Counts the members between two names, where all scores are equal."},
}

// rangeQuery is ZRANGE's options. The older commands fix some of them.
type rangeQuery struct {
	measure
	reverse       bool
	modern        bool // takes REV, BYSCORE and BYLEX
	stores        bool
	withScores    bool
	offset, count int64
}

func (q *rangeQuery) parseOptions(args [][]byte) (err error) {
	for q.count = -1; len(args) > 0; args = args[1:] {
		switch word := args[0]; {
		case spec.Is(word, "WITHSCORES") && !q.stores:
			q.withScores = true
		case spec.Is(word, "LIMIT") && len(args) > 2:
			if q.offset, err = spec.Int(args[1]); err != nil {
				return err
			}
			if q.count, err = spec.Int(args[2]); err != nil {
				return err
			}
			args = args[2:]
		case spec.Is(word, "REV") && q.modern && !q.reverse:
			q.reverse = true
		case spec.Is(word, "BYSCORE") && q.modern && q.measure == byRank:
			q.measure = byScore
		case spec.Is(word, "BYLEX") && q.modern && q.measure == byRank:
			q.measure = byLex
		default:
			return spec.ErrSyntax
		}
	}
	if q.count != -1 && q.measure == byRank {
		return spec.Error("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX")
	}
	if q.withScores && q.measure == byLex {
		return spec.Error("ERR syntax error, WITHSCORES not supported in combination with BYLEX")
	}
	return nil
}

// find takes a key, two ends and options.
func (q *rangeQuery) find(c *engine.Call, args [][]byte) (*zset.ZSet, span, error) {
	if err := q.parseOptions(args[3:]); err != nil {
		return nil, span{}, err
	}
	low, high := args[1], args[2]
	if q.measure == byRank {
		q.offset = 0
	} else if q.reverse {
		low, high = high, low
	}
	in, err := q.parse(low, high)
	if err != nil {
		return nil, span{}, err
	}
	z, err := FindSource(c, args[0])
	if err != nil {
		return nil, span{}, err
	}
	return z, in.locate(z, q.reverse).limit(q.offset, q.count), nil
}

func (q rangeQuery) reply(c *engine.Call) error {
	z, s, err := q.find(c, c.Args[1:])
	if err == nil {
		s.reply(c, z, layoutFor(c, q.withScores))
	}
	return err
}

func zrangestore(c *engine.Call) error {
	q := rangeQuery{modern: true, stores: true}
	z, s, err := q.find(c, c.Args[2:])
	if err != nil {
		return err
	}
	if c.ShouldOffload(s.len()) {
		frozen := freeze(z)
		offload(c, c.Args[2:3], func(b *zset.Builder) { b.AddRanks(frozen, s.from, s.to) })
	} else {
		StoreResult(c, c.Use(c.Args[1]), "zrangestore", func(b *zset.Builder) { b.AddRanks(z, s.from, s.to) })
	}
	return nil
}

func count(m measure) func(*engine.Call) error {
	return func(c *engine.Call) error {
		_, s, err := findSpan(c, m)
		if err == nil {
			c.Out.Count(s.len())
		}
		return err
	}
}
