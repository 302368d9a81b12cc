package resp

import (
	"encoding/hex"
	"strings"
)

// SplitLine splits an inline command or a line of redis.conf into words.
// Double quotes take C's escapes, single quotes only \'. ok is false if a
// quote is left open or is closed in the middle of a word.
func SplitLine(line []byte) (words [][]byte, ok bool) { return appendWords(nil, line) }

func appendWords(words [][]byte, line []byte) (_ [][]byte, ok bool) {
	for {
		for len(line) > 0 && isSpace(line[0]) {
			line = line[1:]
		}
		if len(line) == 0 || line[0] == 0 {
			return words, true
		}
		end := 0
		for end < len(line) && strings.IndexByte(" \t\r\n\"'\x00", line[end]) < 0 {
			end++
		}
		word := line[:end:end]
		line = line[end:]
		if len(line) > 0 && (line[0] == '"' || line[0] == '\'') {
			word, line, ok = unquote(word, line)
			if !ok {
				return nil, false
			}
		}
		words = append(words, word)
	}
}

// unquote appends the quoted text at the start of line to word.
func unquote(word, line []byte) (_, rest []byte, ok bool) {
	quote := line[0]
	rest = line[1:]
	for len(rest) > 0 && rest[0] != 0 {
		char, size := rest[0], 1
		switch {
		case char == quote:
			return word, rest[1:], len(rest) == 1 || rest[1] == 0 || isSpace(rest[1])
		case char != '\\' || len(rest) == 1:
		case quote == '"':
			char, size = unescape(rest)
		case rest[1] == quote:
			char = quote
			size = 2
		}
		word = append(word, char)
		rest = rest[size:]
	}
	return nil, nil, false
}

func unescape(text []byte) (char byte, size int) {
	if len(text) >= 4 && text[1] == 'x' {
		var decoded [1]byte
		if _, err := hex.Decode(decoded[:], text[2:4]); err == nil {
			return decoded[0], 4
		}
	}
	if i := strings.IndexByte(escapeLetters, text[1]); i >= 0 {
		return escapedBytes[i], 2
	}
	return text[1], 2
}

const (
	escapeLetters = `nrtba"\`
	escapedBytes  = "\n\r\t\b\a\"\\"
)

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

// AppendQuoted appends text in double quotes, as printable ASCII that SplitLine reads back.
func AppendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for i, c := range text {
		switch escape := strings.IndexByte(escapedBytes, c); {
		case escape >= 0:
			dst = append(dst, '\\', escapeLetters[escape])
		case c < ' ' || c > '~':
			dst = hex.AppendEncode(append(dst, `\x`...), text[i:i+1])
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
