package replica

import (
	"bufio"
	"bytes"
	"io"
	"strconv"
	"strings"
)

// markLength is the size of the random mark that ends a file of unknown length.
const markLength = 40

// transfer reads the RDB file of a full sync, and nothing after it.
//
//	$length CRLF file
//	$EOF:mark CRLF file mark
type transfer struct {
	in *bufio.Reader
	// mark is nil if the size is known, and otherwise size is 0.
	mark       []byte
	size, read int64
	ended      bool
	// failure is that of the connection, if it has failed.
	failure error
	// report is told of progress.
	report func(read int64)
}

func openTransfer(in *bufio.Reader) (*transfer, error) {
	line, err := readLine(in)
	if err != nil {
		return nil, err
	}
	t := &transfer{in: in, report: func(int64) {}}
	if mark, ok := strings.CutPrefix(line, "$EOF:"); ok && len(mark) == markLength {
		t.mark = []byte(mark)
		return t, nil
	}
	if size, err := strconv.ParseUint(line[1:], 10, 63); err == nil && line[0] == '$' {
		t.size = int64(size)
		return t, nil
	}
	return nil, unexpected("a full sync", line)
}

func (t *transfer) Read(p []byte) (n int, err error) {
	switch {
	case t.ended || t.mark == nil && t.read == t.size:
		return 0, io.EOF
	case t.mark == nil:
		n, err = t.in.Read(p[:min(int64(len(p)), t.size-t.read)])
	default:
		n, err = t.readMarked(p)
	}
	t.read += int64(n)
	if err != nil {
		t.failure = err
	}
	t.report(t.read)
	return n, err
}

// readMarked leaves in the buffer the last bytes, which may be the start of the mark.
func (t *transfer) readMarked(p []byte) (int, error) {
	ahead, err := t.in.Peek(markLength)
	if err != nil {
		return 0, err
	}
	if more, err := t.in.Peek(min(t.in.Buffered(), len(p)+markLength-1)); err == nil && len(more) > len(ahead) {
		ahead = more
	}
	size := bytes.Index(ahead, t.mark)
	t.ended = size == 0
	if t.ended {
		_, err := t.in.Discard(markLength)
		return 0, err
	}
	if size < 0 {
		size = len(ahead) - (markLength - 1)
	}
	return t.in.Discard(copy(p, ahead[:size]))
}
