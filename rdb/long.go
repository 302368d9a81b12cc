package rdb

import (
	"cmp"
	"io"
)

// LeaveLong, as a Decoder's Clip, drops nothing, but leaves a huge member of a
// list or a set, or a huge value of a hash's field, to be read through Long.
const LeaveLong = -1

const longestWhole = 3 << 20

// longText is the open end of an element.
type longText struct {
	d      *Decoder
	length int64 // 0 if there is none
	piece  []byte
}

// Long returns the part of the current element that LeaveLong has left unread,
// and its length, which is 0 if the element is whole.
func (d *Decoder) Long() (io.Reader, int64) { return &d.long, d.long.length }

func (l *longText) Read(p []byte) (int, error) {
	if len(l.piece) == 0 {
		l.piece = l.d.piece()
		if l.piece == nil {
			return 0, cmp.Or(l.d.in.err, io.EOF)
		}
	}
	n := copy(p, l.piece)
	l.piece = l.piece[n:]
	return n, nil
}

func (d *Decoder) leaveOpen() (length int64) {
	d.long, d.next = longText{d: d, length: int64(d.text.left)}, (*Decoder).nextAfterLong
	return d.long.length
}

func (d *Decoder) nextAfterLong() bool {
	for d.piece() != nil {
		continue
	}
	d.long = longText{}
	d.next = layouts[d.Format].next
	return d.next(d)
}
