package script

import (
	"strings"

	"github.com/cairn/cairn/engine/script/lua"
)

// maxReplyDepth ends a table that holds itself.
const maxReplyDepth = 2000

// reply writes what a script returned. It runs no metamethod.
func (m *machine) reply(v lua.Value, depth int) {
	const framing = 8
	m.Take(len(v.Text()) + framing)
	switch kind := v.Kind(); {
	case depth > maxReplyDepth:
		m.out.Error("ERR reached lua stack limit")
	case kind == lua.StringKind:
		m.out.BulkString(v.Text())
	case kind == lua.NumberKind:
		m.out.Int(lua.Truncate(v.Float()))
	case kind == lua.TableKind:
		m.replyTable(v.Table(), depth+1)
	case kind == lua.BoolKind && m.resp3:
		m.out.Bool(v.Truthy())
	case kind == lua.BoolKind && v.Truthy():
		m.out.Int(1)
	default:
		m.out.Null()
	}
}

var oneLine = strings.NewReplacer("\r", " ", "\n", " ")

// replyTable writes the type that a special field names, or else an array.
func (m *machine) replyTable(t *lua.Table, depth int) {
	if text, ok := m.textField(t, "err"); ok {
		m.out.Error(lua.UntilNUL(text))
	} else if text, ok := m.textField(t, "ok"); ok {
		m.out.Status(lua.UntilNUL(text))
	} else if double := t.Field("double"); double.Kind() == lua.NumberKind {
		m.out.Double(double.Float())
	} else if digits, ok := m.textField(t, "big_number"); ok {
		m.out.Numeral('(', []byte(oneLine.Replace(digits)))
	} else if format, text, ok := m.verbatim(t); ok {
		m.out.Verbatim(format, []byte(text))
	} else if pairs := t.Field("map").Table(); pairs != nil {
		m.replyKeys(pairs, true, depth)
	} else if members := t.Field("set").Table(); members != nil {
		m.replyKeys(members, false, depth)
	} else {
		m.replyItems(t, depth)
	}
}

func (m *machine) textField(t *lua.Table, name string) (text string, ok bool) {
	v := t.Field(name)
	m.Take(len(v.Text()))
	return v.Text(), v.Kind() == lua.StringKind
}

func (m *machine) verbatim(t *lua.Table) (format, text string, ok bool) {
	parts := t.Field("verbatim_string").Table()
	if parts == nil {
		return "", "", false
	}
	format, hasFormat := m.textField(parts, "format")
	text, hasText := m.textField(parts, "string")
	return (lua.UntilNUL(format) + "   ")[:3], text, hasFormat && hasText
}

func (m *machine) replyKeys(t *lua.Table, withValues bool, depth int) {
	count := 0
	for range t.All {
		count++
	}
	if withValues {
		m.out.Map(count)
	} else {
		m.out.Set(count)
	}
	for key, v := range t.All {
		m.reply(key, depth)
		if withValues {
			m.reply(v, depth)
		}
	}
}

// replyItems stops at the first nil.
func (m *machine) replyItems(t *lua.Table, depth int) {
	count := t.Leading()
	m.out.Array(count)
	for i := range count {
		m.reply(t.At(i+1), depth)
	}
}
