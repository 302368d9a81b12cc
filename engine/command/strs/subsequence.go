package strs

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// match is a stretch of a common subsequence that is unbroken in both strings.
type match struct{ inA, inB, length int }

// commonSubsequence returns the longest common subsequence that Redis picks,
// from its last match to its first, and its length.
func commonSubsequence(a, b []byte) (matches []match, length int) {
	table, stride := levelTable(a, b)
	for i, j := len(a)-1, len(b)-1; i >= 0 && j >= 0; {
		switch last := len(matches) - 1; {
		case a[i] == b[j]:
			if last >= 0 && matches[last].inA == i+1 && matches[last].inB == j+1 {
				matches[last] = match{i, j, matches[last].length + 1}
			} else {
				matches = append(matches, match{i, j, 1})
			}
			i = i - 1
			j = j - 1
			length = length + 1
		case table[i*stride+j/8]>>(j%8)&1 != 0:
			j--
		default:
			i--
		}
	}
	return matches, length
}

// levelTable has a row of stride bytes for each byte of a. Bit j of row i says
// that a[:i+1] has as long a subsequence in common with b[:j] as with b[:j+1].
// A row follows from the one before by an addition, 64 columns at a time.
func levelTable(a, b []byte) (table []byte, stride int) {
	stride = (len(b) + 7) / 8
	table = make([]byte, len(a)*stride+8) // a row's last word may reach past it
	row := slices.Repeat([]uint64{^uint64(0)}, (len(b)+63)/64)
	places := placesIn(b, a, len(row))
	for i, c := range a {
		var carry, sum uint64
		for w, level := range row {
			equal := places[c][w]
			sum, carry = bits.Add64(level, level&equal, carry)
			row[w] = sum | level&^equal
			binary.LittleEndian.PutUint64(table[i*stride+8*w:], row[w])
		}
	}
	return table, stride
}

// placesIn returns, for each byte that is wanted, a bitmap of where text has it.
func placesIn(text, wanted []byte, words int) (places [256][]uint64) {
	for _, c := range wanted {
		if places[c] == nil {
			places[c] = make([]uint64, words)
		}
	}
	for j, c := range text {
		if places[c] != nil {
			places[c][j/64] |= 1 << (j % 64)
		}
	}
	return places
}
