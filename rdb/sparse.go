package rdb

import "bytes"

// A sparse string is written as LZF in which only its runs of zeros are compressed.
// That takes no search, and its size can be counted beforehand, as the format needs.
const (
	// LongestSparse is the length of the longest string that may be written so.
	LongestSparse = maxInflated
	// ZerosPerByte is how many zeros of a long run one byte of LZF stands for.
	ZerosPerByte = lzfLongestMatch / len(longestRepeat)

	lzfLongestLiteral = lzfLongestToken - 1
	lzfShortestMatch  = 3
	lzfLongMatch      = 9 // from which a token has three bytes
	// longestRepeat is the token that repeats the last byte as often as one can.
	longestRepeat = "\xE0\xFF\x00"
)

var longestRepeats = bytes.Repeat([]byte(longestRepeat), 256)

// SparseSize is what Sparse writes for text of that length and the zeros after it.
func SparseSize(text, zeros int) uint64 {
	size := text + (text+lzfLongestLiteral-1)/lzfLongestLiteral
	if zeros > 0 {
		literal, whole, rest := splitZeros(zeros)
		size += 1 + literal + whole*len(longestRepeat)
		if rest >= lzfLongMatch {
			size += 3
		} else if rest > 0 {
			size += 2
		}
	}
	return uint64(size)
}

// splitZeros divides a run into the literal zeros that start it, the number of longest repeats, and the length of a last one.
func splitZeros(zeros int) (literal, whole, rest int) {
	whole = (zeros - 1) / lzfLongestMatch
	rest = (zeros - 1) % lzfLongestMatch
	if rest < lzfShortestMatch {
		return 1 + rest, whole, 0
	}
	return 1, whole, rest
}

// Sparse writes part of a string whose Shape has a Compressed size: some text, and then so many zeros.
func (e *Encoder) Sparse(text []byte, zeroCount int) {
	e.literals(text)
	if zeroCount == 0 {
		return
	}
	literal, whole, rest := splitZeros(zeroCount)
	e.literals(zeros[:literal])
	for left := whole * len(longestRepeat); left > 0; left -= len(longestRepeats) {
		e.Piece(longestRepeats[:min(left, len(longestRepeats))])
	}
	if rest >= lzfLongMatch {
		e.buf = append(e.buf, longestRepeat[0], byte(rest-lzfLongMatch), 0)
	} else if rest > 0 {
		e.buf = append(e.buf, byte(rest-2)<<5, 0)
	}
}

func (e *Encoder) literals(text []byte) {
	for len(text) > 0 {
		n := min(len(text), lzfLongestLiteral)
		e.buf = append(e.buf, byte(n-1))
		e.Piece(text[:n])
		text = text[n:]
	}
}

// SkipZeros passes over a compressed run of zeros, if one comes next in the open string, and returns its length.
// It may be called after any Next, and ends the life of that Member.
func (d *Decoder) SkipZeros() (count int) {
	t, in := &d.text, &d.in
	if t.first != stringLZF || in.err != nil || !bytes.HasSuffix(t.inflated, zeros[:1]) {
		return 0
	}
	// The last token is left to inflatePiece, which checks that both lengths end together.
	const size = len(longestRepeat)
	for t.compressed > uint64(size) && t.left > lzfLongestMatch && in.need(size) {
		if string(in.buf[in.pos:in.pos+size]) != longestRepeat {
			break
		}
		in.pos += size
		t.compressed -= uint64(size)
		t.left -= lzfLongestMatch
		count += lzfLongestMatch
	}
	if count > 0 {
		fresh := min(count, lzfReach)
		kept := copy(t.inflated, t.inflated[max(0, len(t.inflated)-(lzfReach-fresh)):])
		t.inflated = t.inflated[:kept+fresh]
		clear(t.inflated[kept:])
	}
	return count
}
