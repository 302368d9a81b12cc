package lualib

import (
	"math"
	"slices"
	"strings"

	"github.com/cairn/cairn/engine/script/lua"
)

func openString() *lua.Table {
	all := new(patterns)
	return Functions{
		"byte": bytesOf, "char": char, "rep": repeat, "sub": sub, "format": format, "dump": dump,
		"find": all.find, "match": all.match, "gmatch": all.matchAll, "gfind": all.matchAll, "gsub": all.substitute,
		"len":     func(c lua.Call) lua.Value { return lua.Int(len(c.TextToSample(1))) },
		"lower":   editing(func(b []byte) { shiftCase(b, 'A', 'a') }),
		"upper":   editing(func(b []byte) { shiftCase(b, 'a', 'A') }),
		"reverse": editing(slices.Reverse[[]byte]),
	}.Table()
}

func editing(edit func([]byte)) lua.Native {
	return func(c lua.Call) lua.Value {
		b := newBuilder(c)
		b.write(c.Text(1))
		edit(b.bytes)
		return b.value()
	}
}

// shiftCase changes ASCII letters only: strings are bytes, not UTF-8.
func shiftCase(text []byte, from, to byte) {
	for i, c := range text {
		if c-from < 26 {
			text[i] = c - from + to
		}
	}
}

// place turns a position that may count from the end into one that counts from 1.
func place(position, length int) int {
	if position < 0 {
		position += length + 1
	}
	return max(position, 0)
}

func slice(text string, from, to int) string {
	from, to = max(place(from, len(text)), 1), min(place(to, len(text)), len(text))
	if from > to {
		return ""
	}
	return text[from-1 : to]
}

func sub(c lua.Call) lua.Value {
	text := c.TextToSample(1)
	part := slice(text, c.Int(2), c.IntOr(3, -1))
	c.Afford(len(part))
	return c.Part(text, part)
}

func bytesOf(c lua.Call) lua.Value {
	text := c.TextToSample(1)
	from := c.IntOr(2, 1)
	text = slice(text, from, c.IntOr(3, from))
	if len(text) > lua.MaxResults {
		c.Fail("stack overflow (string slice too long)")
	}
	c.Spend(len(text) * lua.ValueBytes)
	for i := range len(text) {
		c.Push(lua.Int(int(text[i])))
	}
	return lua.Pushed
}

func char(c lua.Call) lua.Value {
	b := newBuilder(c)
	for n := 1; n <= len(c.Args); n++ {
		code := c.Int(n)
		c.Check(uint(code) <= math.MaxUint8, n, "invalid value")
		b.writeByte(byte(code))
	}
	return b.value()
}

func repeat(c lua.Call) lua.Value {
	const beyondAnyMemory = 1 << 50
	text := c.Text(1)
	count := max(c.Int(2), 0)
	size := float64(len(text)) * float64(count)
	c.Take(int(min(size, beyondAnyMemory)))
	if size >= beyondAnyMemory {
		c.Fail("resulting string too large")
	}
	return lua.String(strings.Repeat(text, count))
}

// dump gives only the mark of compiled code, which Redis cannot load either.
func dump(c lua.Call) lua.Value {
	c.Of(1, lua.FunctionKind)
	return lua.String("\x1bLua")
}
