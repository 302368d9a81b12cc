package lualib

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cairn/cairn/engine/script/lua"
)

// jsonToken is a kind of token, or what is wrong with one.
type jsonToken uint8

const (
	invalidToken jsonToken = iota
	objectBegin
	objectEnd
	arrayBegin
	arrayEnd
	colon
	comma
	textToken
	numberToken
	boolToken
	nullToken
	endToken
	invalidNumber
	unfinishedText
	invalidEscape
	invalidUnicode
)

// String is the name that cjson's errors give it.
func (t jsonToken) String() string {
	return [...]string{
		invalidToken: "invalid token", objectBegin: "T_OBJ_BEGIN", objectEnd: "T_OBJ_END", arrayBegin: "T_ARR_BEGIN", arrayEnd: "T_ARR_END",
		colon: "T_COLON", comma: "T_COMMA", textToken: "T_STRING", numberToken: "T_NUMBER", boolToken: "T_BOOLEAN", nullToken: "T_NULL",
		endToken: "T_END", invalidNumber: "invalid number", unfinishedText: "unexpected end of string",
		invalidEscape: "invalid escape code", invalidUnicode: "invalid unicode escape code",
	}[t]
}

var punctuation = [256]jsonToken{'{': objectBegin, '}': objectEnd, '[': arrayBegin, ']': arrayEnd, ':': colon, ',': comma, 0: endToken}

// jsonDecoder is not encoding/json, since scripts rely on cjson's ways: bytes
// that are not UTF-8 pass, numbers are C's, and errors have its words.
type jsonDecoder struct {
	lua.Call
	*jsonSettings
	source string
	next   int
	// The last token read, or what was wrong with it, its offset, and its value if it has one.
	token  jsonToken
	start  int
	scalar lua.Value
}

func (s *jsonSettings) decode(c lua.Call) lua.Value {
	c.Check(len(c.Args) == 1, 1, "expected 1 argument")
	d := jsonDecoder{Call: c, jsonSettings: s, source: c.Text(1)}
	if len(d.source) >= 2 && strings.Contains(d.source[:2], "\x00") {
		c.Fail("JSON parser does not support UTF-16 or UTF-32")
	}
	d.scan()
	v := d.decodeValue(0)
	d.scan()
	d.expect(endToken, "the end")
	return v
}

func (d *jsonDecoder) expect(token jsonToken, described string) {
	if d.token != token {
		d.unexpected(described)
	}
}

func (d *jsonDecoder) unexpected(wanted string) {
	d.Fail("Expected %s but found %s at character %d", wanted, d.token, d.start+1)
}

// decodeValue starts at the last token read, and ends on the value's last.
func (d *jsonDecoder) decodeValue(depth int) lua.Value {
	d.Spend(0)
	switch d.token {
	case textToken, numberToken, boolToken, nullToken:
		return d.scalar
	case objectBegin:
		return d.decodeObject(d.descend(depth))
	}
	d.expect(arrayBegin, "value")
	return d.decodeArray(d.descend(depth))
}

func (d *jsonDecoder) descend(depth int) int {
	depth++
	if depth > min(d.decodeDepth, maxDecodedDepth) {
		d.Fail("Found too many nested data structures (%d) at character %d", depth, d.next)
	}
	d.scan()
	return depth
}

// skip takes the next byte if it is that one. It is quicker than scan, for a source without spaces.
func (d *jsonDecoder) skip(c byte) bool {
	if d.at(d.next) != c {
		return false
	}
	d.next++
	return true
}

// more reads what follows an element.
func (d *jsonDecoder) more(end jsonToken, described string) bool {
	if d.skip(',') {
		d.scan()
		return true
	}
	d.scan()
	if d.token == end {
		return false
	}
	d.expect(comma, described)
	d.scan()
	return true
}

// decodeObject gathers the fields on the stack, where a census sees them, and then makes a table of the right size.
func (d *jsonDecoder) decodeObject(depth int) lua.Value {
	mark := d.Mark()
	for more := d.token != objectEnd; more; more = d.more(objectEnd, "comma or object end") {
		d.expect(textToken, "object key string")
		d.Push(d.scalar)
		if !d.skip(':') {
			d.scan()
			d.expect(colon, "colon")
		}
		d.scan()
		d.Push(d.decodeValue(depth))
	}
	return d.ReleaseAsFields(mark).Value()
}

func (d *jsonDecoder) decodeArray(depth int) lua.Value {
	mark := d.Mark()
	for more := d.token != arrayEnd; more; more = d.more(arrayEnd, "comma or array end") {
		d.Push(d.decodeValue(depth))
	}
	t := d.ReleaseAsArray(mark)
	if d.markArrays == on {
		t.Meta = d.Record(arrayMark, lua.Bool(true)).Table()
	}
	return t.Value()
}

// at is zero at the end, as a C string is.
func (d *jsonDecoder) at(i int) byte {
	if i < len(d.source) {
		return d.source[i]
	}
	return 0
}

func (d *jsonDecoder) scan() {
	for c := d.at(d.next); c == ' ' || c == '\t' || c == '\n' || c == '\r'; c = d.at(d.next) {
		d.next++
	}
	d.start = d.next
	switch c, rest := d.at(d.next), d.source[min(d.next, len(d.source)):]; {
	case punctuation[c] != invalidToken:
		d.found(punctuation[c], 1, lua.Nil)
	case c == '"':
		d.scanText()
	case c == '-' || isDigit(c):
		d.scanNumber(rest)
	case strings.HasPrefix(rest, "true"):
		d.found(boolToken, len("true"), lua.Bool(true))
	case strings.HasPrefix(rest, "false"):
		d.found(boolToken, len("false"), lua.Bool(false))
	case strings.HasPrefix(rest, "null"):
		d.found(nullToken, len("null"), lua.Null)
	case d.decodeInvalid == on && onlyInC.MatchString(rest):
		d.scanNumber(rest)
	default:
		d.token = invalidToken
	}
}

func (d *jsonDecoder) found(token jsonToken, length int, scalar lua.Value) {
	d.token = token
	d.next = d.start + length
	d.scalar = scalar
}

var (
	// onlyInC starts a number that C reads and JSON does not have.
	onlyInC = regexp.MustCompile(`^(?i)(\+|-?(0[x\d]|inf|nan))`)
	cNumber = regexp.MustCompile(`^(?i)[-+]?(0x([\da-f]+\.?[\da-f]*|\.[\da-f]+)(p[-+]?\d+)?|(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?|nan)`)
)

var inNumbers = classSet("[%w+.-]")

func (d *jsonDecoder) scanNumber(rest string) {
	f, length := lua.LeadingDecimal(rest)
	ok := length > 0
	if more := inNumbers.leading(rest[length:]); more > 0 {
		length += more
		f, ok = lua.ParseNumber(rest[:length])
	}
	if !ok {
		length = len(cNumber.FindString(rest[:length]))
		f, ok = lua.ParseNumber(rest[:length])
	}
	d.found(numberToken, length, lua.Number(f))
	if !ok || d.decodeInvalid == off && onlyInC.MatchString(rest) {
		d.token = invalidNumber
	}
}

func (d *jsonDecoder) scanText() {
	var unescaped []byte
	copied := d.start + 1
	for i := copied; ; {
		i += plainLength(d.source[i:])
		switch d.at(i) {
		case 0:
			d.token = unfinishedText
			d.start = i
			return
		case '"':
			text := d.source[copied:i]
			if unescaped == nil {
				d.found(textToken, i+1-d.start, d.Part(d.source, text))
			} else {
				d.found(textToken, i+1-d.start, d.Finish(append(unescaped, text...)))
			}
			return
		case '\\':
			r, length, outcome := d.escape(i)
			if outcome != textToken {
				d.token = outcome
				d.start = i
				return
			}
			if unescaped == nil {
				unescaped = d.Buffer()
			}
			unescaped = utf8.AppendRune(append(unescaped, d.source[copied:i]...), r)
			i += length
			copied = i
		}
	}
}

var endsPlainText = [256]bool{0: true, '"': true, '\\': true}

// plainLength counts the bytes at the start of a string's text that stand for themselves.
func plainLength(text string) int {
	for i := range len(text) {
		if endsPlainText[text[i]] {
			return i
		}
	}
	return len(text)
}

// escape gives textToken as its outcome if all is well.
func (d *jsonDecoder) escape(i int) (r rune, length int, outcome jsonToken) {
	if letter := strings.IndexByte(jsonLetters, d.at(i+1)); letter >= 0 {
		return rune(jsonEscaped[letter]), 2, textToken
	}
	if d.at(i+1) != 'u' {
		return 0, 0, invalidEscape
	}
	r = d.codeUnit(i)
	if r >= 0 && !utf16.IsSurrogate(r) {
		return r, unitLength, textToken
	}
	r = utf16.DecodeRune(r, d.codeUnit(i+unitLength))
	if r != utf8.RuneError {
		return r, 2 * unitLength, textToken
	}
	return 0, 0, invalidUnicode
}

const unitLength = len(`\u0000`)

// codeUnit reads \uXXXX, or gives -1.
func (d *jsonDecoder) codeUnit(i int) rune {
	if i+unitLength <= len(d.source) && strings.HasPrefix(d.source[i:], `\u`) {
		if unit, err := strconv.ParseUint(d.source[i+2:i+unitLength], 16, 16); err == nil {
			return rune(unit)
		}
	}
	return -1
}
