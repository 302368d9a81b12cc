package foreign

import (
	"bytes"
	"fmt"
)

// TailError means that an AOF does not end with a whole command or transaction.
// Everything before that has been applied.
type TailError struct {
	// Corrupt counts the bytes from the first that cannot be a command to the end of the
	// file. It is 0 if the file merely stops within a command or a transaction, as it may after a crash.
	Corrupt int64
}

func (e *TailError) Error() string {
	if e.Corrupt == 0 {
		return "the AOF ends within a command or a transaction"
	}
	return fmt.Sprintf("bad format: the last %d bytes of the AOF do not start with a command, or have lost their CR LF line ends", e.Corrupt)
}

// isFramed reports whether text is one command exactly as Redis writes it, or the start of one.
//
// The parser of requests, like Redis's, does not look at line ends, and waits
// for more when it finds none. Alone, it would take a file whose line ends
// were converted, or a value that zeros have replaced, for a write that a crash cut short.
func isFramed(text []byte) bool {
	_, text, ok := cutHeader(text, '*')
	for ok && len(text) > 0 {
		var size int64
		size, text, ok = cutHeader(text, '$')
		if ok {
			text, ok = cutLineEnd(text[min(size, int64(len(text))):])
		}
	}
	return ok
}

// cutHeader takes a line with a length from the start of text, or as much of one as there is.
func cutHeader(text []byte, kind byte) (length int64, rest []byte, ok bool) {
	if text[0] != kind {
		return 0, nil, false
	}
	length, digits := leadingNumber(text[1:])
	rest, ok = cutLineEnd(text[1+digits:])
	return length, rest, ok && (digits > 0 || len(text) == 1)
}

func leadingNumber(text []byte) (number int64, digits int) {
	const maxDigits = 18
	for ; digits < min(len(text), maxDigits) && text[digits]-'0' < 10; digits++ {
		number = number*10 + int64(text[digits]-'0')
	}
	return number, digits
}

func cutLineEnd(text []byte) (rest []byte, ok bool) {
	const lineEnd = "\r\n"
	n := min(len(text), len(lineEnd))
	return text[n:], bytes.Equal(text[:n], []byte(lineEnd[:n]))
}

// isAnnotation reports whether line, which has no LF, is an annotation or the start of one.
func isAnnotation(line []byte) bool {
	const longest = 1024 // as in Redis
	isControl := func(r rune) bool { return r < ' ' }
	return line[0] == '#' && len(line) <= longest && !bytes.ContainsFunc(bytes.TrimSuffix(line, []byte("\r")), isControl)
}
