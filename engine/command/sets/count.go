package sets

import (
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/set"
)

const countFlags = spec.ReadOnly | spec.Quick

var countedKeys = spec.KeysCountedAt(1, spec.RO|spec.Access)

var countCommands = []engine.Command{
	{Name: "SINTERCARD", Arity: -3, Group: spec.SetGroup, Flags: countFlags, Keys: countedKeys, Run: inAll.count,
		Since: "7.0.0", Syntax: "numkeys key [key ...] [LIMIT limit]", Summary: "Counts the members that are in all of the sets, up to a limit."},
	{Name: "SUNIONCARD", Arity: -3, Group: spec.SetGroup, Flags: countFlags, Keys: countedKeys, Run: inAny.count,
		Since: "8.10.0", Syntax: "numkeys key [key ...] [APPROX] [LIMIT limit]",
		Summary: "Counts the members that are in any of the sets, up to a limit; or estimates that as PFCOUNT would."},
	{Name: "SDIFFCARD", Arity: -3, Group: spec.SetGroup, Flags: countFlags, Keys: countedKeys, Run: onlyInFirst.count,
		Since: "8.10.0", Syntax: "numkeys key [key ...] [LIMIT limit]", Summary: "Counts the members of the first set that are in none of the others, up to a limit."},
}

// counting is what one of the commands that count is asked for.
type counting struct {
	which     listing
	limit     int
	estimates bool
}

func (which listing) count(c *engine.Call) error {
	keys, err := spec.IntBetween(c.Args[1], 1, math.MaxInt64, "ERR numkeys should be greater than 0")
	if err != nil {
		return err
	}
	if keys > int64(len(c.Args)-2) {
		return spec.Error("ERR Number of keys can't be greater than number of args")
	}
	asked, err := which.parseCounting(c.Args[2+keys:])
	if err != nil {
		return err
	}
	return withOperands(c, c.Args[2:2+keys], func(o operands) {
		work := o.work
		if which == inAll {
			work = o.leastWork
		}
		if c.Long(work) {
			o.computeLazily(c, asked.write)
		} else {
			asked.write(c.Out, o.Algebra)
		}
	})
}

// parseCounting reads the options, which may come any number of times. A limit of zero is none.
func (which listing) parseCounting(args [][]byte) (asked counting, err error) {
	asked.which = which
	var limit int64
	for len(args) > 0 && err == nil {
		switch {
		case which == inAny && spec.Is(args[0], "APPROX"):
			asked.estimates = true
			args = args[1:]
		case len(args) >= 2 && spec.Is(args[0], "LIMIT"):
			limit, err = spec.IntBetween(args[1], 0, math.MaxInt64, "ERR LIMIT can't be negative")
			args = args[2:]
		default:
			err = spec.ErrSyntax
		}
	}
	asked.limit = int(limit)
	if limit == 0 {
		asked.limit = math.MaxInt
	}
	return asked, err
}

func (asked counting) write(w *resp.Writer, a *set.Algebra) {
	switch {
	case asked.estimates:
		w.Count(a.EstimateAny(asked.limit))
	case asked.which == inAny:
		w.Count(a.CountAny(asked.limit))
	case asked.which == inAll:
		w.Count(a.CountCommon(asked.limit))
	default:
		w.Count(a.CountOnlyInFirst(asked.limit))
	}
}
