package resp

import (
	"bytes"
	"math"

	"github.com/cairn/cairn/engine/number"
)

// Redis's limits on a request.
const (
	maxLine          = 64 << 10
	maxStrangerArgs  = 10
	maxStrangerBytes = 16 << 10
)

// ProtocolError is a request that cannot be parsed. The connection ends after it.
type ProtocolError string

func (e ProtocolError) Error() string { return "ERR Protocol error: " + string(e) }

// Parser parses the requests of one connection.
type Parser struct {
	// MaxBulk is the longest argument allowed.
	MaxBulk int64
	// Stranger applies the tight limits for a client that has yet to authenticate.
	Stranger bool

	// How far an incomplete request has been checked, so that a long one that
	// arrives in small pieces is not scanned again from its start.
	checked, argsLeft int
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
		if _, size, err = p.arguments(buf, p.checked, p.argsLeft, nil, false); size == 0 {
			return args, 0, err
		}
	}
	count, at := shortLength(buf, 0)
	if at == 0 {
		if count, at, err = length(buf, 0, "mbulk", "multibulk"); at == 0 {
			return args, 0, err
		}
	}
	switch {
	case count > math.MaxInt32:
		return args, 0, ProtocolError("invalid multibulk length")
	case p.Stranger && count > maxStrangerArgs:
		return args, 0, ProtocolError("unauthenticated multibulk length")
	}
	all, size, err := p.arguments(buf, at, int(count), args, true)
	if size == 0 {
		return all[:len(args)], 0, err
	}
	return all, size, nil
}

func (p *Parser) arguments(buf []byte, at, count int, args [][]byte, keep bool) (_ [][]byte, end int, err error) {
	for ; count > 0; count-- {
		size, start := shortLength(buf, at)
		if start == 0 || buf[at] != '$' {
			size, start, err = length(buf, at, "bulk", "bulk")
		}
		switch {
		case start == 0:
		case size < 0 || size > p.MaxBulk:
			err = ProtocolError("invalid bulk length")
		case p.Stranger && size > maxStrangerBytes:
			err = ProtocolError("unauthenticated bulk length")
		case size <= int64(len(buf)-start-2):
			stop := start + int(size)
			if keep {
				args = append(args, buf[start:stop:stop])
			}
			at = stop + 2
			continue
		}
		p.checked, p.argsLeft = at, count
		return args, 0, err
	}
	p.argsLeft = 0
	return args, at, nil
}

// shortLength reads a header of one or two digits, which most are. next is 0 for any other.
func shortLength(buf []byte, at int) (n int64, next int) {
	if at+5 > len(buf) {
		return 0, 0
	}
	line := (*[5]byte)(buf[at:])
	first, second := line[1]-'0', line[2]-'0'
	if first < 10 && line[2] == '\r' {
		return int64(first), at + 4
	}
	if first-1 < 9 && second < 10 && line[3] == '\r' {
		return int64(first*10 + second), at + 5
	}
	return 0, 0
}

// length reads any header. next is 0 if it is incomplete or wrong. The two
// names are those that Redis's errors have for it.
func length(buf []byte, at int, shortName, name string) (n int64, next int, err error) {
	rest := buf[at:]
	end := bytes.IndexByte(rest, '\r')
	switch {
	case end < 0 && len(rest) > maxLine:
		return 0, 0, ProtocolError("too big " + shortName + " count string")
	case end < 0 || end+2 > len(rest):
		return 0, 0, nil
	case at > 0 && rest[0] != '$':
		return 0, 0, ProtocolError("expected '$', got '" + string(rest[:1]) + "'")
	}
	n, ok := number.ParseInt(rest[1:end])
	if !ok {
		return 0, 0, ProtocolError("invalid " + name + " length")
	}
	return n, at + end + 2, nil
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
