package lualib

import (
	"math"
	"slices"
	"strings"

	"github.com/cairn/cairn/engine/script/lua"
)

var structFunctions = Functions{"pack": packStruct, "unpack": unpackStruct, "size": structSize}

// member is one option of a format that stands for data.
type member struct {
	option    byte
	size      int // 0 for s and c0
	alignment int
	bigEndian bool
}

// fixedSizes is C's sizes on the 64-bit machines that Redis runs on.
var fixedSizes = [256]int{'b': 1, 'B': 1, 'x': 1, 'h': 2, 'H': 2, 'f': 4, 'l': 8, 'L': 8, 'T': 8, 'd': 8}

// layout is what is left of the format in the first argument, with the settings made so far.
type layout struct {
	lua.Call
	rest      string
	alignment int
	bigEndian bool
}

func newLayout(c lua.Call) layout {
	return layout{Call: c, rest: lua.UntilNUL(c.Text(1)), alignment: 1}
}

// members reads each option only when its turn comes, so that the first error is the one reported.
func (l *layout) members(yield func(member) bool) {
	const maxAlignment = 8
	for l.rest != "" {
		option := l.rest[0]
		l.rest = l.rest[1:]
		switch option {
		case ' ':
		case '<', '>':
			l.bigEndian = option == '>'
		case '!':
			l.alignment, l.rest = leadingNumber(l.rest, maxAlignment)
			if l.alignment == 0 || l.alignment&(l.alignment-1) != 0 {
				l.Fail("alignment %d is not a power of 2", l.alignment)
			}
		default:
			if !yield(l.member(option)) {
				return
			}
		}
	}
}

func (l *layout) member(option byte) member {
	const maxIntSize = 32
	m := member{option: option, size: fixedSizes[option], alignment: 1, bigEndian: l.bigEndian}
	switch option {
	case 'i', 'I':
		m.size, l.rest = leadingNumber(l.rest, 4)
		if m.size > maxIntSize {
			l.Fail("integral size %d is larger than limit of %d", m.size, maxIntSize)
		}
	case 'c':
		m.size, l.rest = leadingNumber(l.rest, 1)
	case 's':
	default:
		if m.size == 0 {
			l.Blame(1, "invalid format option '"+string([]byte{option})+"'")
		}
	}
	if option != 'c' && m.size > 0 {
		m.alignment = min(m.size, l.alignment)
	}
	l.Take(maxIntSize)
	return m
}

// padding is the bytes to skip at an offset.
func (m member) padding(offset int) int {
	return (m.alignment - offset&(m.alignment-1)) & (m.alignment - 1)
}

func packStruct(c lua.Call) lua.Value {
	out, n := newBuilder(c), 2
	all := newLayout(c)
	c.Args = append(c.Args, lua.Nil) // Redis calls the first missing argument nil.
	for m := range all.members {
		out.bytes = append(out.bytes, make([]byte, m.padding(len(out.bytes)))...)
		switch m.option {
		case 'x':
			out.write("\x00")
			continue
		case 's':
			out.write(c.Text(n) + "\x00")
		case 'c':
			text := c.Text(n)
			c.Check(len(text) >= m.size, n+1, "string too short")
			if m.size > 0 {
				text = text[:m.size]
			}
			out.write(text)
		case 'f':
			out.bytes = m.appendBits(out.bytes, uint64(math.Float32bits(float32(c.Number(n)))))
		case 'd':
			out.bytes = m.appendBits(out.bytes, math.Float64bits(c.Number(n)))
		default:
			out.bytes = m.appendBits(out.bytes, unsigned(c.Number(n)))
		}
		n++
	}
	return out.value()
}

func (m member) appendBits(dst []byte, bits uint64) []byte {
	for i := range m.size {
		dst = append(dst, byte(bits>>(8*i)))
	}
	if m.bigEndian {
		slices.Reverse(dst[len(dst)-m.size:])
	}
	return dst
}

func (m member) bits(data string) (bits uint64) {
	for i := range m.size {
		if !m.bigEndian {
			i = m.size - 1 - i
		}
		bits = bits<<8 | uint64(data[i])
	}
	return bits
}

// number reads a numeric member. Lower-case options are signed.
func (m member) number(data string) lua.Value {
	switch bits, unused := m.bits(data), max(64-8*m.size, 0); {
	case m.option == 'f':
		return lua.Number(float64(math.Float32frombits(uint32(bits))))
	case m.option == 'd':
		return lua.Number(math.Float64frombits(bits))
	case m.option&lowerCaseBit != 0:
		return lua.Number(float64(int64(bits<<unused) >> unused))
	default:
		return lua.Number(float64(bits))
	}
}

func unpackStruct(c lua.Call) lua.Value {
	all := newLayout(c)
	data := c.Text(2)
	at := c.IntOr(3, 1) - 1
	c.Check(at != -1, 3, "offset must be 1 or greater")
	var results []lua.Value
	for m := range all.members {
		at += m.padding(at)
		if m.option == 'c' && m.size == 0 {
			m.size = previousSize(c, results)
			results = results[:len(results)-1]
		}
		c.Check(at >= 0 && m.size >= 0 && m.size <= len(data)-at, 2, "data string too short")
		switch m.option {
		case 'x':
		case 'c':
			results = append(results, c.Part(data, data[at:at+m.size]))
		case 's':
			text, _, ended := strings.Cut(data[at:], "\x00")
			if !ended {
				c.Fail("unfinished string in data")
			}
			results = append(results, c.Part(data, text))
			m.size = len(text) + 1
		default:
			results = append(results, m.number(data[at:]))
		}
		at += m.size
		if len(results) >= lua.MaxResults {
			c.Fail("stack overflow (too many results)")
		}
	}
	return c.Return(append(results, lua.Int(at+1))...)
}

// previousSize is the length of a c0, which is the value before it.
func previousSize(c lua.Call, results []lua.Value) int {
	if len(results) > 0 {
		if size, ok := results[len(results)-1].ToNumber(); ok {
			return int(unsigned(size))
		}
	}
	c.Fail("format 'c0' needs a previous size")
	return 0
}

func structSize(c lua.Call) lua.Value {
	size := 0
	all := newLayout(c)
	for m := range all.members {
		c.Check(m.option != 's', 1, "option 's' has no fixed size")
		c.Check(m.option != 'c' || m.size > 0, 1, "option 'c0' has no fixed size")
		size += m.padding(size) + m.size
	}
	return lua.Int(size)
}
