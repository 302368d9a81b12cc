package zsets

import (
	"math"
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/zset"
)

var memberCommands = []engine.Command{
	{Name: "ZADD", Arity: -4, Group: spec.SortedSetGroup, Flags: spec.Write | spec.Grows | spec.Fast,
		Keys: spec.KeyAt(1, spec.RW|spec.Update), Run: zadd, Warm: warm(zset.ToScore),
		Since: "1.2.0", Syntax: "key [NX | XX] [GT | LT] [CH] [INCR] score member [score member ...]",
		Summary: "Gives members their scores, adding those that are new."},
	{Name: "ZINCRBY", Arity: 4, Group: spec.SortedSetGroup, Flags: spec.Write | spec.Grows | spec.Fast,
		Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Update), Run: zincrby, Warm: warm(zset.ToChange),
		Since: "1.2.0", Syntax: "key increment member", Summary: "Adds to a member's score, which starts from zero."},
	{Name: "ZCARD", Arity: 2, Group: spec.SortedSetGroup, Flags: spec.ReadOnly | spec.Fast,
		Keys: spec.KeyAt(1, spec.RO), Run: zcard,
		Since: "1.2.0", Syntax: "key", Summary: "Counts the members."},
	{Name: "ZSCORE", Arity: 3, Group: spec.SortedSetGroup, Flags: spec.ReadOnly | spec.Fast | spec.Lookup,
		Keys: readsKey, Run: zscore, Warm: warm(zset.ToRead),
		Since: "1.2.0", Syntax: "key member", Summary: "Gives a member's score."},
	{Name: "ZMSCORE", Arity: -3, Group: spec.SortedSetGroup, Flags: spec.ReadOnly | spec.Fast | spec.Lookup,
		Keys: readsKey, Run: zmscore, Warm: warm(zset.ToRead),
		Since: "6.2.0", Syntax: "key member [member ...]", Summary: "Gives the score of each member named."},
	{Name: "ZRANK", Arity: -3, Group: spec.SortedSetGroup, Flags: spec.ReadOnly | spec.Fast | spec.Lookup,
		Keys: readsKey, Run: zrank(false), Warm: warm(zset.ToRead),
		Since: "2.0.0", Syntax: "key member [WITHSCORE]", Summary: "Gives a member's place, counted from the lowest score."},
	{Name: "ZREVRANK", Arity: -3, Group: spec.SortedSetGroup, Flags: spec.ReadOnly | spec.Fast | spec.Lookup,
		Keys: readsKey, Run: zrank(true), Warm: warm(zset.ToRead),
		Since: "2.0.0", Syntax: "key member [WITHSCORE]", Summary: "Gives a member's place, counted from the highest score."},
}

// AddOptions are ZADD's flags.
type AddOptions struct{ NX, XX, GT, LT, CH, Incr bool }

// take sets the flag that arg names, if it names one.
func (o *AddOptions) take(arg []byte) bool {
	switch {
	case spec.Is(arg, "NX"):
		o.NX = true
	case spec.Is(arg, "XX"):
		o.XX = true
	case spec.Is(arg, "GT"):
		o.GT = true
	case spec.Is(arg, "LT"):
		o.LT = true
	case spec.Is(arg, "CH"):
		o.CH = true
	case spec.Is(arg, "INCR"):
		o.Incr = true
	default:
		return false
	}
	return true
}

func zadd(c *engine.Call) error    { return parseAndAdd(c, AddOptions{}) }
func zincrby(c *engine.Call) error { return parseAndAdd(c, AddOptions{Incr: true}) }

func parseAndAdd(c *engine.Call, o AddOptions) error {
	pairs := c.Args[2:]
	for len(pairs) > 0 && o.take(pairs[0]) {
		pairs = pairs[1:]
	}
	switch {
	case len(pairs) == 0 || len(pairs)%2 != 0:
		return spec.ErrSyntax
	case o.NX && o.XX:
		return spec.Error("ERR XX and NX options at the same time are not compatible")
	case o.GT && o.LT || o.NX && (o.GT || o.LT):
		return spec.Error("ERR GT, LT, and/or NX options at the same time are not compatible")
	case o.Incr && len(pairs) > 2:
		return spec.Error("ERR INCR option supports a single increment-element pair")
	}
	var few [4]zset.Entry
	entries := few[:0]
	for ; len(pairs) > 0; pairs = pairs[2:] {
		score, err := spec.Float(pairs[0])
		if err != nil {
			return err
		}
		entries = append(entries, zset.Entry{Score: score, Member: pairs[1]})
	}
	return Add(c, entries, o)
}

// Add is ZADD, reply included, on the key in the first argument.
func Add(c *engine.Call, entries []zset.Entry, o AddOptions) error {
	k, z, err := Find(c, c.Args[1])
	if err != nil {
		return err
	}
	added := 0
	changed := 0
	admitted := false
	var unsigned [][]byte
	for i := range entries {
		e := &entries[i]
		p := z.Find(e.Member)
		if o.Incr && p.Found && !o.NX {
			e.Score += p.Score
			if math.IsNaN(e.Score) {
				return spec.Error("ERR resulting score is not a number (NaN)")
			}
		}
		admitted = o.admits(p, e.Score)
		if !admitted || p.Found && p.Score == e.Score {
			continue
		}
		changed++
		if changed == 1 {
			zset.Of(c.Edit(k)).Expect(len(entries), c.Limits())
		}
		if c.Source == spec.FromOwnLog {
			z.KeepSign(e.Score)
		}
		z.Put(p, *e, c.Limits())
		if !p.Found {
			added++
		}
		if z.Unsigns(e.Score) {
			unsigned = append(unsigned, e.Member)
		}
	}
	if changed > 0 {
		// A later pair may have given the member another score.
		logUnsigned(c, k, slices.DeleteFunc(unsigned, func(member []byte) bool { return math.Float64bits(z.Find(member).Score) != 0 }))
		c.Store(k, o.event())
		c.CountChanges(changed - 1)
	}
	switch {
	case o.Incr:
		writeScore(c.Out, zset.Place{Found: admitted, Score: entries[0].Score})
	case o.CH:
		c.Out.Count(changed)
	default:
		c.Out.Count(added)
	}
	return nil
}

func (o AddOptions) admits(p zset.Place, score float64) bool {
	if !p.Found {
		return !o.XX
	}
	return !o.NX && (!o.GT || score > p.Score) && (!o.LT || score < p.Score)
}

func (o AddOptions) event() string {
	if o.Incr {
		return "zincr"
	}
	return "zadd"
}

func writeScore(w *resp.Writer, p zset.Place) {
	if p.Found {
		w.Double(p.Score)
	} else {
		w.Null()
	}
}

func zcard(c *engine.Call) error {
	_, z, err := Find(c, c.Args[1])
	if err == nil {
		c.Out.Count(z.Len())
	}
	return err
}

func zscore(c *engine.Call) error {
	_, z, err := Find(c, c.Args[1])
	if err == nil {
		writeScore(c.Out, z.Find(c.Args[2]))
	}
	return err
}

func zmscore(c *engine.Call) error {
	_, z, err := Find(c, c.Args[1])
	if err != nil {
		return err
	}
	c.Out.Array(len(c.Args) - 2)
	for _, member := range c.Args[2:] {
		writeScore(c.Out, z.Find(member))
	}
	return nil
}

//go:noinline
func zrank(reverse bool) func(*engine.Call) error {
	return func(c *engine.Call) error {
		withScore := len(c.Args) == 4
		if len(c.Args) > 4 {
			return c.ArityError()
		}
		if withScore && !spec.Is(c.Args[3], "WITHSCORE") {
			return spec.ErrSyntax
		}
		_, z, err := Find(c, c.Args[1])
		if err != nil {
			return err
		}
		switch p := z.Find(c.Args[2]); {
		case !p.Found && withScore:
			c.Out.NullArray()
		case !p.Found:
			c.Out.Null()
		case withScore:
			c.Out.Array(2)
			c.Out.Count(rankFrom(z, p, reverse))
			c.Out.Double(p.Score)
		default:
			c.Out.Count(rankFrom(z, p, reverse))
		}
		return nil
	}
}

func rankFrom(z *zset.ZSet, p zset.Place, highest bool) int {
	if highest {
		return z.Len() - 1 - z.Rank(p)
	}
	return z.Rank(p)
}
