package lualib

import (
	"fmt"
	"math"

	"github.com/cairn/cairn/engine/script/lua"
)

// arrayMark, in a metatable, makes cjson write even an empty table as an array.
const arrayMark = "__is_cjson_array"

// The values of a setting that is a switch. Only encode_invalid_numbers has the third.
const (
	off = iota
	on
	asNull
)

// jsonSettings belong to one cjson table, and outlast a script as they do in Redis.
type jsonSettings struct {
	sparseConvert, sparseRatio, sparseSafe int
	encodeDepth, decodeDepth, precision    int
	encodeInvalid, decodeInvalid           int
	keepBuffer, markArrays                 int
}

// setting reads an argument, if it is given, into a variable, and returns the variable.
type setting func(c lua.Call, n int) lua.Value

func openJSON() *lua.Table {
	s := &jsonSettings{
		sparseRatio: 2, sparseSafe: 10, encodeDepth: 1000, decodeDepth: 1000,
		precision: lua.Digits, decodeInvalid: on, keepBuffer: on,
	}
	t := Functions{
		"encode": s.encode, "decode": s.decode, "new": newJSON,
		"encode_sparse_array":        configuring(toggle(&s.sparseConvert), between(&s.sparseRatio, 0, math.MaxInt32), between(&s.sparseSafe, 0, math.MaxInt32)),
		"encode_max_depth":           configuring(between(&s.encodeDepth, 1, math.MaxInt32)),
		"decode_max_depth":           configuring(between(&s.decodeDepth, 1, math.MaxInt32)),
		"encode_number_precision":    configuring(between(&s.precision, 1, lua.Digits)),
		"encode_keep_buffer":         configuring(toggle(&s.keepBuffer)),
		"encode_invalid_numbers":     configuring(toggle(&s.encodeInvalid, "null")),
		"decode_invalid_numbers":     configuring(toggle(&s.decodeInvalid)),
		"decode_array_with_array_mt": configuring(toggle(&s.markArrays)),
	}.Table()
	t.SetField("null", lua.Null)
	t.SetField("_NAME", lua.String("cjson"))
	t.SetField("_VERSION", lua.String("2.1.0"))
	return t
}

func newJSON(lua.Call) lua.Value {
	t := openJSON()
	t.ReadOnly = false
	return t.Value()
}

func configuring(settings ...setting) lua.Native {
	return func(c lua.Call) lua.Value {
		c.Check(len(c.Args) <= len(settings), len(settings)+1, "found too many arguments")
		for i, apply := range settings {
			c.Push(apply(c, i+1))
		}
		return lua.Pushed
	}
}

func between(to *int, least, most int) setting {
	return func(c lua.Call, n int) lua.Value {
		given := c.IntOr(n, *to)
		c.Check(least <= given && given <= most, 1, fmt.Sprintf("expected integer between %d and %d", least, most))
		*to = given
		return lua.Int(given)
	}
}

func toggle(to *int, more ...string) setting {
	words := append([]string{off: "off", on: "on"}, more...)
	return func(c lua.Call, n int) lua.Value {
		switch given := c.Arg(n); {
		case given.Kind() != lua.BoolKind:
			*to = option(c, n, words[*to], words...)
		case given.Truthy():
			*to = on
		default:
			*to = off
		}
		if *to > on {
			return lua.String(words[*to])
		}
		return lua.Bool(*to == on)
	}
}

type jsonEncoder struct {
	builder
	*jsonSettings
}

func (s *jsonSettings) encode(c lua.Call) lua.Value {
	c.Check(len(c.Args) == 1, 1, "expected 1 argument")
	e := jsonEncoder{newBuilder(c), s}
	e.encodeValue(c.Arg(1), 0)
	return e.value()
}

func (e *jsonEncoder) refuse(v lua.Value, why string) {
	e.Fail("Cannot serialise %s: %s", v.Kind(), why)
}

func (e *jsonEncoder) encodeValue(v lua.Value, depth int) {
	e.reserve(0)
	switch v.Kind() {
	case lua.NilKind, lua.UserdataKind:
		e.write("null")
	case lua.BoolKind:
		e.write(v.String())
	case lua.NumberKind:
		e.encodeNumber(v)
	case lua.StringKind:
		e.encodeText(v.Text())
	case lua.TableKind:
		depth++
		if depth > min(e.encodeDepth, maxDecodedDepth) {
			e.Fail("Cannot serialise, excessive nesting (%d)", depth)
		}
		e.encodeTable(v.Table(), depth)
	default:
		e.refuse(v, "type not supported")
	}
}

func (e *jsonEncoder) encodeNumber(v lua.Value) {
	switch f := v.Float(); {
	case lua.IsFinite(f) && e.precision == lua.Digits:
		e.bytes = lua.AppendNumber(e.bytes, f)
	case !lua.IsFinite(f) && e.encodeInvalid == off:
		e.refuse(v, "must not be NaN or Inf")
	case !lua.IsFinite(f) && e.encodeInvalid == asNull:
		e.bytes = append(e.bytes, "null"...)
	case math.IsNaN(f):
		e.bytes = append(e.bytes, "nan"...)
	default:
		e.bytes = lua.AppendFormatted(e.bytes, f, 'g', e.precision)
	}
}

// The bytes that JSON escapes by a letter, and those letters.
const (
	jsonEscaped = "\"\\/\b\f\n\r\t"
	jsonLetters = `"\/bfnrt`
)

// jsonEscapes is empty for the bytes that stand for themselves, valid UTF-8 or not.
var jsonEscapes = func() (escapes [256]string) {
	for c := range escapes {
		if c < ' ' || c == 0x7f {
			escapes[c] = fmt.Sprintf(`\u%04x`, c)
		}
	}
	for i, c := range []byte(jsonEscaped) {
		escapes[c] = `\` + jsonLetters[i:i+1]
	}
	return escapes
}()

var needNoEscape = func() (s byteSet) {
	for c, escape := range jsonEscapes {
		if escape == "" {
			s.add(byte(c))
		}
	}
	return s
}()

func (e *jsonEncoder) encodeText(text string) {
	e.writeByte('"')
	for {
		plain := needNoEscape.leading(text)
		e.write(text[:plain])
		if plain == len(text) {
			break
		}
		e.write(jsonEscapes[text[plain]])
		text = text[plain+1:]
	}
	e.writeByte('"')
}

func (e *jsonEncoder) encodeTable(t *lua.Table, depth int) {
	length, isArray := e.arrayLength(t)
	if !isArray {
		e.encodeObject(t, depth)
		return
	}
	e.writeByte('[')
	for i := range length {
		if i > 0 {
			e.writeByte(',')
		}
		e.encodeValue(t.At(i+1), depth)
	}
	e.writeByte(']')
}

func (e *jsonEncoder) arrayLength(t *lua.Table) (length int, isArray bool) {
	if t.Meta != nil && t.Meta.Field(arrayMark).Truthy() {
		return t.Len(), true
	}
	count, largest, isArray := shape(t)
	sparse := isArray && e.sparseRatio > 0 && largest > count*e.sparseRatio && largest > e.sparseSafe
	if sparse && e.sparseConvert == off {
		e.refuse(t.Value(), "excessively sparse array")
	}
	return largest, isArray && !sparse && count > 0
}

func (e *jsonEncoder) encodeObject(t *lua.Table, depth int) {
	e.writeByte('{')
	start := len(e.bytes)
	for key, v := range t.All {
		if len(e.bytes) > start {
			e.writeByte(',')
		}
		switch key.Kind() {
		case lua.StringKind:
			e.encodeText(key.Text())
		case lua.NumberKind:
			e.writeByte('"')
			e.encodeNumber(key)
			e.writeByte('"')
		default:
			e.refuse(key, "table key must be a number or string")
		}
		e.writeByte(':')
		e.encodeValue(v, depth)
	}
	e.writeByte('}')
}
