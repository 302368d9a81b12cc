package dump

import (
	"bufio"
	"cmp"
	"io"
	"slices"

	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/tools/source"
)

// csvWriter writes a row for each element, or else for each key.
type csvWriter struct {
	out      *bufio.Writer
	err      error
	noValues bool
	facts    *rdb.Facts
	// keyCells start each of a key's rows.
	keyCells []byte
	chunks   chunker
	// The numbers of one row are formatted in these.
	first, second [48]byte
}

func newCSVWriter(out io.Writer, noValues bool, facts *rdb.Facts) *csvWriter {
	w := &csvWriter{out: bufio.NewWriterSize(out, bufferSize), noValues: noValues, facts: facts}
	columns := "position,member,value,member_deadline"
	if noValues {
		columns = "encoding,elements,size"
	}
	_, w.err = w.out.WriteString("db,key,type,deadline," + columns + "\n")
	return w
}

func (w *csvWriter) write(cells ...[]byte) {
	row := append(w.out.AvailableBuffer(), w.keyCells...)
	for _, text := range cells {
		row = append(row, ',')
		if len(text) > 0 {
			row = appendCell(row, text)
		}
	}
	_, w.err = w.out.Write(append(row, '\n')) // An error sticks.
}

func (w *csvWriter) key(k *source.Key) error {
	v := k.Value
	cells := append(number.AppendInt(w.keyCells[:0], int64(k.DB)), ',')
	cells = append(appendType(append(appendCell(cells, k.Name), ','), v), ',')
	w.keyCells = appendDeadline(cells, k.Deadline)
	switch {
	case w.noValues:
		if encoding := k.Encoding(); v.Skip() == nil {
			w.write([]byte(encoding), w.numeral(v.Len()), number.AppendInt(w.second[:0], v.Size()))
		}
	case v.Type() == rdb.String:
		for offset, chunk := range w.chunks.of(v, v.Declared) {
			w.write(w.numeral(offset), nil, chunk, nil)
		}
	default:
		w.elements(v)
	}
	return cmp.Or(v.Err(), w.err)
}

func (w *csvWriter) numeral(n int64) []byte { return number.AppendInt(w.first[:0], n) }

func (w *csvWriter) elements(v *rdb.Decoder) {
	for i := int64(0); w.err == nil && v.Next(); i++ {
		switch v.Type() {
		case rdb.List:
			w.writeEach(v, v.Member, func(text []byte) { w.write(w.numeral(i), nil, text, nil) })
		case rdb.Set:
			w.writeEach(v, v.Member, func(text []byte) { w.write(nil, text, nil, nil) })
		case rdb.ZSet:
			w.write(nil, v.Member, number.AppendFloat(w.first[:0], v.Score), nil)
		case rdb.Hash:
			w.writeEach(v, v.Value, func(text []byte) { w.write(nil, v.Member, text, appendDeadline(w.first[:0], v.Deadline)) })
		case rdb.Stream:
			for pair := range slices.Chunk(v.Fields, 2) {
				w.write(v.ID.Append(w.first[:0]), pair[0], pair[1], nil)
			}
		}
	}
	if v.Err() != nil {
		return
	}
	if v.Len() == 0 || v.Type().IsOpaque() {
		w.write(nil, nil, nil, nil)
	}
	if v.Type() == rdb.Stream && len(v.Stream().Groups) > 0 {
		w.facts.Omit("streams' consumer groups, which CSV does not show", 0)
	}
}

// writeEach gives the end of an element a row, or one for each chunk if the decoder has left it unread.
func (w *csvWriter) writeEach(v *rdb.Decoder, whole []byte, row func(text []byte)) {
	long, length := v.Long()
	if length == 0 {
		row(whole)
		return
	}
	for _, chunk := range w.chunks.of(long, uint64(length)) {
		row(chunk)
	}
}

func (w *csvWriter) Library(source []byte) error {
	w.keyCells = append(w.keyCells[:0], ",,function,"...)
	w.write(nil, nil, source, nil)
	return w.err
}

func (w *csvWriter) Flush() error { return w.out.Flush() }

func appendType(dst []byte, v *rdb.Decoder) []byte {
	if v.Type() == rdb.Module {
		return appendCell(dst, []byte(v.Module))
	}
	return append(dst, v.TypeName()...)
}

func appendDeadline(dst []byte, deadline int64) []byte {
	if deadline == 0 {
		return dst
	}
	return number.AppendInt(dst, deadline)
}
