package lualib

import (
	"strings"

	"github.com/cairn/cairn/engine/script/lua"
)

const (
	// maxChoices bounds the points to which a match may still come back.
	maxChoices = 5000
	noMatch    = -1
	// byteWork is the work of testing one byte, in the unit of Spend.
	byteWork = 4
)

// span is a part of the subject.
type span struct{ start, end int }

// matcher matches a pattern by backtracking. That can take exponential
// time, so it counts its work and can be stopped like any script.
type matcher struct {
	lua.Call
	*pattern
	subject string
	spans   *[maxCaptures]span
}

// search finds the first match at or after from.
func (m *matcher) search(from int) (match span, found bool) {
	for start := from; start <= len(m.subject); start++ {
		skip := m.skipped.leading(m.subject[start:])
		m.Count(skip * byteWork)
		start += skip
		if end := m.try(start, m.parts, 0); end != noMatch {
			return span{start, end}, true
		}
		if m.anchored {
			break
		}
	}
	return span{}, false
}

// try matches subject[at:] against the last parts, and returns where the match ends.
func (m *matcher) try(at int, parts []part, choices int) (end int) {
	m.Spend(len(parts) * byteWork)
	subject := m.subject
	for i := range parts {
		switch p := &parts[i]; p.kind {
		case single:
			if at >= len(subject) || !p.set.has(subject[at]) {
				return noMatch
			}
			at++
		case whole:
			run := p.set.leading(subject[at:])
			m.Count(run * byteWork)
			at += run
		case opening:
			m.spans[p.capture].start = at
		case closing:
			m.spans[p.capture].end = at
		case optional, longest, shortest:
			return m.choose(at, p, parts[i+1:], choices+1)
		default:
			at = m.pass(at, p)
			if at == noMatch {
				return noMatch
			}
		}
	}
	return at
}

// choose tries each length that a repeated part can have, with the rest.
func (m *matcher) choose(at int, p *part, rest []part, choices int) (end int) {
	if choices >= maxChoices {
		m.Fail("pattern too complex")
	}
	next := firstNeeded(rest)
	step := -1
	most := len(m.subject)
	switch p.kind {
	case shortest:
		step = 1
	case optional:
		most = min(most, at+1)
	}
	to := at
	if step < 0 {
		to += p.set.leading(m.subject[at:most])
		m.Count((to - at) * byteWork)
	}
	for end = noMatch; to >= at; to += step {
		if next == nil || to < len(m.subject) && next.has(m.subject[to]) {
			end = m.try(to, rest, choices)
		}
		if end != noMatch || step > 0 && (to == most || !p.set.has(m.subject[to])) {
			break
		}
	}
	m.Count(max(to-at, 0) * byteWork)
	return end
}

// pass matches one of the rarer parts.
func (m *matcher) pass(at int, p *part) (end int) {
	switch p.kind {
	case atEnd:
		return only(at == len(m.subject), at)
	case frontier:
		return only(!p.set.has(m.byteAt(at-1)) && p.set.has(m.byteAt(at)), at)
	case balanced:
		return m.balance(at, p.pair[0], p.pair[1])
	case repeated:
		earlier := m.capture(int(p.capture), span{})
		m.Count(len(earlier.Text()))
		return only(earlier.Kind() == lua.StringKind && strings.HasPrefix(m.subject[at:], earlier.Text()), at+len(earlier.Text()))
	}
	m.Fail("%s", p.problem)
	return noMatch
}

func only(matched bool, end int) int {
	if matched {
		return end
	}
	return noMatch
}

func (m *matcher) balance(at int, opener, closer byte) (end int) {
	if at == len(m.subject) || m.subject[at] != opener {
		return noMatch
	}
	for depth, i := 1, at+1; i < len(m.subject); i++ {
		m.Spend(0)
		switch m.subject[i] {
		case closer:
			depth--
			if depth == 0 {
				return i + 1
			}
		case opener:
			depth++
		}
	}
	return noMatch
}

// byteAt is zero beyond both ends of the subject.
func (m *matcher) byteAt(i int) byte {
	if uint(i) < uint(len(m.subject)) {
		return m.subject[i]
	}
	return 0
}

// capture is one result of a match. Without captures, the first is the
// whole match. It is a slice of the subject, which no script may get as it is.
func (m *matcher) capture(i int, match span) lua.Value {
	switch {
	case i == 0 && len(m.captures) == 0:
	case i >= len(m.captures):
		m.Fail("invalid capture index")
	case m.captures[i] == unfinished:
		m.Fail("unfinished capture")
	case m.captures[i] == ofPosition:
		return lua.Int(m.spans[i].start + 1)
	default:
		match = m.spans[i]
	}
	return lua.String(m.subject[match.start:match.end])
}

// result is a capture that a script may keep.
func (m *matcher) result(i int, match span) lua.Value {
	v := m.capture(i, match)
	if v.Kind() != lua.StringKind {
		return v
	}
	m.Spend(len(v.Text()))
	return m.Part(m.subject, v.Text())
}

func (m *matcher) pushResults(match span) lua.Value {
	for i := range max(len(m.captures), 1) {
		m.Push(m.result(i, match))
	}
	return lua.Pushed
}
