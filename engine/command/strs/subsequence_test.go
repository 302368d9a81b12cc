package strs

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// textbookMatches fills the whole table of lengths, and lists each matched pair of bytes.
func textbookMatches(a, b []byte) (pairs [][2]int) {
	lengths := make([][]int, len(a)+1)
	for i := range lengths {
		lengths[i] = make([]int, len(b)+1)
		for j := 1; i > 0 && j <= len(b); j++ {
			lengths[i][j] = max(lengths[i-1][j], lengths[i][j-1])
			if a[i-1] == b[j-1] {
				lengths[i][j] = lengths[i-1][j-1] + 1
			}
		}
	}
	for i, j := len(a), len(b); i > 0 && j > 0; {
		switch {
		case a[i-1] == b[j-1]:
			i = i - 1
			j = j - 1
			pairs = append(pairs, [2]int{i, j})
		case lengths[i-1][j] > lengths[i][j-1]:
			i--
		default:
			j--
		}
	}
	return pairs
}

func TestCommonSubsequenceAgreesWithTheTextbook(t *testing.T) {
	seed := rand.Uint64()
	t.Log("seed", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	text := func() []byte {
		b := make([]byte, random.IntN(200))
		letters := 1 + random.IntN(8)
		for i := range b {
			b[i] = byte('a' + random.IntN(letters))
		}
		return b
	}
	for range 500 {
		a, b := text(), text()
		matches, length := commonSubsequence(a, b)
		var pairs [][2]int
		for _, m := range matches {
			for i := m.length - 1; i >= 0; i-- {
				pairs = append(pairs, [2]int{m.inA + i, m.inB + i})
			}
		}
		if want := textbookMatches(a, b); !slices.Equal(pairs, want) || length != len(want) {
			t.Fatalf("%s and %s: got %v, want %v", a, b, pairs, want)
		}
	}
}
