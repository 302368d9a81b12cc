package lualib

import (
	"strings"

	"github.com/cairn/cairn/engine/script/lua"
)

func (all *patterns) matcher(c lua.Call, subject, source string) matcher {
	return matcher{Call: c, pattern: all.compiled(c, source), subject: subject, spans: &all.spans}
}

func startArg(c lua.Call, subject string) int {
	return min(max(place(c.IntOr(3, 1), len(subject))-1, 0), len(subject))
}

// ordinary is the bytes that find takes for themselves, but for zero, where it stops looking for others.
var ordinary = bytesIn("^$*+?.([%-\x00").complement()

func (all *patterns) find(c lua.Call) lua.Value {
	subject := c.Text(1)
	source := c.Text(2)
	from := startArg(c, subject)
	if plain := ordinary.leading(source); plain == len(source) || source[plain] == 0 || c.Arg(4).Truthy() {
		if at := strings.Index(subject[from:], source); at >= 0 {
			return c.Return(lua.Int(from+at+1), lua.Int(from+at+len(source)))
		}
		return lua.Nil
	}
	m := all.matcher(c, subject, source)
	match, found := m.search(from)
	if !found {
		return lua.Nil
	}
	c.Return(lua.Int(match.start+1), lua.Int(match.end))
	if len(m.captures) == 0 {
		return lua.Pushed
	}
	return m.pushResults(match)
}

func (all *patterns) match(c lua.Call) lua.Value {
	m := all.matcher(c, c.Text(1), c.Text(2))
	match, found := m.search(startArg(c, m.subject))
	if !found {
		return lua.Nil
	}
	return m.pushResults(match)
}

// matchAll finds its pattern anew for each match. A census would not see one that the iterator kept.
func (all *patterns) matchAll(c lua.Call) lua.Value {
	subject := c.Text(1)
	source := c.Text(2)
	if strings.HasPrefix(source, "^") {
		source = "%" + source // It is no anchor here.
	}
	from := 0
	return c.NewNative(func(c lua.Call) lua.Value {
		m := all.matcher(c, subject, source)
		match, found := m.search(from)
		if !found {
			return c.Return()
		}
		from = max(match.end, match.start+1)
		return m.pushResults(match)
	}, lua.String(subject), lua.String(source))
}

func (all *patterns) substitute(c lua.Call) lua.Value {
	m := all.matcher(c, c.Text(1), c.Text(2))
	limit := c.IntOr(4, len(m.subject)+1)
	with := c.Arg(3)
	c.Check(lua.NumberKind <= with.Kind() && with.Kind() <= lua.FunctionKind, 3, "string/function/table expected")
	if with.Kind() == lua.NumberKind {
		with = c.Spell(with.Float())
	}
	if m.anchored {
		limit = min(limit, 1)
	}
	out := newBuilder(c)
	count, copied := 0, 0
	for from := 0; count < limit; count++ {
		match, found := m.search(from)
		if !found {
			break
		}
		out.write(m.subject[copied:match.start])
		m.replace(&out, with, match)
		copied = match.end
		from = max(match.end, match.start+1)
	}
	out.write(m.subject[copied:])
	return c.Return(out.value(), lua.Int(count))
}

func (m *matcher) replace(out *builder, with lua.Value, match span) {
	var replacement lua.Value
	switch with.Kind() {
	case lua.FunctionKind:
		mark := m.Hold(with)
		m.pushResults(match)
		replacement = m.ApplyHeld(mark)
	case lua.TableKind:
		replacement = m.Index(with, m.result(0, match))
	default:
		m.expand(out, with.Text(), match)
		return
	}
	switch kind := replacement.Kind(); {
	case !replacement.Truthy():
		out.write(m.subject[match.start:match.end])
	case kind == lua.StringKind || kind == lua.NumberKind:
		out.writeValue(replacement)
	default:
		m.Fail("invalid replacement value (a %s)", kind)
	}
}

// expand writes a template in which %0 to %9 stand for the match and its captures.
func (m *matcher) expand(out *builder, template string, match span) {
	m.Count(len(template) * byteWork)
	for template != "" {
		template = out.writeUntilPercent(template)
		switch {
		case template == "":
			return
		case template == "%":
			out.write("\x00") // Lua reads the end of its C string.
			return
		case template[1] == '0':
			out.write(m.subject[match.start:match.end])
		case isDigit(template[1]):
			out.writeValue(m.capture(int(template[1]-'1'), match))
		default:
			out.write(template[1:2])
		}
		template = template[2:]
	}
}
