package zset

import (
	"bytes"
	"math"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/engine/value/pack"
)

// Entry is a member with its score.
type Entry struct {
	Score  float64
	Member []byte
}

// Compare orders entries by score, then by member. Scores are never NaN.
func Compare(a, b Entry) int {
	switch {
	case a.Score < b.Score:
		return -1
	case a.Score > b.Score:
		return 1
	}
	return bytes.Compare(a.Member, b.Member)
}

// hashSeed keeps clients from choosing members that collide. Hashes never
// leave the process.
var hashSeed = rand.Uint64()

// A hash has hashBits at the top of its word. Among 100 million members, a third
// of the lookups therefore visit a leaf in vain.
const (
	hashBits  = 28
	spareBits = 32 - hashBits
)

func hashOf(member []byte) uint32 { return uint32(xxh3.HashSeed(member, hashSeed)) << spareBits }

func tagOf(hash uint32) byte { return byte(hash >> spareBits) }

// floatWidth is the width of a score kept as a double. Narrower ones are
// signed integers.
const floatWidth = 8

// widthOf is the fewest bytes that hold score exactly.
func widthOf(score float64) int {
	if math.Float64bits(score) == 0 {
		return 0
	}
	n := int64(score)
	if n == 0 || float64(n) != score {
		return floatWidth
	}
	return pack.IntWidth(n)
}
