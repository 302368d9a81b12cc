package glob

import (
	"slices"
	"strings"
)

// Affixes holds values under a head and a tail, and finds those whose head starts a name and whose
// tail ends it. That takes one lookup for each pair of lengths in use, however many values there are.
type Affixes[T any] struct {
	values map[affix]*T
	// shapes has the pairs of lengths, and shapeAt the index of each.
	shapes  []shapeCount
	shapeAt map[shape]int
}

type affix struct{ head, tail string }

type shape struct{ head, tail int }

type shapeCount struct {
	shape
	values int
}

// Len is the number of values.
func (a *Affixes[T]) Len() int { return len(a.values) }

// Get returns the value under a head and a tail, or nil.
func (a *Affixes[T]) Get(head, tail string) *T { return a.values[affix{head, tail}] }

// Ensure is Get that adds a zero value if there is none.
func (a *Affixes[T]) Ensure(head, tail string) *T {
	if v := a.Get(head, tail); v != nil {
		return v
	}
	if a.values == nil {
		a.values = map[affix]*T{}
		a.shapeAt = map[shape]int{}
	}
	s := shape{len(head), len(tail)}
	at, known := a.shapeAt[s]
	if !known {
		at = len(a.shapes)
		a.shapeAt[s] = at
		a.shapes = append(a.shapes, shapeCount{shape: s})
	}
	a.shapes[at].values++
	v := new(T)
	a.values[affix{head, tail}] = v
	return v
}

// Delete removes a value, which must be there.
func (a *Affixes[T]) Delete(head, tail string) {
	if len(a.values) == 1 {
		*a = Affixes[T]{}
		return
	}
	delete(a.values, affix{head, tail})
	s := shape{len(head), len(tail)}
	at, last := a.shapeAt[s], len(a.shapes)-1
	a.shapes[at].values--
	if a.shapes[at].values == 0 {
		a.shapes[at] = a.shapes[last]
		a.shapeAt[a.shapes[at].shape] = at
		a.shapes = a.shapes[:last]
		delete(a.shapeAt, s)
	}
}

// Each visits the values whose head and tail a name has, without overlap. visit must not add or delete.
func (a *Affixes[T]) Each(name []byte, visit func(*T)) {
	for _, s := range a.shapes {
		if s.head+s.tail > len(name) {
			continue
		}
		if v := a.values[affix{string(name[:s.head]), string(name[len(name)-s.tail:])}]; v != nil {
			visit(v)
		}
	}
}

// Set holds patterns, and tries on a name only those whose literal start and end it has.
type Set struct {
	alike Affixes[[]member]
	// at is each pattern's index among those that are like it.
	at map[string]int
}

type member struct {
	pattern string
	// inner is the longest literal between the start and the end, which is much cheaper to look for than a match.
	inner string
}

// Add adds a pattern, which must not be there.
func (s *Set) Add(pattern string) {
	if s.at == nil {
		s.at = map[string]int{}
	}
	head, inner, tail := literals(pattern)
	alike := s.alike.Ensure(head, tail)
	s.at[pattern] = len(*alike)
	*alike = append(*alike, member{pattern, inner})
}

// Delete removes a pattern, which must be there.
func (s *Set) Delete(pattern string) {
	if len(s.at) == 1 {
		*s = Set{}
		return
	}
	head, _, tail := literals(pattern)
	alike := s.alike.Get(head, tail)
	at, last := s.at[pattern], len(*alike)-1
	(*alike)[at] = (*alike)[last]
	s.at[(*alike)[at].pattern] = at
	*alike = slices.Delete(*alike, last, last+1)
	delete(s.at, pattern)
	if last == 0 {
		s.alike.Delete(head, tail)
	}
}

// AppendMatches appends the patterns that a name matches.
func (s *Set) AppendMatches(matches []string, name []byte) []string {
	text := string(name)
	s.alike.Each(name, func(alike *[]member) {
		for _, m := range *alike {
			if strings.Contains(text, m.inner) && match(m.pattern, name, false) {
				matches = append(matches, m.pattern)
			}
		}
	})
	return matches
}

// literals returns the plain bytes that a pattern starts with, their longest
// run further on, and those that it ends with. No two of them overlap.
func literals(pattern string) (head, inner, tail string) {
	start := 0
	for p := 0; p < len(pattern); {
		if !strings.ContainsRune(`*?[\`, rune(pattern[p])) {
			p++
			continue
		}
		if start == 0 {
			head = pattern[:p]
		} else if p-start > len(inner) {
			inner = pattern[start:p]
		}
		width, _ := matchByte(pattern[p:], 0, false)
		p += width
		start = p
	}
	if start == 0 {
		return pattern, "", ""
	}
	return head, inner, pattern[start:]
}
