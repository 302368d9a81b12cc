package elements

import (
	"math"
	"math/rand/v2"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
)

// Sample is a request for random elements.
type Sample struct {
	// Count asks for distinct elements or, if negative, for exactly -Count that may repeat.
	Count      int64
	WithValues bool
	// Scores says that the values are doubles.
	Scores bool
	// Bare asks for one element outside any array, or a null.
	Bare bool
}

// ParseSample reads the count of HRANDFIELD or SRANDMEMBER, if there is one.
func ParseSample(c *engine.Call) (Sample, error) {
	if len(c.Args) == 2 {
		return Sample{Count: -1, Bare: true}, nil
	}
	count, err := spec.IntBetween(c.Args[2], -math.MaxInt64, math.MaxInt64, "")
	return Sample{Count: count}, err
}

// ParseSampleWith is ParseSample for a command whose count may be followed by a word that asks for values.
func ParseSampleWith(c *engine.Call, word string) (Sample, error) {
	sample, err := ParseSample(c)
	sample.WithValues = len(c.Args) > 3
	switch {
	case err != nil || !sample.WithValues:
	case len(c.Args) > 4 || !spec.Is(c.Args[3], word):
		err = spec.ErrSyntax
	case max(sample.Count, -sample.Count) > math.MaxInt64/2:
		err = spec.Error("ERR value is out of range")
	}
	return sample, err
}

// size is the number of elements in a sample from so many.
func (s Sample) size(length int) int {
	if s.Count < 0 && length > 0 {
		return int(-s.Count)
	}
	return int(min(max(s.Count, 0), int64(length)))
}

// Reply replies with a sample of v.
func (s Sample) Reply(c *engine.Call, v *value.Value, view View) {
	from := view(v)
	if c.Long(Work(v, s.size(from.Len()), from.Len())) {
		s.ReplyLazily(c, v, view)
	} else {
		s.write(c.Out, from, c.Random())
	}
}

// ReplyLazily is Reply outside the lock. view may change the clone that it is given.
func (s Sample) ReplyLazily(c *engine.Call, v *value.Value, view View) {
	rng := rand.New(rand.NewPCG(c.Random().Uint64(), c.Random().Uint64()))
	ReplyLazily(c, v, func(w *resp.Writer, frozen *value.Value) { s.write(w, view(frozen), rng) })
}

func (s Sample) write(w *resp.Writer, from Collection, rng *rand.Rand) {
	n := s.size(from.Len())
	switch {
	case s.Bare && n == 0:
		w.Null()
	case s.Bare:
	case s.WithValues && !w.RESP3:
		w.Array(2 * n)
	default:
		w.Array(n)
	}
	p := pickers.Get().(*picker)
	p.Sample, p.w, p.rng, p.wanted, p.left = s, w, rng, n, from.Len()
	p.pickFrom(from)
	*p = picker{visit: p.visit}
	pickers.Put(p)
}
