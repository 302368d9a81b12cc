package lualib

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cairn/cairn/engine/script/lua"
)

// conversion is one % item of C's printf.
type conversion struct {
	flags     string
	width     int
	precision int // -1 if not given
	verb      byte
}

func format(c lua.Call) lua.Value {
	template := c.Text(1)
	out := builder{Call: c, bytes: make([]byte, 0, 64)}
	for n := 2; ; {
		literal, rest, found := strings.Cut(template, "%")
		out.write(literal)
		if !found {
			return out.value()
		}
		if strings.HasPrefix(rest, "%") {
			out.write("%")
			template = rest[1:]
			continue
		}
		c.Check(n <= len(c.Args), n, "no value")
		var item conversion
		template = item.parse(c, rest)
		out.write(item.apply(c, n))
		n++
	}
}

func (item *conversion) parse(c lua.Call, text string) (rest string) {
	rest = strings.TrimLeft(text, "-+ #0")
	item.flags = text[:len(text)-len(rest)]
	if len(item.flags) > 5 {
		c.Fail("invalid format (repeated flags)")
	}
	item.precision = -1
	item.width, rest = twoDigits(c, rest)
	if strings.HasPrefix(rest, ".") {
		item.precision, rest = twoDigits(c, rest[1:])
	}
	if rest == "" {
		c.Fail("invalid option '%%' to 'format'")
	}
	item.verb = rest[0]
	return rest[1:]
}

func twoDigits(c lua.Call, text string) (n int, rest string) {
	n, rest = leadingNumber(text, 0)
	if len(text)-len(rest) > 2 {
		c.Fail("invalid format (width or precision too long)")
	}
	return n, rest
}

// leadingNumber reads the digits that text starts with, if any. A huge number reads as 2^31-1.
func leadingNumber(text string, otherwise int) (n int, rest string) {
	rest = strings.TrimLeft(text, "0123456789")
	if len(rest) == len(text) {
		return otherwise, rest
	}
	parsed, _ := strconv.ParseInt(text[:len(text)-len(rest)], 10, 32)
	return int(parsed), rest
}

func (item *conversion) apply(c lua.Call, n int) string {
	switch item.verb {
	case 'd', 'i':
		return item.decimal(c.Int(n))
	case 'u':
		return fmt.Sprintf(item.inGo('d', "-0"), unsigned(c.Number(n)))
	case 'o', 'x', 'X':
		return item.digits(unsigned(c.Number(n)))
	case 'e', 'E', 'f', 'g', 'G':
		return item.float(c.Number(n))
	case 'c':
		return lua.UntilNUL(item.pad(string([]byte{byte(c.Int(n))})))
	case 'q':
		c.Take(len(c.Text(n)) + len(`000`)*strings.Count(c.Text(n), "\x00"))
		return `"` + quoting.Replace(c.Text(n)) + `"`
	case 's':
		return item.text(c.Text(n))
	}
	c.Fail("invalid option '%%%c' to 'format'", item.verb)
	return ""
}

var quoting = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`)

// unsigned converts as C does on amd64.
func unsigned(f float64) uint64 {
	if f >= 1<<63 {
		return uint64(lua.Truncate(f-(1<<63))) ^ 1<<63
	}
	return uint64(lua.Truncate(f))
}

// inGo is the item for Go's fmt, with just the flags that mean the same there.
func (item *conversion) inGo(verb byte, kept string) string {
	spec := []byte{'%'}
	for _, flag := range []byte(item.flags) {
		if strings.IndexByte(kept, flag) >= 0 {
			spec = append(spec, flag)
		}
	}
	if item.width > 0 {
		spec = strconv.AppendInt(spec, int64(item.width), 10)
	}
	if item.precision >= 0 {
		spec = strconv.AppendInt(append(spec, '.'), int64(item.precision), 10)
	}
	return string(append(spec, verb))
}

func (item *conversion) decimal(n int) string {
	switch {
	case item.flags == "" && item.width == 0 && item.precision < 0:
		return strconv.Itoa(n)
	case n == 0 && item.precision == 0:
		return item.pad(item.plus()) // Go would drop the sign with the digit.
	}
	return fmt.Sprintf(item.inGo('d', "-+ 0"), n)
}

// plus is what stands before a number that is not negative.
func (item *conversion) plus() string {
	if item.has('+') {
		return "+"
	} else if item.has(' ') {
		return " "
	}
	return ""
}

// digits differs from Go in the prefix that # asks for: 0 has none, and it counts toward the width.
func (item *conversion) digits(n uint64) string {
	if n == 0 {
		if item.verb == 'o' && item.has('#') && item.precision == 0 {
			item.precision = 1
		}
		return fmt.Sprintf(item.inGo(item.verb, "-0"), n)
	}
	if item.verb != 'o' && item.precision < 0 && item.has('#') && item.has('0') && !item.has('-') {
		item.width = max(item.width-len("0x"), 0)
	}
	return fmt.Sprintf(item.inGo(item.verb, "-0#"), n)
}

func (item *conversion) float(f float64) string {
	if lua.IsFinite(f) {
		if item.precision < 0 {
			item.precision = 6
		}
		return fmt.Sprintf(item.inGo(item.verb, "-+ #0"), f)
	}
	name := lua.Number(f).String()
	if name[0] != '-' {
		name = item.plus() + name
	}
	if item.verb == 'E' || item.verb == 'G' {
		name = strings.ToUpper(name)
	}
	return item.pad(name)
}

// text ends a string at a zero byte, as C does, unless it is so long that Lua does not hand it to C.
func (item *conversion) text(s string) string {
	if item.precision < 0 && len(s) >= 100 {
		return s
	}
	s = lua.UntilNUL(s)
	if item.precision >= 0 {
		s = s[:min(len(s), item.precision)]
	}
	return item.pad(s)
}

// pad counts bytes, where Go's fmt would count runes.
func (item *conversion) pad(s string) string {
	padding := strings.Repeat(" ", max(item.width-len(s), 0))
	if item.has('-') {
		return s + padding
	}
	return padding + s
}

func (item *conversion) has(flag byte) bool { return strings.IndexByte(item.flags, flag) >= 0 }
