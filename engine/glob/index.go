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

// Expect makes room for the first values.
func (a *Affixes[T]) Expect(count int) {
	if a.values == nil {
		a.values = make(map[affix]*T, count)
		a.shapeAt = map[shape]int{}
	}
}

// Ensure is Get that adds a zero value if there is none.
func (a *Affixes[T]) Ensure(head, tail string) *T {
	if v := a.Get(head, tail); v != nil {
		return v
	}
	a.Expect(1)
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
	at := a.shapeAt[s]
	last := len(a.shapes) - 1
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

// Set holds a value for each of its patterns, and tries on a name only the patterns whose literal start and end it has.
type Set[T any] struct {
	alike Affixes[[]member[T]]
	// at has a pattern's index among those that are like it, unless that is 0, as it mostly is.
	at map[string]int
}

type member[T any] struct {
	pattern string
	// inner is the longest literal between the start and the end, which is much cheaper to look for than a match.
	inner string
	value T
}

// Len is the number of patterns.
func (s *Set[T]) Len() int { return s.alike.Len() + len(s.at) }

// Expect makes room for the first patterns.
func (s *Set[T]) Expect(count int) { s.alike.Expect(count) }

// Get returns a pattern's value, or nil. The pointer holds until the set changes.
func (s *Set[T]) Get(pattern string) *T {
	head, _, tail := literals(pattern)
	if alike := s.alike.Get(head, tail); alike != nil {
		return s.among(*alike, pattern)
	}
	return nil
}

func (s *Set[T]) among(alike []member[T], pattern string) *T {
	if found := &alike[s.at[pattern]]; found.pattern == pattern {
		return &found.value
	}
	return nil
}

// Ensure is Get that adds the pattern, with a zero value, if it is new.
func (s *Set[T]) Ensure(pattern string) *T {
	head, inner, tail := literals(pattern)
	alike := s.alike.Ensure(head, tail)
	if count := len(*alike); count > 0 {
		if found := s.among(*alike, pattern); found != nil {
			return found
		}
		if s.at == nil {
			s.at = map[string]int{}
		}
		s.at[pattern] = count
	}
	*alike = append(*alike, member[T]{pattern: pattern, inner: inner})
	return &(*alike)[len(*alike)-1].value
}

// Delete removes a pattern, which must be there.
func (s *Set[T]) Delete(pattern string) {
	if s.Len() == 1 {
		*s = Set[T]{}
		return
	}
	head, _, tail := literals(pattern)
	alike := s.alike.Get(head, tail)
	at := s.at[pattern]
	last := len(*alike) - 1
	moved := (*alike)[last]
	(*alike)[at] = moved
	*alike = slices.Delete(*alike, last, last+1)
	if at == 0 {
		delete(s.at, moved.pattern)
	} else {
		s.at[moved.pattern] = at
		delete(s.at, pattern)
	}
	if last == 0 {
		s.alike.Delete(head, tail)
	}
}

// AppendMatches appends the patterns that a name matches.
func (s *Set[T]) AppendMatches(matches []string, name []byte) []string {
	text := string(name)
	s.alike.Each(name, func(alike *[]member[T]) {
		for i := range *alike {
			if m := &(*alike)[i]; strings.Contains(text, m.inner) && match(m.pattern, name, false) {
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
		if c := pattern[p]; c != '*' && c != '?' && c != '[' && c != '\\' {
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
