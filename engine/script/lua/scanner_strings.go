package lua

import (
	"math"
	"strings"
)

// stringFrom makes a token of what scan takes from the start of source.
func (s *scanner) stringFrom(source string, scan func() string) token {
	text := scan()
	return token{kind: stringToken, written: source[:len(source)-len(s.rest)], value: String(text)}
}

func (s *scanner) scanQuoted() string {
	quote := s.take(1)
	var text []byte
	for {
		end := strings.IndexAny(s.rest, quote+"\\\r\n")
		if end < 0 {
			s.failNear("unfinished string", endToken)
		}
		plain := s.take(end)
		if text == nil && s.peek(0) == quote[0] {
			s.take(1)
			return plain
		}
		text = append(text, plain...)
		switch s.take(1) {
		case quote:
			return string(text)
		case `\`:
			escaped, ok := s.scanEscape()
			if !ok {
				s.failNear("escape sequence too large", quote+string(text))
			}
			text = append(text, escaped)
		default:
			s.failNear("unfinished string", quote+string(text))
		}
	}
}

// scanEscape reads what follows a backslash. ok is false for a number that is no byte.
func (s *scanner) scanEscape() (escaped byte, ok bool) {
	const letters, meanings = "abfnrtv", "\a\b\f\n\r\t\v"
	switch first := s.peek(0); {
	case s.rest == "":
		s.failNear("unfinished string", endToken)
	case isBreak(first):
		s.skipBreak()
		return '\n', true
	case isDigit(first):
		code := 0
		for digits := 0; digits < 3 && isDigit(s.peek(0)); digits++ {
			code = 10*code + int(s.take(1)[0]-'0')
		}
		return byte(code), code <= math.MaxUint8
	}
	escaped = s.take(1)[0]
	if letter := strings.IndexByte(letters, escaped); letter >= 0 {
		return meanings[letter], true
	}
	return escaped, true
}

// bracket looks for a long bracket such as [==[, whose level is its number of equals signs.
func (s *scanner) bracket(side byte) (level int, whole bool) {
	if s.peek(0) != side {
		return 0, false
	}
	end := s.span(1, func(b byte) bool { return b == '=' })
	return end - 1, s.peek(end) == side
}

func (s *scanner) scanLongString() string {
	level, whole := s.bracket('[')
	if !whole {
		s.failNear("invalid long string delimiter", s.rest[:1+level])
	}
	return s.scanBracketed(level, "string")
}

// scanBracketed reads a long string or comment. Every line break in it becomes \n, but a leading one is left out.
func (s *scanner) scanBracketed(level int, what string) string {
	s.take(len("[[") + level)
	if isBreak(s.peek(0)) {
		s.skipBreak()
	}
	var text []byte
	for {
		end := strings.IndexAny(s.rest, "]\r\n")
		if end < 0 {
			s.failNear("unfinished long "+what, endToken)
		}
		text = append(text, s.take(end)...)
		if found, whole := s.bracket(']'); whole && found == level {
			s.take(len("]]") + level)
			return string(text)
		}
		if isBreak(s.peek(0)) {
			s.skipBreak()
			text = append(text, '\n')
		} else {
			text = append(text, s.take(1)...)
		}
	}
}
