package lua

import (
	"fmt"
	"strings"
)

// The kinds of token that stand for more than themselves. The kind of a keyword or a symbol is its text.
const (
	nameToken   = "<name>"
	numberToken = "<number>"
	stringToken = "<string>"
	endToken    = "<eof>"
)

type token struct {
	kind string
	// written is the token as the source has it.
	written string
	// value is that of a number or a string.
	value Value
}

// shown is the token as an error message quotes it.
func (t token) shown() string {
	switch {
	case t.kind == nameToken || t.kind == numberToken:
		return t.written
	case t.kind == stringToken:
		delimiter := 1
		if t.written[0] == '[' {
			delimiter = len("[[") + strings.IndexByte(t.written[1:], '[')
		}
		return t.written[:delimiter] + t.value.Text() + t.written[len(t.written)-delimiter:]
	case t.kind[0] < ' ' || t.kind[0] == 0x7f:
		return fmt.Sprintf("char(%d)", t.kind[0])
	}
	return t.kind
}

// scanner splits a source into tokens. Their texts may be parts of the source.
type scanner struct {
	// name is the chunk's, as syntax errors show it.
	name string
	rest string
	// line is where the last token that was scanned ends.
	line int
}

// SyntaxError says why a source is not Lua.
type SyntaxError string

func (e SyntaxError) Error() string { return string(e) }

func (s *scanner) fail(message string) {
	panic(SyntaxError(fmt.Sprintf("%s:%d: %s", s.name, s.line, message)))
}

func (s *scanner) failNear(message, near string) { s.fail(message + " near '" + UntilNUL(near) + "'") }

// peek is a byte of what is left, or zero past the end.
func (s *scanner) peek(i int) byte {
	if i < len(s.rest) {
		return s.rest[i]
	}
	return 0
}

// has reports whether a byte of what is left is in a set. Lua asks C, for which every set has a zero byte.
func (s *scanner) has(i int, set string) bool {
	return i < len(s.rest) && (s.rest[i] == 0 || strings.IndexByte(set, s.rest[i]) >= 0)
}

func (s *scanner) take(length int) string {
	taken := s.rest[:length]
	s.rest = s.rest[length:]
	return taken
}

// span is the end of the bytes, starting at from, that are of a class.
func (s *scanner) span(from int, class func(byte) bool) int {
	for class(s.peek(from)) {
		from++
	}
	return from
}

func isDigit(b byte) bool    { return '0' <= b && b <= '9' }
func isNameByte(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' || b == '_' || isDigit(b) }
func isBreak(b byte) bool    { return b == '\n' || b == '\r' }

// skipBreak takes \n, \r, or one of each in either order.
func (s *scanner) skipBreak() {
	first := s.take(1)[0]
	if second := s.peek(0); isBreak(second) && second != first {
		s.take(1)
	}
	s.line++
}

func (s *scanner) scan() token {
	s.skipBlanks()
	switch first := s.peek(0); {
	case s.rest == "":
		return token{kind: endToken}
	case isDigit(first) || first == '.' && isDigit(s.peek(1)):
		return s.scanNumber()
	case isNameByte(first):
		return wordToken(s.take(s.span(1, isNameByte)))
	case first == '"' || first == '\'':
		return s.stringFrom(s.rest, s.scanQuoted)
	case first == '[' && (s.peek(1) == '[' || s.peek(1) == '='):
		return s.stringFrom(s.rest, s.scanLongString)
	}
	return token{kind: s.scanSymbol()}
}

func (s *scanner) skipBlanks() {
	for {
		switch first := s.peek(0); {
		case isBreak(first):
			s.skipBreak()
		case first == ' ' || first == '\t' || first == '\v' || first == '\f':
			s.take(1)
		case first == '-' && s.peek(1) == '-':
			s.take(len("--"))
			s.skipComment()
		default:
			return
		}
	}
}

func (s *scanner) skipComment() {
	if level, whole := s.bracket('['); whole {
		s.scanBracketed(level, "comment")
	} else if end := strings.IndexAny(s.rest, "\r\n"); end >= 0 {
		s.take(end)
	} else {
		s.rest = ""
	}
}

func wordToken(word string) token {
	switch word {
	case "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "if", "in",
		"local", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while":
		return token{kind: word}
	}
	return token{kind: nameToken, written: word}
}

// scanSymbol also takes a byte that means nothing, which is for the parser to refuse.
func (s *scanner) scanSymbol() string {
	switch first := s.peek(0); {
	case strings.IndexByte("=~<>", first) >= 0 && s.peek(1) == '=':
		return s.take(len("=="))
	case first != '.' || !s.has(1, "."):
		return s.take(1)
	case s.has(2, "."):
		s.take(len("..."))
		return "..."
	}
	s.take(len(".."))
	return ".."
}

// scanNumber takes all that looks like a part of the numeral, so that 3x is an error and not two tokens.
func (s *scanner) scanNumber() token {
	end := s.span(0, func(b byte) bool { return isDigit(b) || b == '.' })
	if s.has(end, "eE") {
		end++
		if s.has(end, "+-") {
			end++
		}
	}
	written := s.take(s.span(end, isNameByte))
	f, ok := ParseNumber(written)
	if !ok {
		s.failNear("malformed number", written)
	}
	return token{kind: numberToken, written: written, value: Number(f)}
}
