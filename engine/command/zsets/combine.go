package zsets

import (
	"math"

	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/set"
	"github.com/cairn/cairn/engine/value/zset"
)

// input is a sorted set, or a set whose members all score 1.
type input struct {
	value.Value
	weight float64
}

func (in *input) isSet() bool { return in.Kind.Type() == value.Set }

func (in *input) len() int {
	if in.isSet() {
		return set.Of(&in.Value).Len()
	}
	return zset.Of(&in.Value).Len()
}

// all visits every member. Each lasts until the next.
func (in *input) all(visit func(member []byte, score float64) bool) {
	if !in.isSet() {
		zset.Of(&in.Value).All(visit)
		return
	}
	var room pack.Buffer
	set.Of(&in.Value).All(func(e pack.Element) bool { return visit(e.Text(&room), 1) })
}

func (in *input) score(member []byte, room *pack.Buffer) (score float64, found bool) {
	if in.isSet() {
		return 1, set.Of(&in.Value).Has(room.Encode(member))
	}
	p := zset.Of(&in.Value).Find(member)
	return p.Score, p.Found
}

// aggregate is how a member's scores in several inputs become one.
type aggregate uint8

const (
	sum aggregate = iota
	lowest
	highest
	sumOfWeights
)

func parseAggregate(arg []byte) (aggregate, error) {
	for a, word := range [...]string{sum: "SUM", lowest: "MIN", highest: "MAX", sumOfWeights: "COUNT"} {
		if spec.Is(arg, word) {
			return aggregate(a), nil
		}
	}
	return 0, spec.ErrSyntax
}

// weigh is NaN for zero times infinity.
func (a aggregate) weigh(score float64, in *input) float64 {
	if a == sumOfWeights {
		return in.weight
	}
	// The conversion forbids a fused multiply-add, which would round differently on arm64.
	return float64(score * in.weight)
}

func (a aggregate) fold(total, next float64) float64 {
	switch {
	case a == sum || a == sumOfWeights:
		return zeroIfNaN(total + next)
	case a == lowest && next < total, a == highest && next > total:
		return next
	}
	return total
}

func zeroIfNaN(f float64) float64 {
	if math.IsNaN(f) {
		return 0
	}
	return f
}

// work is the number of members to read or look up.
func (q *combination) work() int {
	if q.operator == union {
		return totalLen(q.inputs)
	}
	return min(q.inputs[0].len()*len(q.inputs), totalLen(q.inputs))
}

func totalLen(inputs []input) (total int) {
	for i := range inputs {
		total += inputs[i].len()
	}
	return total
}

// result returns the entries in order. They live in c.
func (q *combination) result(c *collector) []zset.Entry {
	switch q.operator {
	case union:
		c.unite(q.inputs, q.aggregate)
	case intersection:
		q.intersect(c.add)
	case difference:
		q.subtract(c.add)
	}
	c.entries = c.sorter.Sort(c.entries)
	return c.entries
}

func (q *combination) intersect(visit func(member []byte, score float64) bool) {
	var room pack.Buffer
	q.inputs[0].all(func(member []byte, score float64) bool {
		total := zeroIfNaN(q.weigh(score, &q.inputs[0]))
		for i := 1; i < len(q.inputs); i++ {
			score, found := q.inputs[i].score(member, &room)
			if !found {
				return true
			}
			total = q.fold(total, q.weigh(score, &q.inputs[i]))
		}
		return visit(member, total)
	})
}

func (q *combination) subtract(visit func(member []byte, score float64) bool) {
	first := &q.inputs[0]
	others := q.inputs[1:]
	var united collector
	// Looking for each member in each of many small inputs would take quadratic time.
	if first.len()*len(others) > 2*totalLen(q.inputs) {
		united.unite(others, sum)
		others = nil
	}
	var room pack.Buffer
	first.all(func(member []byte, score float64) bool {
		found := united.slots != nil && *united.slotOf(member) != 0
		for i := 0; i < len(others) && !found; i++ {
			_, found = others[i].score(member, &room)
		}
		return found || visit(member, score)
	})
}
