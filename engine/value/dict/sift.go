package dict

import (
	"sync"

	"github.com/cairn/cairn/engine/value/pack"
)

// Sift visits the keys of d that other has, or else those that it lacks. It
// hashes a batch of keys before it looks any up, so that their waits overlap.
func (d *Dict) Sift(other *Dict, wantShared bool, yield func(key pack.Element) bool) {
	s, _ := sieves.Get().(*sieve)
	defer s.release()
	s.keys = d.prefix.restorer(&s.restored)
	s.samePrefix = d.prefix == other.prefix
	s.table = other
	s.wantShared = wantShared
	// A stub may be screened out: a table without spills has no key that long.
	screened := wantShared && s.samePrefix && d.shape == Keys && other.canScreen(d.count)
	if screened {
		s.screen.build(other)
	}
	for index := range d.pages.Len {
		data := d.pages.At(index).data
		for at := 0; at < len(data); {
			if screened {
				at = s.screen.skip(data, at)
				if at == len(data) {
					break
				}
			}
			var key pack.Element
			key, _, at = d.read(data, at)
			s.add(key)
			if s.warmer.count == WarmBatch && !s.flush(yield) {
				return
			}
		}
	}
	s.flush(yield)
}

// sieve is a batch of keys, as one table stores them, to be looked up in another.
type sieve struct {
	keys               restorer
	samePrefix         bool
	table              *Dict
	wantShared         bool
	batch              [WarmBatch]pack.Element
	screen             screen
	warmer             Warmer
	restored, stripped pack.Buffer
}

var sieves = sync.Pool{New: func() any { return new(sieve) }}

func (s *sieve) release() {
	*s = sieve{screen: s.screen}
	sieves.Put(s)
}

// translate returns a key as the other table stores it.
func (s *sieve) translate(key pack.Element) pack.Element {
	if s.samePrefix {
		return key
	}
	return s.table.prefix.strip(s.keys.restore(key), &s.stripped)
}

func (s *sieve) add(key pack.Element) {
	s.batch[s.warmer.count] = key
	s.warmer.add(s.table.position(s.translate(key)))
}

func (s *sieve) flush(yield func(key pack.Element) bool) bool {
	positions := s.warmer.positions[:s.warmer.count]
	if s.table.WorthWarming() {
		s.warmer.Load(s.table)
	}
	s.warmer.count = 0
	for i, position := range positions {
		key := s.batch[i]
		if at, _ := s.table.findAt(position, s.translate(key)); at.found() == s.wantShared && !yield(s.keys.restore(key)) {
			return false
		}
	}
	return true
}
