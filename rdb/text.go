package rdb

import (
	"math"
	"strconv"
)

// The first bytes of specially encoded strings.
const (
	stringInt8  = 0xC0
	stringInt16 = 0xC1
	stringInt32 = 0xC2
	stringLZF   = 0xC3 // the compressed and the plain length follow
)

// maxInflated is the longest string that LZF may expand to.
const maxInflated = math.MaxUint32

// text is the string that is being read, in pieces.
type text struct {
	first      byte   // says how it is encoded
	left       uint64 // bytes to come
	compressed uint64 // LZF bytes to come
	digits     [11]byte
	inflated   []byte // recent output of LZF, which later tokens refer to
}

// openText starts on a string and returns its length.
func (d *Decoder) openText() uint64 {
	t := &d.text
	t.first = d.in.uint8()
	switch t.first {
	case stringInt8, stringInt16, stringInt32:
		n := signed(d.in.fixed(1 << (t.first - stringInt8)))
		t.left = uint64(len(strconv.AppendInt(t.digits[:0], n, 10)))
	case stringLZF:
		t.compressed, t.left = d.in.length(), d.in.length()
		if t.left == 0 || t.left > maxInflated {
			d.in.invalid("LZF string of impossible length")
		}
		t.inflated = t.inflated[:0]
	default:
		t.left = d.in.lengthAfter(t.first)
	}
	return t.left
}

// piece reads more of the open string, or returns nil at its end or on an error.
func (d *Decoder) piece() []byte {
	t := &d.text
	if t.left == 0 || d.in.err != nil {
		return nil
	}
	var p []byte
	switch {
	case t.first < stringInt8:
		p = d.in.some(t.left)
	case t.first == stringLZF:
		p = d.inflatePiece()
	default:
		p = t.digits[:t.left]
	}
	t.left -= uint64(len(p))
	return p
}

func (d *Decoder) inflatePiece() []byte {
	t, in := &d.text, &d.in
	if t.inflated == nil {
		t.inflated = make([]byte, 0, windowSize)
	}
	if !in.need(int(min(t.compressed, lzfLongestToken))) {
		return nil
	}
	out := t.inflated[:windowSize]
	start := copy(out, t.inflated[max(0, len(t.inflated)-lzfReach):])
	src := in.buf[in.pos:]
	end, read, ok := inflate(out, start, src[:min(uint64(len(src)), t.compressed)])
	in.pos += read
	t.compressed -= uint64(read)
	t.inflated = out[:end]
	got := uint64(end - start)
	if !ok || got == 0 || got > t.left || (got == t.left) != (t.compressed == 0) {
		in.invalid("damaged LZF string")
		return nil
	}
	return out[start:end]
}

// read returns a string, cut to clip bytes unless that is 0, and its whole
// length. The bytes are in the input's window or in *scratch.
func (d *Decoder) read(scratch *[]byte, clip int) ([]byte, int64) {
	in := &d.in
	if uint(in.pos) < uint(len(in.buf)) {
		n := int(in.buf[in.pos])
		if end := in.pos + 1 + n; n < length14 && end <= len(in.buf) {
			in.pos = end
			return in.buf[end-n : end : end], int64(n)
		}
	}
	return d.readLong(scratch, clip)
}

func (d *Decoder) readLong(scratch *[]byte, clip int) ([]byte, int64) {
	n := d.openText()
	if clip == LeaveLong && n > longestWhole {
		return nil, d.leaveOpen()
	}
	p := d.piece()
	if uint64(len(p)) == n && n > 0 && d.text.first < stringInt8 {
		return p[:n:n], int64(n)
	}
	if d.in.src == nil && d.text.left > 0 && d.text.first < stringInt8 {
		p = d.piece() // It fails. What came before is all the rest of the input, and is not worth a copy.
	}
	whole := (*scratch)[:0]
	for ; p != nil; p = d.piece() {
		if clip <= 0 || len(whole) < clip {
			whole = append(whole, p...)
		}
	}
	*scratch = whole
	return whole, int64(n)
}

// readKept is like read, but the bytes survive later reads.
func (d *Decoder) readKept(scratch *[]byte, clip int) ([]byte, int64) {
	b, n := d.read(scratch, max(clip, 0))
	if d.in.src != nil {
		*scratch = append((*scratch)[:0], b...)
		b = *scratch
	}
	return b, n
}

// readCopy returns a string that the caller owns.
func (d *Decoder) readCopy() []byte {
	b, _ := d.read(&d.valueBuf, 0)
	return append([]byte{}, b...)
}

func (d *Decoder) skipText() {
	d.openText()
	for d.piece() != nil {
		continue
	}
}
