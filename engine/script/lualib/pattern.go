package lualib

import (
	"strings"

	"github.com/cairn/cairn/engine/script/lua"
)

const (
	maxCaptures = 32
	// maxChoices bounds the points to which a match may still come back.
	maxChoices = 5000
	// The ends of a capture that is still open, and of an empty (), which gives a position.
	stillOpen  = -1
	atPosition = -2
	noMatch    = -1
)

// matcher matches one of Lua's patterns by backtracking. That can take
// exponential time, so it counts its work and can be stopped like any script.
type matcher struct {
	lua.Call
	subject, pattern string
	captures         [maxCaptures]struct{ start, end int }
	count, choices   int
}

// attempt matches the pattern at one place, and returns where the match ends.
func (m *matcher) attempt(at int) int {
	m.count = 0
	return m.try(at, 0)
}

// try matches subject[at:] against pattern[p:].
func (m *matcher) try(at, p int) int {
	m.choices++
	if m.choices > maxChoices {
		m.Fail("pattern too complex")
	}
	for done := false; at != noMatch && p < len(m.pattern) && !done; {
		m.Spend(0)
		at, p, done = m.item(at, p)
	}
	m.choices--
	return at
}

// item matches one item of the pattern or, if that involves a choice, all that is left.
func (m *matcher) item(at, p int) (nextAt, nextP int, done bool) {
	rest := m.pattern[p:]
	switch {
	case strings.HasPrefix(rest, "()"):
		return m.open(at, p+2, atPosition), 0, true
	case rest[0] == '(':
		return m.open(at, p+1, stillOpen), 0, true
	case rest[0] == ')':
		return m.close(at, p+1), 0, true
	case rest == "$":
		return only(at == len(m.subject), at), 0, true
	case strings.HasPrefix(rest, "%b"):
		return m.balanced(at, rest[2:]), p + 4, false
	case strings.HasPrefix(rest, "%f"):
		set := m.frontierSet(rest[2:])
		return only(!inClass(set, m.byteAt(at-1)) && inClass(set, m.byteAt(at)), at), p + 2 + len(set), false
	case rest[0] == '%' && len(rest) > 1 && isDigit(rest[1]):
		earlier := m.closedCapture(int(rest[1]) - '1')
		return only(earlier.Kind() == lua.StringKind && strings.HasPrefix(m.subject[at:], earlier.Text()), at+len(earlier.Text())), p + 2, false
	}
	return m.repetition(at, p, m.class(rest))
}

func only(matched bool, end int) int {
	if matched {
		return end
	}
	return noMatch
}

func (m *matcher) repetition(at, p int, class string) (nextAt, nextP int, done bool) {
	p += len(class)
	fits := func(i int) bool { return i < len(m.subject) && inClass(class, m.subject[i]) }
	if p == len(m.pattern) || !isRepetition(m.pattern[p]) {
		return only(fits(at), at+1), p, false
	}
	suffix := m.pattern[p]
	end := noMatch
	if suffix == '-' {
		for end = m.try(at, p+1); end == noMatch && fits(at); end = m.try(at, p+1) {
			at++
		}
		return end, 0, true
	}
	longest := at
	for fits(longest) && (suffix != '?' || longest == at) {
		longest++
	}
	m.Spend(longest - at)
	if suffix == '+' {
		at++
	}
	for ; longest >= at && end == noMatch; longest-- {
		end = m.try(longest, p+1)
	}
	return end, 0, true
}

func isRepetition(c byte) bool { return c == '?' || c == '*' || c == '+' || c == '-' }

func (m *matcher) open(at, p, state int) int {
	if m.count == maxCaptures {
		m.Fail("too many captures")
	}
	m.captures[m.count].start = at
	m.captures[m.count].end = state
	m.count++
	end := m.try(at, p)
	if end == noMatch {
		m.count--
	}
	return end
}

func (m *matcher) close(at, p int) int {
	i := m.count - 1
	for i >= 0 && m.captures[i].end != stillOpen {
		i--
	}
	if i < 0 {
		m.Fail("invalid pattern capture")
	}
	m.captures[i].end = at
	end := m.try(at, p)
	if end == noMatch {
		m.captures[i].end = stillOpen
	}
	return end
}

// closedCapture gives a slice of the subject, which no script may get as it is.
func (m *matcher) closedCapture(i int) lua.Value {
	if i < 0 || i >= m.count || m.captures[i].end == stillOpen {
		m.Fail("invalid capture index")
	}
	if c := m.captures[i]; c.end != atPosition {
		return lua.String(m.subject[c.start:c.end])
	}
	return lua.Int(m.captures[i].start + 1)
}

func (m *matcher) balanced(at int, pair string) int {
	if len(pair) < 2 {
		m.Fail("unbalanced pattern")
	}
	if !strings.HasPrefix(m.subject[at:], pair[:1]) {
		return noMatch
	}
	for depth, i := 1, at+1; i < len(m.subject); i++ {
		m.Spend(0)
		switch m.subject[i] {
		case pair[1]:
			depth--
			if depth == 0 {
				return i + 1
			}
		case pair[0]:
			depth++
		}
	}
	return noMatch
}

func (m *matcher) frontierSet(rest string) string {
	if !strings.HasPrefix(rest, "[") {
		m.Fail("missing '[' after '%%f' in pattern")
	}
	return m.class(rest)
}

// byteAt is zero beyond both ends of the subject.
func (m *matcher) byteAt(i int) byte {
	if uint(i) < uint(len(m.subject)) {
		return m.subject[i]
	}
	return 0
}

// class is the start of rest that stands for one byte: x, %x or [set].
func (m *matcher) class(rest string) string {
	switch {
	case rest == "%":
		m.Fail("malformed pattern (ends with '%%')")
	case rest[0] == '%':
		return rest[:2]
	case rest[0] != '[':
		return rest[:1]
	}
	first := len(rest) - len(strings.TrimPrefix(rest[1:], "^"))
	for i := first; i < len(rest); i++ {
		if rest[i] == '%' {
			i++
		} else if rest[i] == ']' && i > first {
			return rest[:i+1]
		}
	}
	m.Fail("malformed pattern (missing ']')")
	return ""
}

func inClass(class string, c byte) bool {
	switch class[0] {
	case '.':
		return true
	case '%':
		return inNamedClass(class[1], c)
	case '[':
		set, negated := strings.CutPrefix(class[1:len(class)-1], "^")
		return inSet(set, c) != negated
	}
	return class[0] == c
}

func inSet(set string, c byte) (found bool) {
	for set != "" && !found {
		switch {
		case set[0] == '%' && len(set) > 1:
			found = inNamedClass(set[1], c)
			set = set[2:]
		case len(set) > 2 && set[1] == '-':
			found = set[0] <= c && c <= set[2]
			set = set[3:]
		default:
			found = set[0] == c
			set = set[1:]
		}
	}
	return found
}

const lowerCaseBit = 'a' - 'A'

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|lowerCaseBit)-'a' < 26 }

// inNamedClass tests %a and its kin. A capital letter names the opposite class.
func inNamedClass(name, c byte) (in bool) {
	switch name | lowerCaseBit {
	case 'a':
		in = isLetter(c)
	case 'c':
		in = c < ' ' || c == 0x7f
	case 'd':
		in = isDigit(c)
	case 'l':
		in = c-'a' < 26
	case 'p':
		in = ' ' < c && c < 0x7f && !isLetter(c) && !isDigit(c)
	case 's':
		in = strings.IndexByte(lua.Spaces, c) >= 0
	case 'u':
		in = c-'A' < 26
	case 'w':
		in = isLetter(c) || isDigit(c)
	case 'x':
		in = isDigit(c) || (c|lowerCaseBit)-'a' < 6
	case 'z':
		in = c == 0
	default:
		return name == c
	}
	return in == (name&lowerCaseBit != 0)
}
