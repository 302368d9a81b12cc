package set

import (
	"github.com/cairn/cairn/engine/value/pack"
)

const (
	// minIndexedLookups is how many scans of a list cost about as much as indexing it.
	minIndexedLookups = 8
	// maxStepsPerLookup is how many steps through an intset cost about as much as a search.
	maxStepsPerLookup = 8
)

type probeMethod uint8

const (
	byLookup probeMethod = iota
	byIndex
	byStepping
)

// probe answers whether a set has each member of another, in the order of its All.
type probe struct {
	set         *Set
	method      probeMethod
	index       pack.Index
	ints        Ints
	rank, count int // how far stepping has come, and can go
}

func (p *probe) prepare(s, source *Set) {
	p.set, p.method = s, byLookup
	switch {
	case s.IsIntset():
		if source.IsIntset() && s.Len() <= maxStepsPerLookup*source.Len() {
			p.method, p.ints, p.rank, p.count = byStepping, s.Ints(), 0, s.Len()
		}
	case s.Table() == nil && source.Len() >= minIndexedLookups:
		p.method = byIndex
		s.entries().Index(&p.index)
	}
}

func (p *probe) release() {
	p.set, p.ints = nil, Ints{}
	p.index.Build(nil, 0, 1)
}

func (p *probe) has(member pack.Element) bool {
	switch p.method {
	case byIndex:
		return p.index.Has(member)
	case byStepping:
		n, _ := member.Int()
		for ; p.rank < p.count; p.rank++ {
			if here := p.ints.At(p.rank); here >= n {
				return here == n
			}
		}
		return false
	default:
		return p.set.Has(member)
	}
}
