package resp

import (
	"bytes"
	"math"

	"github.com/cairn/cairn/engine/number"
)

// Redis's limits on a request.
const (
	maxLine                 = 64 << 10
	maxUnauthenticatedArgs  = 10
	maxUnauthenticatedBytes = 16 << 10
)

// ProtocolError is a request that cannot be parsed. The connection ends after it.
type ProtocolError string

func (e ProtocolError) Error() string { return "ERR Protocol error: " + string(e) }

// Parser parses the requests of one connection.
type Parser struct {
	// MaxBulk is the longest argument allowed.
	MaxBulk int64
	// Unauthenticated applies the tight limits for a client that has yet to authenticate.
	Unauthenticated bool

	// How far an incomplete request has been checked, so that a long one that
	// arrives in small pieces is not scanned again from its start.
	checked, argsLeft int
	// needed is a length that it is known to reach.
	needed int
}

// Next parses the request at the start of buf and appends its arguments to
// args; they point into buf. size is the request's length, or 0 if it is
// incomplete, and then the next call must see the same bytes and more.
// A blank request has a size but no arguments.
func (p *Parser) Next(buf []byte, args [][]byte) (_ [][]byte, size int, err error) {
	if len(buf) == 0 {
		return args, 0, nil
	}
	if buf[0] != '*' {
		return p.inline(buf, args)
	}
	if p.argsLeft > 0 {
		if all, size, err := p.arguments(buf, p.checked, p.argsLeft, args); size == 0 {
			return all[:len(args)], 0, err
		}
	}
	count, at := shortLength(buf)
	if at == 0 {
		if count, at, err = length(buf, '*', "mbulk", "multibulk"); at == 0 {
			return args, 0, err
		}
	}
	switch {
	case count > math.MaxInt32:
		return args, 0, ProtocolError("invalid multibulk length")
	case p.Unauthenticated && count > maxUnauthenticatedArgs:
		return args, 0, ProtocolError("unauthenticated multibulk length")
	}
	all, size, err := p.arguments(buf, at, int(count), args)
	if size == 0 {
		return all[:len(args)], 0, err
	}
	return all, size, nil
}

func (p *Parser) arguments(buf []byte, at, count int, args [][]byte) (_ [][]byte, end int, err error) {
	for ; count > 0; count-- {
		rest := buf[at:]
		size, start := shortLength(rest)
		if start == 0 || rest[0] != '$' || size > p.MaxBulk {
			size, start, err = p.argumentLength(rest)
		}
		if start == 0 || size > int64(len(rest)-start-2) {
			p.checked = at
			p.argsLeft = count
			p.needed = at + start + int(size) + 2
			return args, 0, err
		}
		stop := start + int(size)
		args = append(args, rest[start:stop:stop])
		at = at + stop + 2
	}
	p.argsLeft = 0
	return args, at, nil
}

// argumentLength is length for an argument, within the limits.
func (p *Parser) argumentLength(rest []byte) (size int64, next int, err error) {
	switch size, next, err = length(rest, '$', "bulk", "bulk"); {
	case size < 0 || size > p.MaxBulk:
		return 0, 0, ProtocolError("invalid bulk length")
	case p.Unauthenticated && size > maxUnauthenticatedBytes:
		return 0, 0, ProtocolError("unauthenticated bulk length")
	}
	return size, next, err
}

// shortLength reads a header of one or two digits, which most are. next is 0 for any other.
func shortLength(line []byte) (n int64, next int) {
	if len(line) > 4 {
		first := line[1] - '0'
		second := line[2] - '0'
		if first < 10 && line[2] == '\r' {
			return int64(first), 4
		}
		if first-1 < 9 && second < 10 && line[3] == '\r' {
			return int64(first*10 + second), 5
		}
	}
	return 0, 0
}

// length reads any header. next is 0 if it is incomplete or wrong. The two
// names are those that Redis's errors have for it.
func length(rest []byte, kind byte, shortName, name string) (n int64, next int, err error) {
	end := bytes.IndexByte(rest, '\r')
	switch {
	case end < 0 && len(rest) > maxLine:
		return 0, 0, ProtocolError("too big " + shortName + " count string")
	case end < 0 || end+2 > len(rest):
		return 0, 0, nil
	case rest[0] != kind:
		return 0, 0, ProtocolError("expected '" + string(kind) + "', got '" + string(rest[:1]) + "'")
	}
	n, ok := number.ParseInt(rest[1:end])
	if !ok {
		return 0, 0, ProtocolError("invalid " + name + " length")
	}
	return n, end + 2, nil
}

func (p *Parser) inline(buf []byte, args [][]byte) (_ [][]byte, size int, err error) {
	end := bytes.IndexByte(buf, '\n')
	if end < 0 {
		if len(buf) > maxLine {
			err = ProtocolError("too big inline request")
		}
		return args, 0, err
	}
	all, ok := appendWords(args, bytes.TrimSuffix(buf[:end], []byte{'\r'}))
	if !ok {
		return args, 0, ProtocolError("unbalanced quotes in request")
	}
	return all, end + 1, nil
}

// Restart forgets an incomplete request, so that Next may be given other bytes.
func (p *Parser) Restart() { p.argsLeft = 0 }

// Needed is a length that the incomplete request is known to reach, or 0.
func (p *Parser) Needed() int {
	if p.argsLeft == 0 {
		return 0
	}
	return p.needed
}
