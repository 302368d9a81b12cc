package script

import (
	"bytes"
	"strings"

	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/script/lua"
)

// fromReply converts the reply of a command. The commonest ones copy no bytes.
func (m *machine) fromReply(reply []byte) lua.Value {
	switch {
	case len(reply) == 0:
		return lua.Nil
	case reply[0] == ':':
		n, _ := number.ParseInt(reply[1 : len(reply)-2])
		return lua.Number(float64(n))
	case string(reply) == "+OK\r\n":
		return m.Record("ok", lua.String("OK"))
	case string(reply) == "$-1\r\n":
		return lua.Bool(false)
	}
	m.Take(len(reply))
	r := replyReader{state: &m.State, reply: reply}
	return r.value()
}

// replyReader reads a reply that the server itself wrote, and so trusts it.
type replyReader struct {
	state *lua.State
	reply []byte
	next  int
}

// take gives a copy, so that a script that keeps one string does not keep the whole reply.
func (r *replyReader) take(size int) lua.Value {
	text := r.reply[r.next:][:size]
	r.next += size + len("\r\n")
	return r.state.Copy(text)
}

func (r *replyReader) value() lua.Value {
	kind := r.reply[r.next]
	r.next++
	switch kind {
	case '$':
		if size := r.integer(); size >= 0 {
			return r.take(size)
		}
		return lua.Bool(false)
	case '+', '-', '_', '#', '(', ',':
		r.state.Take(lua.TableBytes)
		return r.simple(kind, r.take(bytes.IndexByte(r.reply[r.next:], '\r')).Text())
	}
	return r.counted(kind, r.integer())
}

// integer reads the rest of a line. It is much faster than a parser that checks its input.
func (r *replyReader) integer() int {
	n := 0
	sign := 1
	at := r.next
	if r.reply[at] == '-' {
		sign = -1
		at++
	}
	for ; r.reply[at] != '\r'; at++ {
		n = 10*n + int(r.reply[at]-'0')
	}
	r.next = at + len("\r\n")
	return sign * n
}

// simple converts the replies that are one line of text.
func (r *replyReader) simple(kind byte, text string) lua.Value {
	switch kind {
	case '+':
		return r.state.Record("ok", lua.String(text))
	case '-':
		return commandError(r.state, text)
	case '_':
		return lua.Nil
	case '#':
		return lua.Bool(text == "t")
	case '(':
		return r.state.Record("big_number", lua.String(text))
	default:
		f, _ := lua.ParseNumber(text)
		return r.state.Record("double", lua.Number(f))
	}
}

// counted reads the replies whose first line holds an integer.
func (r *replyReader) counted(kind byte, n int) lua.Value {
	switch {
	case kind == ':':
		return lua.Int(n)
	case n < 0:
		return lua.Bool(false)
	case kind == '=':
		format, text, _ := strings.Cut(r.take(n).Text(), ":")
		verbatim := r.state.Record("string", lua.String(text))
		verbatim.Table().SetField("format", lua.String(strings.Clone(format)))
		return r.state.Record("verbatim_string", verbatim)
	case kind == '%':
		return r.state.Record("map", r.keyed(n, r.value))
	case kind == '~':
		return r.state.Record("set", r.keyed(n, func() lua.Value { return lua.Bool(true) }))
	case kind == '|':
		r.keyed(n, r.value) // Scripts do not see attributes.
		return r.value()
	}
	r.state.Take(lua.TableBytes + n*lua.ValueBytes)
	t := r.state.NewTable(n, 0)
	for i := range n {
		r.state.StoreAt(t, i+1, r.value())
	}
	return t.Value()
}

func (r *replyReader) keyed(n int, value func() lua.Value) lua.Value {
	r.state.Take(lua.TableBytes + 2*n*lua.NodeBytes)
	t := r.state.NewTable(0, 0)
	for range n {
		if key, v := r.value(), value(); !key.IsNil() {
			t.Set(key, v)
		}
	}
	return t.Value()
}
