package lists

import (
	"cmp"
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/list"
	"github.com/cairn/cairn/engine/value/pack"
)

var searchCommands = []engine.Command{
	{Name: "LPOS", Arity: -3, Group: spec.ListGroup, Flags: spec.ReadOnly, Keys: readKey, Run: lpos,
		Since: "6.0.6", Syntax: "key element [RANK rank] [COUNT matches] [MAXLEN length]", Summary: "Finds the indexes at which a list holds an element."},
}

const (
	// nearby is how many elements LPOS compares under the lock.
	nearby = 16 * engine.LongReply

	errZeroRank spec.Error = "ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... " +
		"or use negative to start from the end of the list"
)

// search is a request of LPOS.
type search struct {
	from    list.End
	rank    int
	wanted  int
	reach   int
	asArray bool
}

func parseSearch(args [][]byte) (s search, err error) {
	s = search{rank: 1, wanted: 1, reach: math.MaxInt}
	for ; len(args) > 0 && err == nil; args = args[2:] {
		switch {
		case len(args) < 2:
			return s, spec.ErrSyntax
		case spec.Is(args[0], "RANK"):
			if s.rank, s.from, err = parseDirected(args[1]); err == nil && s.rank == 0 {
				err = errZeroRank
			}
		case spec.Is(args[0], "COUNT"):
			s.wanted, err = parseLimit(args[1], "ERR COUNT can't be negative")
			s.asArray = true
		case spec.Is(args[0], "MAXLEN"):
			s.reach, err = parseLimit(args[1], "ERR MAXLEN can't be negative")
		default:
			err = spec.ErrSyntax
		}
	}
	return s, err
}

// parseLimit reads a number of which zero means no limit.
func parseLimit(arg []byte, fault spec.Error) (int, error) {
	limit, err := spec.IntBetween(arg, 0, math.MaxInt64, fault)
	return cmp.Or(int(limit), math.MaxInt), err
}

func lpos(c *engine.Call) error {
	s, err := parseSearch(c.Args[3:])
	if err != nil {
		return err
	}
	k, err := c.UseAs(c.Args[1], value.List)
	if err != nil {
		return err
	}
	var scratch pack.Buffer
	l := list.Of(&k.Value)
	found := s.appendIndexes(make([]int, 0, 16), l, scratch.Encode(c.Args[2]), nearby)
	if len(found) == s.wanted || min(s.reach, l.Len()) <= nearby {
		s.write(c.Out, found)
		return nil
	}
	frozen := k.Value.Clone()
	target := pack.Append(nil, c.Args[2])
	c.ReplyLazily(func(w *resp.Writer) { s.write(w, s.appendIndexes(nil, list.Of(&frozen), target, s.reach)) })
	return nil
}

func (s search) appendIndexes(found []int, l *list.List, target pack.Element, reach int) []int {
	l.Search(target, s.from, min(s.reach, reach), func(index int) bool {
		s.rank--
		if s.rank <= 0 {
			found = append(found, index)
		}
		return len(found) < s.wanted
	})
	return found
}

func (s search) write(w *resp.Writer, found []int) {
	if s.asArray {
		w.Array(len(found))
	} else if len(found) == 0 {
		w.Null()
	}
	for _, index := range found {
		w.Count(index)
	}
}
