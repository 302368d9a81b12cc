package writes

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/tools/jsonl"
)

// A line of text shows no more than this of a command.
const (
	shownArgs  = 16
	shownBytes = 200
)

// AppendText appends one line for people: sequence number, time, database, cause and command.
func (w *Write) AppendText(dst []byte) []byte {
	dst = append(strconv.AppendUint(dst, w.Seq, 10), ' ')
	dst = w.Time.AppendFormat(dst, recovery.TimeLayout)
	dst = strconv.AppendInt(append(dst, " db"...), int64(w.DB), 10)
	dst = append(append(dst, ' '), w.Cause.String()...)
	for _, arg := range w.Args[:min(len(w.Args), shownArgs)] {
		dst = appendWord(append(dst, ' '), arg[:min(len(arg), shownBytes)])
		if len(arg) > shownBytes {
			dst = fmt.Appendf(dst, "...(%d bytes)", len(arg))
		}
	}
	if len(w.Args) > shownArgs {
		dst = fmt.Appendf(dst, " ...(%d more)", len(w.Args)-shownArgs)
	}
	return append(dst, '\n')
}

// appendWord quotes whatever could be misread, or could control a terminal.
func appendWord(dst, word []byte) []byte {
	if len(word) == 0 || bytes.ContainsFunc(word, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\\' }) {
		return strconv.AppendQuote(dst, string(word))
	}
	return append(dst, word...)
}

// AppendJSON appends one line of JSON, with the whole command.
func (w *Write) AppendJSON(dst []byte) []byte {
	dst = strconv.AppendUint(append(dst, `{"seq":`...), w.Seq, 10)
	dst = w.Time.UTC().AppendFormat(append(dst, `,"time":"`...), recovery.TimeLayout)
	dst = strconv.AppendInt(append(dst, `","db":`...), int64(w.DB), 10)
	dst = append(append(append(dst, `,"cause":"`...), w.Cause.String()...), `","command":[`...)
	for i, arg := range w.Args {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = jsonl.AppendText(dst, arg)
	}
	return append(dst, "]}\n"...)
}
