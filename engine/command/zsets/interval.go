package zsets

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/zset"
)

// measure is what the ends of an interval are given in.
type measure uint8

const (
	byRank measure = iota
	byScore
	byLex
)

// interval is a range as a command gives it.
type interval struct {
	measure
	low, high end
}

// end is one end of an interval. Only the fields of its measure are set.
type end struct {
	rank   int64
	score  float64
	member []byte
	// sign is '-' or '+' for the ends below and above all members.
	sign byte
	open bool
}

func (m measure) parse(low, high []byte) (in interval, err error) {
	in.measure = m
	if err = in.low.parse(m, low); err == nil {
		err = in.high.parse(m, high)
	}
	return in, err
}

func (e *end) parse(m measure, arg []byte) (err error) {
	e.open = len(arg) > 0 && arg[0] == '('
	switch {
	case m == byRank:
		e.rank, err = spec.Int(arg)
	case m == byScore:
		if e.open {
			arg = arg[1:]
		}
		var ok bool
		e.score, ok = number.ParseBound(arg)
		if !ok {
			err = spec.Error("ERR min or max is not a float")
		}
	case e.open || len(arg) > 0 && arg[0] == '[':
		e.member = arg[1:]
	case string(arg) == "-" || string(arg) == "+":
		e.sign = arg[0]
	default:
		err = spec.Error("ERR min or max not valid string range item")
	}
	return err
}

// locate finds the interval in z. In reverse, ranks count from the highest score.
func (in *interval) locate(z *zset.ZSet, reverse bool) span {
	if in.measure == byRank {
		from, to := spec.Span(in.low.rank, in.high.rank, z.Len())
		return span{0, z.Len(), reverse}.limit(int64(from), int64(to-from))
	}
	from := in.low.countBelow(z, in.measure, in.low.open)
	return span{from, max(from, in.high.countBelow(z, in.measure, !in.high.open)), reverse}
}

func (e *end) countBelow(z *zset.ZSet, m measure, orEqual bool) int {
	switch {
	case m == byScore:
		return z.CountByScore(e.score, orEqual)
	case e.sign == '-':
		return 0
	case e.sign == '+':
		return z.Len()
	}
	return z.CountByMember(e.member, orEqual)
}

// findSpan serves the commands whose arguments are a key and two ends.
func findSpan(c *engine.Call, m measure) (*engine.Key, span, error) {
	in, err := m.parse(c.Args[2], c.Args[3])
	if err != nil {
		return nil, span{}, err
	}
	k, z, err := Find(c, c.Args[1])
	if err != nil {
		return nil, span{}, err
	}
	return k, in.locate(z, false), nil
}
