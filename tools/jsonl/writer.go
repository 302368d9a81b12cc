package jsonl

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"io"

	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/rdb"
)

const (
	flushSize = 128 << 10
	// longestText is the longest string that is read whole to see whether it is
	// UTF-8. Longer ones are base64, which a multiple of three splits cleanly.
	longestText = 3 << 20

	libraryType = "function"
)

// Writer writes keys. After an error, its output ends in an unfinished line.
type Writer struct {
	// NoValues leaves out the values, so that the lines cannot be restored.
	NoValues bool

	w     io.Writer
	buf   []byte
	chunk []byte
	err   error
}

// NewWriter returns a writer that buffers its output until Flush.
func NewWriter(w io.Writer) *Writer { return &Writer{w: w} }

// Flush writes what is buffered, and returns the first error of writing.
func (w *Writer) Flush() error {
	if w.err == nil {
		_, w.err = w.w.Write(w.buf)
	}
	w.buf = w.buf[:0]
	return w.err
}

func (w *Writer) raw(s string)  { w.buf = append(w.buf, s...) }
func (w *Writer) text(b []byte) { w.buf = AppendText(w.buf, b) }

func (w *Writer) number(prefix string, n int64) {
	w.buf = number.AppendInt(append(w.buf, prefix...), n)
}

func (w *Writer) flushIfFull() error {
	if len(w.buf) >= flushSize {
		return w.Flush()
	}
	return w.err
}

// Library writes the line of a function library.
func (w *Writer) Library(source []byte) error {
	w.raw(`{"type":"` + libraryType + `","value":`)
	w.text(source)
	w.raw("}\n")
	return w.flushIfFull()
}

// Key writes the line of a key whose value has just been opened.
func (w *Writer) Key(k *rdb.Key, encoding string, v *rdb.Decoder) error {
	w.number(`{"db":`, int64(k.DB))
	w.raw(`,"key":`)
	w.text(k.Name)
	w.raw(`,"type":"`)
	w.raw(v.Type().String())
	if v.Type() == rdb.Module {
		w.raw(`","module":"` + v.Module)
	}
	w.raw(`","encoding":"`)
	w.raw(encoding)
	w.raw(`"`)
	w.usage(k)
	if !w.NoValues && !v.Type().IsOpaque() {
		w.value(v)
	}
	if err := cmp.Or(w.err, v.Skip()); err != nil {
		return err
	}
	w.number(`,"elements":`, v.Len())
	w.number(`,"size":`, v.Size())
	w.raw("}\n")
	return w.flushIfFull()
}

func (w *Writer) usage(k *rdb.Key) {
	if k.Deadline != 0 {
		w.number(`,"deadline":`, k.Deadline)
	}
	if k.HasIdle {
		w.number(`,"idle":`, int64(k.IdleSeconds))
	}
	if k.HasFrequency {
		w.number(`,"frequency":`, int64(k.Frequency))
	}
}

func (w *Writer) value(v *rdb.Decoder) {
	w.raw(`,"value":`)
	if v.Type() == rdb.String {
		w.textFrom(v, v.Declared)
		return
	}
	w.raw("[")
	for first := true; w.flushIfFull() == nil && v.Next(); first = false {
		if !first {
			w.raw(",")
		}
		w.element(v)
	}
	w.raw("]")
	if v.Type() == rdb.Stream && cmp.Or(w.err, v.Err()) == nil {
		var state []byte
		state, w.err = json.Marshal(streamOf(v.Stream()))
		w.buf = append(append(w.buf, `,"stream":`...), state...)
	}
}

func (w *Writer) textFrom(text io.Reader, length uint64) {
	if w.chunk == nil {
		w.chunk = make([]byte, longestText)
	}
	// Errors stay in the decoder.
	if length <= longestText {
		n, _ := io.ReadFull(text, w.chunk[:length])
		w.text(w.chunk[:n])
		return
	}
	w.raw(openBase64)
	for n := len(w.chunk); n == len(w.chunk) && w.flushIfFull() == nil; {
		n, _ = io.ReadFull(text, w.chunk)
		w.buf = base64.StdEncoding.AppendEncode(w.buf, w.chunk[:n])
	}
	w.raw(closeBase64)
}

// lastText writes the end of an element, which is whole unless the decoder has left it unread.
func (w *Writer) lastText(v *rdb.Decoder, whole []byte) {
	if long, length := v.Long(); length > 0 {
		w.textFrom(long, uint64(length))
	} else {
		w.text(whole)
	}
}

func (w *Writer) element(v *rdb.Decoder) {
	t := v.Type()
	if t == rdb.List || t == rdb.Set {
		w.lastText(v, v.Member)
		return
	}
	w.raw("[")
	switch t {
	case rdb.ZSet:
		w.text(v.Member)
		w.buf = appendScore(append(w.buf, ','), v.Score)
	case rdb.Hash:
		w.text(v.Member)
		w.raw(",")
		w.lastText(v, v.Value)
		if v.Deadline != 0 {
			w.number(",", v.Deadline)
		}
	case rdb.Stream:
		w.buf = append(v.ID.Append(append(w.buf, '"')), '"')
		for _, field := range v.Fields {
			w.raw(",")
			w.text(field)
		}
	}
	w.raw("]")
}
