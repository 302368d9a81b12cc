package zset

import (
	"bytes"
	"math"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/engine/value/pack"
)

// Entry is a member with its score. One that a ZSet hands out is valid until
// the set changes.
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

func hashOf(member []byte) uint32 { return uint32(xxh3.HashSeed(member, hashSeed)) }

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
