package resp

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/cairn/cairn/engine/number"
)

// maxDepth bounds the nesting of a reply that another server sends.
const maxDepth = 10_000

// Reply is a parsed reply.
type Reply struct {
	// Type is the protocol's first byte: one of +-:$*_,#(=!%~>
	Type byte
	// Text is a string's content, or the line of any other reply but an aggregate.
	Text []byte
	// Int is an integer, or 1 or 0 for a boolean.
	Int int64
	// Items are an aggregate's parts; a map's are its keys and values in turn.
	Items []Reply
	Null  bool
}

// ReadReply reads one reply. Attributes are skipped.
func ReadReply(r *bufio.Reader) (Reply, error) { return readReply(r, 0) }

func readReply(r *bufio.Reader, depth int) (Reply, error) {
	line, err := r.ReadBytes('\n')
	if err != nil {
		return Reply{}, err
	}
	if len(line) < 3 || depth > maxDepth {
		return Reply{}, badReply(line)
	}
	reply := Reply{Type: line[0], Text: line[1 : len(line)-2]}
	n, isNumber := number.ParseInt(reply.Text)
	switch kind := reply.Type; {
	case kind == '+' || kind == '-' || kind == ',' || kind == '(':
	case kind == '#':
		reply.Int = int64(bytes.Count(reply.Text, []byte{'t'}))
	case kind == ':' && isNumber:
		reply.Int = n
	case kind == '_' || n == -1 && (kind == '$' || kind == '*'):
		reply.Text = nil
		reply.Null = true
	case !isNumber || n < 0 || n > 1<<40:
		err = badReply(line)
	case kind == '$' || kind == '=' || kind == '!':
		reply.Text, err = readText(r, n)
	case kind == '*' || kind == '~' || kind == '>':
		err = reply.readItems(r, n, depth)
	case kind == '%' || kind == '|':
		if err = reply.readItems(r, 2*n, depth); err == nil && kind == '|' {
			return readReply(r, depth+1)
		}
	default:
		err = badReply(line)
	}
	return reply, err
}

func badReply(line []byte) error { return fmt.Errorf("not a Redis reply: %.40q", line) }

// readText takes memory as bytes arrive, not on the declared size.
func readText(r *bufio.Reader, size int64) ([]byte, error) {
	text := make([]byte, 0, min(size, ChunkSize))
	for int64(len(text)) < size {
		piece, err := r.Peek(int(min(size-int64(len(text)), int64(r.Size()))))
		if err != nil {
			return nil, io.ErrUnexpectedEOF
		}
		text = append(text, piece...)
		_, _ = r.Discard(len(piece)) // cannot fail after Peek
	}
	_, err := r.Discard(2)
	return text, err
}

func (reply *Reply) readItems(r *bufio.Reader, n int64, depth int) error {
	reply.Text = nil
	reply.Items = make([]Reply, 0, min(n, 1024))
	for range n {
		item, err := readReply(r, depth+1)
		if err != nil {
			return err
		}
		reply.Items = append(reply.Items, item)
	}
	return nil
}

// IsError reports whether the reply is an error.
func (reply Reply) IsError() bool { return reply.Type == '-' || reply.Type == '!' }

// String renders the reply on one line: scalars as their text, a null as
// (nil), an aggregate in brackets.
func (reply Reply) String() string {
	switch {
	case reply.Null:
		return "(nil)"
	case reply.Type == ':':
		return strconv.FormatInt(reply.Int, 10)
	case reply.Items == nil:
		return string(reply.Text)
	}
	parts := make([]string, len(reply.Items))
	for i, item := range reply.Items {
		parts[i] = item.String()
	}
	return "[" + strings.Join(parts, " ") + "]"
}

// WithoutEcho cuts from an error the arguments that a server repeats of an unknown command, such as AUTH's password.
func WithoutEcho(line string) string {
	line, _, _ = strings.Cut(line, ", with args")
	return line
}
