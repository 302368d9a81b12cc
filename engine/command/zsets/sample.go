package zsets

import (
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/elements"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/zset"
)

var samplingCommands = []engine.Command{
	{Name: "ZRANDMEMBER", Arity: -2, Group: spec.SortedSetGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readsKey, Run: zrandmember,
		Since: "6.2.0", Syntax: "key [count [WITHSCORES]]", Tips: []string{"nondeterministic_output"},
		Summary: "Gives random members: distinct ones, unless count is negative."},
	{Name: "ZSCAN", Arity: -3, Group: spec.SortedSetGroup, Flags: spec.ReadOnly | spec.Quick, Keys: readsKey, Run: zscan,
		Since: "2.8.0", Syntax: "key cursor [MATCH pattern] [COUNT count]", Tips: []string{"nondeterministic_output"},
		Summary: "Goes through the members and their scores, a few at a time."},
}

func zscan(c *engine.Call) error { return elements.Scan(c, value.ZSet, view) }

func zrandmember(c *engine.Call) error {
	sample, err := elements.ParseSampleWith(c, "WITHSCORES")
	if err != nil {
		return err
	}
	k, _, err := Find(c, c.Args[1])
	if err == nil {
		sample.Scores = true
		sample.Reply(c, &k.Value, view)
	}
	return err
}

// collection shows a sorted set as pairs of a member and its score's text.
type collection struct {
	*zset.ZSet
	member, score pack.Buffer
}

func view(v *value.Value) elements.Collection { return &collection{ZSet: zset.Of(v)} }

func (c *collection) pair(member []byte, score float64, format func([]byte, float64) []byte) (key, val pack.Element) {
	// The text goes behind the room for its one-byte tag.
	return c.member.Encode(member), pack.AppendOpaque(c.score[:0], format(c.score[1:1], score))
}

// All descends, as Redis does when a sample is the whole set.
func (c *collection) All(yield func(key, val pack.Element) bool) {
	c.Backward(func(member []byte, score float64) bool { return yield(c.pair(member, score, number.AppendFloat)) })
}

func (c *collection) Random(rng *rand.Rand, room *pack.Buffer) (key, val pack.Element) {
	e := c.At(rng.IntN(c.Len()), room)
	return c.pair(e.Member, e.Score, number.AppendFloat)
}

func (c *collection) Scan(cursor uint64, count int, visit func(key, val pack.Element)) uint64 {
	format := number.AppendFloat
	if c.Kind == value.ZSetSkiplist {
		format = appendAllDigits
	}
	return c.ZSet.Scan(cursor, count, func(member []byte, score float64) { visit(c.pair(member, score, format)) })
}

// appendAllDigits is C's %.17g, which Redis's ZSCAN uses for a skiplist.
func appendAllDigits(dst []byte, score float64) []byte {
	const digits = 17
	if math.IsInf(score, 0) || score == math.Trunc(score) && math.Abs(score) < 1e17 {
		return number.AppendFloat(dst, score)
	}
	return strconv.AppendFloat(dst, score, 'g', digits, 64)
}
