package rdb

import (
	"encoding/binary"
	"io"
	"math"
)

// Encoder writes a payload or a file, in the plain formats. After BeginPayload
// or BeginKey come as many elements as the shape says: Piece for a string's
// bytes, Member for a list or a set, Scored, Field, or Node and then StreamState.
// A module's value is any number of ModuleItem, and then EndModule.
//
// The first error of the writer sticks; EndPayload and EndFile return it.
type Encoder struct {
	buf     []byte
	start   int // of the bytes in buf that crc does not cover
	crc     uint64
	w       io.Writer // nil if all stays in buf
	err     error
	version Version
	format  Format
	base    int64 // of the deadlines of a hash's fields
	db      int
	sparse  bool
}

// AppendTo returns an encoder that appends to dst. Bytes gives the result.
func AppendTo(dst []byte) Encoder { return Encoder{buf: dst, start: len(dst)} }

// Reset is AppendTo in place.
func (e *Encoder) Reset(dst []byte) {
	*e = Encoder{}
	e.buf = dst
	e.start = len(dst)
}

// WriteTo returns an encoder that writes to w, in bounded memory.
func WriteTo(w io.Writer) Encoder { return Encoder{w: w} }

// Bytes is the slice that was given to AppendTo, with all that was written.
func (e *Encoder) Bytes() []byte { return e.buf }

// Err is the first error of the writer.
func (e *Encoder) Err() error { return e.err }

func (e *Encoder) begin(s *Shape) {
	e.base = s.Earliest
	if e.format == formatHashDeadlines {
		e.millis(e.base)
	}
	e.sparse = s.Compressed > 0
	if e.sparse {
		e.buf = append(e.buf, stringLZF)
		e.length(s.Compressed)
	}
	if s.Type == Module {
		e.length(uint64(s.Module))
		return
	}
	e.length(s.Len)
}

// IsSparse reports whether the string that has been begun is to be written by Sparse, and not by Piece.
func (e *Encoder) IsSparse() bool { return e.sparse }

// Piece writes bytes as they are: part of a string, or of a serialized value.
func (e *Encoder) Piece(b []byte) {
	// The writer never sees b itself, which can then stay on the caller's stack.
	for e.w != nil && len(e.buf)+len(b) >= windowSize {
		n := max(0, windowSize-len(e.buf))
		e.buf = append(e.buf, b[:n]...)
		b = b[n:]
		e.flush()
	}
	e.buf = append(e.buf, b...)
}

// Write is Piece as an io.Writer.
func (e *Encoder) Write(b []byte) (int, error) {
	e.Piece(b)
	if e.err != nil {
		return 0, e.err
	}
	return len(b), nil
}

// Member writes an element of a list or a set.
func (e *Encoder) Member(b []byte) {
	if len(b) < length14 && len(e.buf) < windowSize {
		e.buf = append(append(e.buf, byte(len(b))), b...)
		return
	}
	e.length(uint64(len(b)))
	e.Piece(b)
}

// Scored writes an element of a sorted set.
func (e *Encoder) Scored(member []byte, score float64) {
	e.Member(member)
	e.buf = binary.LittleEndian.AppendUint64(e.buf, math.Float64bits(score))
}

// Field writes an element of a hash. Its deadline, 0 for none, is left out if the shape has none.
func (e *Encoder) Field(field, value []byte, deadline int64) {
	if e.format == formatHashDeadlines {
		if deadline != 0 {
			deadline -= e.base - 1
		}
		e.length(uint64(deadline))
	}
	e.Member(field)
	e.Member(value)
	if e.format == formatValkeyHashDeadlines {
		if deadline == 0 {
			deadline = -1
		}
		e.millis(deadline)
	}
}

func (e *Encoder) millis(ms int64) { e.buf = binary.LittleEndian.AppendUint64(e.buf, uint64(ms)) }

func (e *Encoder) length(n uint64) {
	switch {
	case n < 1<<6:
		e.buf = append(e.buf, byte(n))
	case n < 1<<14:
		e.buf = append(e.buf, length14|byte(n>>8), byte(n))
	case n < 1<<32:
		e.buf = binary.BigEndian.AppendUint32(append(e.buf, length32), uint32(n))
	default:
		e.buf = binary.BigEndian.AppendUint64(append(e.buf, length64), n)
	}
}

// seal ends the output with its checksum.
func (e *Encoder) seal() error {
	e.buf = binary.LittleEndian.AppendUint64(e.buf, CRC64(e.crc, e.buf[e.start:]))
	if e.w != nil {
		e.flush()
	}
	e.start = len(e.buf)
	e.crc = 0
	return e.err
}

func (e *Encoder) flushIfFull() { e.Piece(nil) }

func (e *Encoder) flush() {
	if e.err == nil {
		e.crc = CRC64(e.crc, e.buf)
		_, e.err = e.w.Write(e.buf)
	}
	e.buf = e.buf[:0]
}
