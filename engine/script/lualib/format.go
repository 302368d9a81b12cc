package lualib

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/script/lua"
)

// conversion is one % item of C's printf.
type conversion struct {
	// The flags -, +, space, # and 0.
	left, plus, space, alternate, zeros bool

	width     int
	precision int // -1 if not given
	verb      byte
}

func format(c lua.Call) lua.Value {
	template := c.Text(1)
	out := newBuilder(c)
	for n := 2; ; {
		template = out.writeUntilPercent(template)
		if template == "" {
			return out.value()
		}
		out.reserve(1)
		if strings.HasPrefix(template, "%%") {
			out.writeByte('%')
			template = template[2:]
			continue
		}
		c.Check(n <= len(c.Args), n, "no value")
		var item conversion
		template = item.parse(c, template[1:])
		item.write(&out, n)
		n++
	}
}

func (item *conversion) parse(c lua.Call, text string) (rest string) {
	rest = text
	for rest != "" && item.takeFlag(rest[0]) {
		rest = rest[1:]
	}
	if len(text)-len(rest) > 5 {
		c.Fail("invalid format (repeated flags)")
	}
	item.precision = -1
	if rest != "" && isDigit(rest[0]) {
		item.width, rest = twoDigits(c, rest)
	}
	if strings.HasPrefix(rest, ".") {
		item.precision, rest = twoDigits(c, rest[1:])
	}
	if rest == "" {
		c.Fail("invalid option '%%' to 'format'")
	}
	item.verb = rest[0]
	return rest[1:]
}

func (item *conversion) takeFlag(c byte) (isFlag bool) {
	switch c {
	case '-':
		item.left = true
	case '+':
		item.plus = true
	case ' ':
		item.space = true
	case '#':
		item.alternate = true
	case '0':
		item.zeros = true
	default:
		return false
	}
	return true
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
	for rest = text; rest != "" && isDigit(rest[0]); rest = rest[1:] {
		n = min(10*n+int(rest[0]-'0'), math.MaxInt32)
	}
	if len(rest) == len(text) {
		return otherwise, rest
	}
	return n, rest
}

// write converts the nth argument.
func (item *conversion) write(out *builder, n int) {
	start := len(out.bytes)
	// Zeros that fill the width go after a sign or a prefix. It stays negative if spaces are to fill it.
	zerosAt := -1
	switch item.verb {
	case 'd', 'i', 'u', 'o', 'x', 'X':
		zerosAt = item.integer(out, out.Number(n))
	case 'e', 'E', 'f', 'g', 'G':
		zerosAt = item.float(out, out.Number(n))
	case 'c':
		out.writeByte(byte(out.Int(n)))
	case 'q':
		text := out.Text(n)
		out.Take(len(text) + len(`000`)*strings.Count(text, "\x00"))
		out.write(`"` + quoting.Replace(text) + `"`)
		return
	case 's':
		out.write(item.text(out.Text(n)))
	default:
		out.Fail("invalid option '%%%c' to 'format'", item.verb)
	}
	switch missing := item.width - (len(out.bytes) - start); {
	case missing <= 0:
	case item.left:
		out.fill(len(out.bytes), ' ', missing)
	case item.zeros && zerosAt >= 0:
		out.fill(zerosAt, '0', missing)
	default:
		out.fill(start, ' ', missing)
	}
	if item.verb == 'c' {
		out.bytes = out.bytes[:start+len(lua.UntilNUL(string(out.bytes[start:])))]
	}
}

// fill inserts a byte that many times.
func (b *builder) fill(at int, c byte, count int) {
	b.bytes = slices.Grow(b.bytes, count)[:len(b.bytes)+count]
	copy(b.bytes[at+count:], b.bytes[at:])
	for i := range count {
		b.bytes[at+i] = c
	}
}

var quoting = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`)

// unsigned converts as C does on amd64.
func unsigned(f float64) uint64 {
	if f >= 1<<63 {
		return uint64(lua.Truncate(f-(1<<63))) ^ 1<<63
	}
	return uint64(lua.Truncate(f))
}

func (item *conversion) sign(out *builder, negative bool) {
	switch {
	case negative:
		out.writeByte('-')
	case item.plus:
		out.writeByte('+')
	case item.space:
		out.writeByte(' ')
	}
}

func (item *conversion) integer(out *builder, f float64) (zerosAt int) {
	start := len(out.bytes)
	magnitude := unsigned(f)
	base := 10
	switch item.verb {
	case 'd', 'i':
		n := lua.Truncate(f)
		item.sign(out, n < 0)
		magnitude = uint64(max(n, -n))
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
		if item.alternate && magnitude != 0 {
			out.write("0x")
		}
	}
	digits := len(out.bytes)
	switch {
	case magnitude == 0 && item.precision == 0:
	case base == 10 && magnitude <= math.MaxInt64:
		out.bytes = number.AppendInt(out.bytes, int64(magnitude))
	default:
		out.bytes = strconv.AppendUint(out.bytes, magnitude, base)
	}
	if missing := item.precision - (len(out.bytes) - digits); missing > 0 {
		out.fill(digits, '0', missing)
	}
	if base == 8 && item.alternate && (len(out.bytes) == digits || out.bytes[digits] != '0') {
		out.fill(digits, '0', 1)
	}
	if item.verb == 'X' {
		shiftCase(out.bytes[start:], 'a', 'A')
	}
	if item.precision >= 0 {
		return -1
	}
	return digits
}

func (item *conversion) float(out *builder, f float64) (zerosAt int) {
	item.sign(out, math.Signbit(f))
	digits := len(out.bytes)
	precision := item.precision
	if precision < 0 {
		precision = 6
	}
	if item.alternate && lua.IsFinite(f) {
		out.bytes = fmt.Appendf(out.bytes, "%#.*"+string(item.verb), precision, math.Abs(f))
	} else {
		out.bytes = lua.AppendFormatted(out.bytes, math.Abs(f), item.verb, precision)
	}
	if lua.IsFinite(f) {
		return digits
	}
	if item.verb == 'E' || item.verb == 'G' {
		shiftCase(out.bytes[digits:], 'a', 'A')
	}
	return -1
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
	return s
}
