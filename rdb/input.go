package rdb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

const windowSize = 64 << 10

// A length's first byte says how it goes on:
//
//	00xxxxxx                 6 bits
//	01xxxxxx xxxxxxxx        14 bits
//	10000000, 10000001       32 or 64 bits follow, big-endian
//	11xxxxxx                 no length, but a specially encoded string
const (
	length14 = 0x40
	length32 = 0x80
	length64 = 0x81
)

// input is a window on the bytes to decode. The first error sticks and makes
// every later read return zeros, so callers check once per element.
type input struct {
	buf []byte
	pos int
	err error

	src    io.Reader // nil if buf is all there is
	window []byte    // backs buf while there is a src
	base   int64     // offset of buf[0]
	crc    uint64    // covers all before buf[summed]
	summed int
	tee    io.Writer // has got all before buf[teed]
	teed   int
}

func (in *input) resetBytes(b []byte) {
	in.buf = b
	in.pos = 0
	in.err = nil
	in.src = nil
	in.base = 0
}

func (in *input) resetReader(r io.Reader) {
	if in.window == nil {
		in.window = make([]byte, windowSize)
	}
	*in = input{src: r, window: in.window, buf: in.window[:0]}
}

func (in *input) offset() int64 { return in.base + int64(in.pos) }

// sum is the CRC of all that was read.
func (in *input) sum() uint64 {
	in.crc = CRC64(in.crc, in.buf[in.summed:in.pos])
	in.summed = in.pos
	return in.crc
}

func (in *input) flushTee() {
	if in.tee == nil || in.err != nil {
		return
	}
	if _, err := in.tee.Write(in.buf[in.teed:in.pos]); err != nil {
		in.fail(err)
	}
	in.teed = in.pos
}

func (in *input) fail(err error) {
	if in.err == nil {
		in.err = &Error{Err: err, Offset: in.offset()}
		in.buf = in.buf[:in.pos]
	}
}

// invalid fails with ErrFormat. It returns false for the caller to pass on.
func (in *input) invalid(what string) bool {
	if in.err == nil {
		in.fail(fmt.Errorf("%w: %s", ErrFormat, what))
	}
	return false
}

// need makes n <= windowSize bytes available. Slices of buf do not outlive it.
func (in *input) need(n int) bool { return len(in.buf)-in.pos >= n || in.refill(n) }

func (in *input) refill(n int) bool {
	if in.src == nil {
		in.fail(ErrTruncated)
	}
	in.flushTee()
	if in.err != nil {
		return false
	}
	in.sum()
	have := copy(in.window, in.buf[in.pos:])
	in.base += int64(in.pos)
	in.pos = 0
	in.summed = 0
	in.teed = 0
	got, err := io.ReadAtLeast(in.src, in.window[have:], n-have)
	in.buf = in.window[:have+got]
	if err == nil {
		return true
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		in.pos = len(in.buf)
		err = ErrTruncated
	}
	in.fail(err)
	return false
}

var zeros [16]byte

// fixed reads n <= 16 bytes.
func (in *input) fixed(n int) []byte {
	if !in.need(n) {
		return zeros[:n]
	}
	in.pos += n
	return in.buf[in.pos-n : in.pos]
}

func (in *input) uint8() byte    { return in.fixed(1)[0] }
func (in *input) uint64() uint64 { return binary.LittleEndian.Uint64(in.fixed(8)) }
func (in *input) millis() int64  { return int64(in.uint64()) }

// some reads at least one byte and at most limit.
func (in *input) some(limit uint64) []byte {
	if !in.need(1) {
		return nil
	}
	n := int(min(limit, uint64(len(in.buf)-in.pos)))
	in.pos += n
	return in.buf[in.pos-n : in.pos]
}

func (in *input) length() uint64 {
	if uint(in.pos) < uint(len(in.buf)) {
		if first := in.buf[in.pos]; first < length14 {
			in.pos++
			return uint64(first)
		}
	}
	return in.lengthAfter(in.uint8())
}

func (in *input) lengthAfter(first byte) uint64 {
	switch {
	case first < length14:
		return uint64(first)
	case first < length32:
		return uint64(first-length14)<<8 | uint64(in.uint8())
	case first == length32:
		return uint64(binary.BigEndian.Uint32(in.fixed(4)))
	case first == length64:
		return binary.BigEndian.Uint64(in.fixed(8))
	}
	in.invalid("unknown encoding of a length")
	return 0
}

// count yields once for each of a declared number of things, while input lasts.
func (in *input) count(yield func() bool) {
	for n := in.length(); n > 0 && in.err == nil && yield(); {
		n--
	}
}

// signed reads a little-endian integer of 1 to 8 bytes.
func signed(b []byte) int64 {
	var n uint64
	for _, x := range b {
		n = n>>8 | uint64(x)<<56
	}
	return int64(n) >> (64 - 8*len(b))
}
