package lualib

import (
	"strings"

	"github.com/cairn/cairn/engine/script/lua"
)

// newMatcher reads a subject and a pattern. In Lua 5.1 a pattern ends at a zero byte.
func newMatcher(c lua.Call) matcher {
	subject := c.Text(1)
	pattern := lua.UntilNUL(c.Text(2))
	return matcher{Call: c, subject: subject, pattern: pattern}
}

// anchor takes a leading ^ off the pattern.
func (m *matcher) anchor() (anchored bool) {
	m.pattern, anchored = strings.CutPrefix(m.pattern, "^")
	return anchored
}

// search finds the first match at or after from.
func (m *matcher) search(from int, anchored bool) (start, end int) {
	for start = from; start <= len(m.subject); start++ {
		end = m.attempt(start)
		if end != noMatch {
			return start, end
		}
		if anchored {
			break
		}
	}
	return 0, noMatch
}

// capture is one result of a match. Without captures, the first is the whole match.
func (m *matcher) capture(i, start, end int) lua.Value {
	if i == 0 && m.count == 0 {
		return lua.String(m.subject[start:end])
	}
	if i < m.count && m.captures[i].end == stillOpen {
		m.Fail("unfinished capture")
	}
	return m.closedCapture(i)
}

// result is a capture that a script may keep.
func (m *matcher) result(i, start, end int) lua.Value {
	v := m.capture(i, start, end)
	if v.Kind() != lua.StringKind {
		return v
	}
	m.Spend(len(v.Text()))
	return m.Part(m.subject, v.Text())
}

func (m *matcher) pushResults(start, end int) {
	for i := range max(m.count, 1) {
		m.Push(m.result(i, start, end))
	}
}

func (m *matcher) returnResults(start, end int) lua.Value {
	m.pushResults(start, end)
	return lua.Pushed
}

func (m *matcher) startArg() int {
	return min(max(place(m.IntOr(3, 1), len(m.subject))-1, 0), len(m.subject))
}

func find(c lua.Call) lua.Value {
	m := newMatcher(c)
	from := m.startArg()
	if c.Arg(4).Truthy() || !strings.ContainsAny(m.pattern, "^$*+?.([%-") {
		text := c.Text(2)
		if at := strings.Index(m.subject[from:], text); at >= 0 {
			return c.Return(lua.Int(from+at+1), lua.Int(from+at+len(text)))
		}
		return lua.Nil
	}
	start, end := m.search(from, m.anchor())
	if end == noMatch {
		return lua.Nil
	}
	c.Return(lua.Int(start+1), lua.Int(end))
	if m.count == 0 {
		return lua.Pushed
	}
	return m.returnResults(start, end)
}

func match(c lua.Call) lua.Value {
	m := newMatcher(c)
	start, end := m.search(m.startArg(), m.anchor())
	if end == noMatch {
		return lua.Nil
	}
	return m.returnResults(start, end)
}

func matchAll(c lua.Call) lua.Value {
	first, from := newMatcher(c), 0
	subject := first.subject
	pattern := first.pattern
	return lua.NewNative(func(c lua.Call) lua.Value {
		m := matcher{Call: c, subject: subject, pattern: pattern}
		start, end := m.search(from, false)
		if end == noMatch {
			return c.Return()
		}
		from = max(end, start+1)
		return m.returnResults(start, end)
	}, lua.String(subject), c.Arg(2))
}

func substitute(c lua.Call) lua.Value {
	m := newMatcher(c)
	out := builder{Call: c}
	limit := c.IntOr(4, len(m.subject)+1)
	kind := c.Arg(3).Kind()
	c.Check(lua.NumberKind <= kind && kind <= lua.FunctionKind, 3, "string/function/table expected")
	anchored := m.anchor()
	if anchored {
		limit = min(limit, 1)
	}
	count, copied := 0, 0
	for from := 0; count < limit; count++ {
		start, end := m.search(from, anchored)
		if end == noMatch {
			break
		}
		out.write(m.subject[copied:start])
		m.replace(&out, c.Arg(3), start, end)
		copied = end
		from = max(end, start+1)
	}
	out.write(m.subject[copied:])
	return c.Return(out.value(), lua.Int(count))
}

func (m *matcher) replace(out *builder, with lua.Value, start, end int) {
	var replacement lua.Value
	switch with.Kind() {
	case lua.FunctionKind:
		mark := m.Hold(with)
		m.pushResults(start, end)
		replacement = m.ApplyHeld(mark)
	case lua.TableKind:
		replacement = m.Index(with, m.result(0, start, end))
	default:
		m.expand(out, with.String(), start, end)
		return
	}
	text, ok := replacement.ToString()
	if !replacement.Truthy() {
		text = m.subject[start:end]
	} else if !ok {
		m.Fail("invalid replacement value (a %s)", replacement.Kind())
	}
	out.write(text)
}

// expand writes a template in which %0 to %9 stand for the match and its captures.
func (m *matcher) expand(out *builder, template string, start, end int) {
	for template != "" {
		literal, rest, found := strings.Cut(template, "%")
		out.write(literal)
		if !found {
			return
		}
		switch {
		case rest == "":
			out.write("\x00") // Lua reads the end of its C string.
			return
		case rest[0] == '0':
			out.write(m.subject[start:end])
		case isDigit(rest[0]):
			out.write(m.capture(int(rest[0]-'1'), start, end).String())
		default:
			out.write(rest[:1])
		}
		template = rest[1:]
	}
}
