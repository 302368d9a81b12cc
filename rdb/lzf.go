package rdb

import "encoding/binary"

// LZF is a sequence of tokens:
//
//	000nnnnn bytes...            n+1 literal bytes
//	nnnddddd dddddddd            n+2 bytes again, from d+1 back
//	111ddddd nnnnnnnn dddddddd   n+9 bytes again, from d+1 back
const (
	lzfReach        = 8 << 10 // how far back a token reaches
	lzfLongestToken = 33
	lzfLongestMatch = 264
	// lzfRoom is what inflate needs free to take a token, as it copies whole words.
	lzfRoom = lzfLongestMatch + 8
)

// inflate decodes the whole tokens of src into dst[at:] while there is room.
// It returns where it stopped in both, and false if a token points before dst.
func inflate(dst []byte, at int, src []byte) (end, read int, ok bool) {
	for read+1 < len(src) && at+lzfRoom <= len(dst) {
		token := int(src[read])
		if token < 32 {
			if read+token+2 > len(src) {
				break
			}
			at += copy(dst[at:], src[read+1:read+token+2])
			read += token + 2
			continue
		}
		n := token>>5 + 2
		if n == 9 {
			if read+2 >= len(src) {
				break
			}
			read++
			n += int(src[read])
		}
		back := token&31<<8 + int(src[read+1]) + 1
		if back > at {
			return at, read, false
		}
		repeat(dst, at, back, n)
		at += n
		read += 2
	}
	return at, read, true
}

// repeat writes n bytes at dst[at:], each the same as the one back before it.
func repeat(dst []byte, at, back, n int) {
	if back >= 8 {
		for i := at; i < at+n; i += 8 {
			binary.LittleEndian.PutUint64(dst[i:], binary.LittleEndian.Uint64(dst[i-back:]))
		}
		return
	}
	for from, end := at-back, at+n; at < end; {
		at += copy(dst[at:end], dst[from:at])
	}
}
