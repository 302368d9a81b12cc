package rdb

import (
	"cmp"
	"errors"
	"io"
	"math"
	"strconv"
)

// The plain formats are a count and then the elements:
//
//	list, set                member
//	sorted set               member, score as text or as 8 bytes
//	hash                     field, value
//	hash with deadlines      deadline - base + 1 or 0, field, value; the base precedes the count
//	the same in Valkey       field, value, deadline as 8 bytes or -1

func (d *Decoder) openString() { d.Declared, d.Member = d.openText(), d.Member[:0] }

// Read reads the bytes of a string value, in place of Next.
func (d *Decoder) Read(p []byte) (int, error) {
	if len(d.Member) == 0 && !d.Next() {
		return 0, cmp.Or(d.in.err, io.EOF)
	}
	n := copy(p, d.Member)
	d.Member = d.Member[n:]
	return n, nil
}

func (d *Decoder) nextPiece() bool {
	d.Member = d.piece()
	d.MemberLen = int64(len(d.Member))
	return d.Member != nil
}

// WholeString reads, in place of the first Next, a string that lies in a
// payload as it is. It reports false for any other, which is still to be read.
func (d *Decoder) WholeString() ([]byte, bool) {
	in := &d.in
	if in.src != nil || in.tee != nil || d.text.first >= stringInt8 || d.Declared > uint64(len(in.buf)-in.pos) {
		return nil, false
	}
	start := in.pos
	end := in.pos + int(d.Declared)
	in.pos = end
	d.size = int64(end) - d.start
	return in.buf[start:end:end], true
}

func (d *Decoder) openCounted() {
	d.left = d.in.length()
	d.Declared = d.left
}

// more counts off one element or node.
func (d *Decoder) more() bool {
	if d.left == 0 || d.in.err != nil {
		return false
	}
	d.left--
	return true
}

func (d *Decoder) nextMember() bool {
	if !d.more() {
		return false
	}
	d.Member, d.MemberLen = d.read(&d.memberBuf, d.Clip)
	return true
}

func (d *Decoder) nextScored() bool {
	if !d.more() {
		return false
	}
	d.Member, d.MemberLen = d.readKept(&d.memberBuf, d.Clip)
	if d.Format == formatZSet {
		d.Score = math.Float64frombits(d.in.uint64())
	} else {
		d.Score = d.readTextScore()
	}
	return d.checkScore()
}

func (d *Decoder) checkScore() bool {
	return !math.IsNaN(d.Score) || d.in.invalid("score is not a number")
}

func (d *Decoder) readTextScore() float64 {
	switch n := int(d.in.uint8()); {
	case n == 254:
		return math.Inf(1)
	case n == 255:
		return math.Inf(-1)
	case n == 253 || n == 0 || !d.in.need(n):
		return math.NaN()
	default:
		return parseScore(d.in.some(uint64(n)))
	}
}

// parseScore gives NaN for text that is no number.
func parseScore(b []byte) float64 {
	score, err := strconv.ParseFloat(string(b), 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return math.NaN()
	}
	return score
}

func (d *Decoder) nextField() bool {
	if !d.more() {
		return false
	}
	d.Member, d.MemberLen = d.readKept(&d.memberBuf, d.Clip)
	d.Value, d.ValueLen = d.read(&d.valueBuf, d.Clip)
	return true
}

func (d *Decoder) openDeadlines() {
	d.baseDeadline = 1
	if d.Format == formatHashDeadlines {
		// A hash that has lost all its deadlines has a base just past the range.
		d.baseDeadline = d.in.millis()
		if uint64(d.baseDeadline) > MaxFieldDeadline+1 {
			d.in.invalid("field deadline out of range")
		}
	}
	d.openCounted()
}

func (d *Decoder) nextDeadlineField() bool {
	if d.left == 0 {
		return false
	}
	d.Deadline = 0
	if delta := d.in.length(); delta != 0 {
		d.Deadline = d.baseDeadline + int64(min(delta-1, MaxFieldDeadline+1))
	}
	return d.checkDeadline() && d.nextField()
}

func (d *Decoder) checkDeadline() bool {
	return uint64(d.Deadline) <= MaxFieldDeadline || d.in.invalid("field deadline out of range")
}

func (d *Decoder) nextValkeyField() bool {
	if !d.more() {
		return false
	}
	d.Member, d.MemberLen = d.readKept(&d.memberBuf, d.Clip)
	d.Value, d.ValueLen = d.readKept(&d.valueBuf, d.Clip)
	// Valkey's range is wider than Redis's, which ends in the year 10889.
	d.Deadline = min(deadlineOf(d.in.millis()), MaxFieldDeadline)
	return true
}

// deadlineOf turns a saved deadline, where -1 is none, into one where 0 is.
func deadlineOf(ms int64) int64 {
	if ms == -1 {
		return 0
	}
	return max(ms, 1)
}
