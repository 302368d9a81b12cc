package dump

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"

	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/tools/source"
)

// keyColumns start every row.
const keyColumns = 4

// csvWriter writes a row for each element, or else for each key.
type csvWriter struct {
	out      *csv.Writer
	noValues bool
	facts    *rdb.Facts
	row      []string
	chunks   chunker
	digits   [32]byte
}

func newCSVWriter(out io.Writer, noValues bool, facts *rdb.Facts) *csvWriter {
	w := &csvWriter{out: csv.NewWriter(bufio.NewWriterSize(out, bufferSize)), noValues: noValues, facts: facts}
	if w.row = []string{"db", "key", "type", "deadline"}; noValues {
		w.write("encoding", "elements", "size")
	} else {
		w.write("position", "member", "value", "member_deadline")
	}
	return w
}

func (w *csvWriter) write(cells ...string) {
	w.row = append(w.row[:keyColumns], cells...)
	_ = w.out.Write(w.row) // The error sticks.
}

func (w *csvWriter) key(k *source.Key) error {
	v := k.Value
	w.row = append(w.row[:0], strconv.Itoa(k.DB), cell(k.Name), typeCell(v), deadlineCell(k.Deadline))
	switch {
	case w.noValues:
		if encoding := k.Encoding(); v.Skip() == nil {
			w.write(encoding, strconv.FormatInt(v.Len(), 10), strconv.FormatInt(v.Size(), 10))
		}
	case v.Type() == rdb.String:
		for offset, chunk := range w.chunks.of(v, v.Declared) {
			w.write(strconv.FormatInt(offset, 10), "", cell(chunk), "")
		}
	default:
		w.elements(v)
	}
	return cmp.Or(v.Err(), w.out.Error())
}

func (w *csvWriter) elements(v *rdb.Decoder) {
	for i := 0; w.out.Error() == nil && v.Next(); i++ {
		switch v.Type() {
		case rdb.List:
			w.writeEach(v, v.Member, func(text string) { w.write(strconv.Itoa(i), "", text, "") })
		case rdb.Set:
			w.writeEach(v, v.Member, func(text string) { w.write("", text, "", "") })
		case rdb.ZSet:
			w.write("", cell(v.Member), cell(number.AppendFloat(w.digits[:0], v.Score)), "")
		case rdb.Hash:
			w.writeEach(v, v.Value, func(text string) { w.write("", cell(v.Member), text, deadlineCell(v.Deadline)) })
		case rdb.Stream:
			for pair := range slices.Chunk(v.Fields, 2) {
				w.write(v.ID.String(), cell(pair[0]), cell(pair[1]), "")
			}
		}
	}
	if v.Err() != nil {
		return
	}
	if v.Len() == 0 || v.Type() > rdb.Stream {
		w.write("", "", "", "")
	}
	if v.Type() == rdb.Stream && len(v.Stream().Groups) > 0 {
		w.facts.Omit("streams' consumer groups, which CSV does not show", 0)
	}
}

// writeEach gives the end of an element a row, or one for each chunk if the decoder has left it unread.
func (w *csvWriter) writeEach(v *rdb.Decoder, held []byte, row func(text string)) {
	long, length := v.Long()
	if length == 0 {
		row(cell(held))
		return
	}
	for _, chunk := range w.chunks.of(long, uint64(length)) {
		row(cell(chunk))
	}
}

func (w *csvWriter) Library(source []byte) error {
	w.row = append(w.row[:0], "", "", "function", "")
	w.write("", "", cell(source), "")
	return w.out.Error()
}

func (w *csvWriter) Flush() error {
	w.out.Flush()
	return w.out.Error()
}

func typeCell(v *rdb.Decoder) string {
	if v.Type() == rdb.Module {
		return cell([]byte(v.Module))
	}
	return v.TypeName()
}

func deadlineCell(deadline int64) string {
	if deadline == 0 {
		return ""
	}
	return strconv.FormatInt(deadline, 10)
}
