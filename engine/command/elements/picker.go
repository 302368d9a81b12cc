package elements

import (
	"math/rand/v2"
	"sync"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/value/dict"
	"github.com/cairn/cairn/engine/value/pack"
)

// stepsPerPick is how many steps of a walk cost about as much as one random pick.
const stepsPerPick = 32

// picker writes the elements of one sample. It is pooled, because all that passes through a Collection escapes.
type picker struct {
	Sample
	w      *resp.Writer
	rng    *rand.Rand
	wanted int
	room   pack.Buffer
	seen   keySet

	// A walk has left elements to come, and passes skip of them before it takes one.
	left, skip int
	visit      func(key, val pack.Element) bool
}

var pickers = sync.Pool{New: func() any {
	p := new(picker)
	p.visit = p.step
	return p
}}

// pickFrom gives each possible sample an equal chance.
func (p *picker) pickFrom(from Collection) {
	if p.Count > 0 && p.wanted > 0 && p.wanted*stepsPerPick >= p.left {
		p.drawSkip()
		from.All(p.visit)
		return
	}
	for p.wanted > 0 {
		if key, val := from.Random(p.rng, &p.room); p.Count < 0 || p.seen.add(key) {
			p.take(key, val)
		}
	}
}

// drawSkip is Vitter's method A: it multiplies the chances of passing each next element until they fall below a draw.
func (p *picker) drawSkip() {
	chance := 1.0
	draw := p.rng.Float64()
	for p.skip = 0; ; p.skip++ {
		chance *= float64(p.left-p.skip-p.wanted) / float64(p.left-p.skip)
		if chance <= draw {
			return
		}
	}
}

func (p *picker) step(key, val pack.Element) bool {
	p.left--
	if p.skip > 0 {
		p.skip--
		return true
	}
	p.take(key, val)
	if p.wanted > 0 {
		p.drawSkip()
	}
	return p.wanted > 0
}

func (p *picker) take(key, val pack.Element) {
	p.wanted--
	if p.WithValues && p.w.RESP3 {
		p.w.Array(2)
	}
	Write(p.w, key)
	if p.WithValues && p.Scores {
		p.w.Numeral(',', val.Text(&p.room))
	} else if p.WithValues {
		Write(p.w, val)
	}
}

// keySet holds the keys that fit in a short run, and the rest in a table.
type keySet struct {
	run   [192]byte
	used  int
	table *dict.Dict
}

// add reports whether the key is new.
func (s *keySet) add(key pack.Element) bool {
	switch {
	case pack.Find(s.run[:s.used], key, 1) >= 0:
		return false
	case len(key) <= len(s.run)-s.used:
		s.used += copy(s.run[s.used:], key)
		return true
	case s.table == nil:
		s.table = dict.New(dict.Keys, nil)
	}
	return s.table.Put(key, nil)
}
