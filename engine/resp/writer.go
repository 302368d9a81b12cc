// Package resp reads requests and writes replies in Redis's protocol, RESP2
// and RESP3. It does no I/O of its own.
package resp

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/tidwall/redcon"

	"github.com/cairn/cairn/engine/number"
)

// ChunkSize is about how much the Writer of a lazy reply collects before it flushes.
const ChunkSize = 64 << 10

// Writer appends replies to Buf. Types that only RESP3 has are written as
// Redis writes them to a RESP2 client, unless RESP3 is set.
type Writer struct {
	Buf   []byte
	RESP3 bool
	// Flush, if set, makes the writer a stream: it takes over each full chunk
	// and returns the buffer to go on in.
	Flush func(chunk []byte) []byte
}

func (w *Writer) set(buf []byte) {
	if w.Flush != nil && len(buf) >= ChunkSize {
		buf = w.Flush(buf)
	}
	w.Buf = buf
}

// OK writes the status OK.
func (w *Writer) OK() { w.Buf = redcon.AppendOK(w.Buf) }

// Status writes a simple string. Line breaks in it become spaces.
func (w *Writer) Status(s string) { w.Buf = redcon.AppendString(w.Buf, s) }

// Error writes an error, whose first word is its code. Line breaks become spaces.
func (w *Writer) Error(s string) { w.Buf = redcon.AppendError(w.Buf, s) }

// Int writes an integer.
func (w *Writer) Int(n int64) { w.set(redcon.AppendInt(w.Buf, n)) }

// Count writes a length or a count as an integer.
func (w *Writer) Count(n int) { w.Int(int64(n)) }

// Flag writes the integer 1 or 0, in both protocols.
func (w *Writer) Flag(yes bool) {
	if yes {
		w.Int(1)
	} else {
		w.Int(0)
	}
}

// Bool writes a RESP3 boolean.
func (w *Writer) Bool(yes bool) {
	switch {
	case !w.RESP3:
		w.Flag(yes)
	case yes:
		w.Buf = append(w.Buf, "#t\r\n"...)
	default:
		w.Buf = append(w.Buf, "#f\r\n"...)
	}
}

// Bulk writes a string.
func (w *Writer) Bulk(b []byte) {
	if room := w.shortRoom(); room != nil && len(b) <= maxShort {
		start := putShortHeader(room, len(b))
		copy(room[start:], b)
		w.endShort(room, start+len(b))
		return
	}
	w.set(append(append(header(w.Buf, '$', len(b)), b...), '\r', '\n'))
}

// BulkString writes a string.
func (w *Writer) BulkString(s string) { w.set(redcon.AppendBulkString(w.Buf, s)) }

// BulkInt writes an integer as a string.
func (w *Writer) BulkInt(n int64) {
	// Up to nine digits have a header of one size, so they can be written in their place.
	if room := w.shortRoom(); room != nil && uint64(n) < 1e9 {
		size := len(number.AppendInt(room[len("$9\r\n"):][:0], n))
		binary.LittleEndian.PutUint32(room[:], uint32(shortHeaders[size]))
		w.endShort(room, len("$9\r\n")+size)
		return
	}
	var digits [20]byte
	w.Bulk(number.AppendInt(digits[:0], n))
}

// BeginBulk starts a string of size bytes, which Write supplies and EndBulk ends.
func (w *Writer) BeginBulk(size int) { w.Buf = header(w.Buf, '$', size) }

// EndBulk ends a string that BeginBulk started.
func (w *Writer) EndBulk() { w.set(append(w.Buf, '\r', '\n')) }

// Write appends bytes as they are. It never fails.
func (w *Writer) Write(p []byte) (int, error) {
	rest := p
	for w.Flush != nil && len(rest) > ChunkSize {
		w.set(append(w.Buf, rest[:ChunkSize]...))
		rest = rest[ChunkSize:]
	}
	w.set(append(w.Buf, rest...))
	return len(p), nil
}

// Null writes a missing string.
func (w *Writer) Null() {
	if w.RESP3 {
		w.set(append(w.Buf, "_\r\n"...))
	} else {
		w.set(redcon.AppendNull(w.Buf))
	}
}

// NullArray writes a missing array.
func (w *Writer) NullArray() {
	if w.RESP3 {
		w.Null()
	} else {
		w.Buf = redcon.AppendArray(w.Buf, -1)
	}
}

// Double writes a score.
func (w *Writer) Double(f float64) {
	if w.RESP3 {
		w.set(append(number.AppendFloat(append(w.Buf, ','), f), '\r', '\n'))
		return
	}
	if f > 0 && f < 1e15 && float64(int64(f)) == f {
		w.BulkInt(int64(f))
		return
	}
	var digits [32]byte
	w.Bulk(number.AppendFloat(digits[:0], f))
}

// Numeral writes digits that are already formatted: as a RESP3 double if kind
// is ',', as a big number if it is '('.
func (w *Writer) Numeral(kind byte, digits []byte) {
	if !w.RESP3 {
		w.Bulk(digits)
		return
	}
	w.set(append(append(append(w.Buf, kind), digits...), '\r', '\n'))
}

// Verbatim writes text with a three-letter format, such as "txt".
func (w *Writer) Verbatim(format string, text []byte) {
	if !w.RESP3 {
		w.Bulk(text)
		return
	}
	w.Buf = append(append(header(w.Buf, '=', len(format)+1+len(text)), format...), ':')
	w.set(append(append(w.Buf, text...), '\r', '\n'))
}

// Array starts an array of n replies.
func (w *Writer) Array(n int) { w.Buf = redcon.AppendArray(w.Buf, n) }

// Map starts a map of n pairs.
func (w *Writer) Map(n int) { w.aggregate('%', n, 2*n) }

// Set starts a set of n replies.
func (w *Writer) Set(n int) { w.aggregate('~', n, n) }

// Push starts an out-of-band message of n replies.
func (w *Writer) Push(n int) { w.aggregate('>', n, n) }

func (w *Writer) aggregate(kind byte, n, flat int) {
	if w.RESP3 {
		w.Buf = header(w.Buf, kind, n)
	} else {
		w.Array(flat)
	}
}

// Strings writes an array of strings.
func (w *Writer) Strings(items ...string) {
	w.Array(len(items))
	for _, item := range items {
		w.BulkString(item)
	}
}

// Mark is a place in a writer's output. The writer of a lazy reply has none.
type Mark int

// Mark returns the place of the next reply.
func (w *Writer) Mark() Mark { return Mark(len(w.Buf)) }

// Rewind takes back what was written since at.
func (w *Writer) Rewind(at Mark) { w.Buf = w.Buf[:at] }

// Insert puts what write writes at an earlier place. It serves aggregates
// whose length is known only at their end.
func (w *Writer) Insert(at Mark, write func(*Writer)) {
	end := len(w.Buf)
	write(w)
	var room [48]byte
	inserted := append(room[:0], w.Buf[end:]...)
	w.Buf = slices.Insert(w.Buf[:end], int(at), inserted...)
}

// InsertArray makes an array of the n replies written since at.
func (w *Writer) InsertArray(at Mark, n int) { w.Insert(at, func(w *Writer) { w.Array(n) }) }

// InsertMap makes a map of the n pairs written since at.
func (w *Writer) InsertMap(at Mark, n int) { w.Insert(at, func(w *Writer) { w.Map(n) }) }

// InsertSet makes a set of the n replies written since at.
func (w *Writer) InsertSet(at Mark, n int) { w.Insert(at, func(w *Writer) { w.Set(n) }) }

// header serves RESP3's types, which redcon lacks, and strings, whose usual
// two-digit lengths it would format the slow way.
func header(buf []byte, kind byte, n int) []byte {
	switch {
	case uint(n) < 10:
		return append(buf, kind, byte('0'+n), '\r', '\n')
	case uint(n) < 100:
		return append(buf, kind, byte('0'+n/10), byte('0'+n%10), '\r', '\n')
	}
	return append(number.AppendInt(append(buf, kind), int64(n)), '\r', '\n')
}

// AppendRequest appends a command as a client sends it.
func AppendRequest[S ~string | ~[]byte](dst []byte, args ...S) []byte {
	dst = header(dst, '*', len(args))
	for _, arg := range args {
		dst = append(append(header(dst, '$', len(arg)), arg...), '\r', '\n')
	}
	return dst
}

// CutAtNUL returns what C would print of b, at most limit bytes: Redis quotes
// arguments that way in its errors.
func CutAtNUL(b []byte, limit int) []byte {
	b, _, _ = bytes.Cut(b[:min(len(b), limit)], []byte{0})
	return b
}

// TextField writes one pair of a map.
func (w *Writer) TextField(name, text string) {
	w.BulkString(name)
	w.BulkString(text)
}

// IntField writes one pair of a map.
func (w *Writer) IntField(name string, n int64) {
	w.BulkString(name)
	w.Int(n)
}
