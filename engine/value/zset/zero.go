package zset

import (
	"bytes"
	"math"

	"github.com/cairn/cairn/engine/value"
)

// Redis's listpack keeps whole scores as integers, so it turns -0 into 0, and
// its skiplist does not. Recovery cannot know which of the two a set was, and
// must not change a score, so it makes any set with a -0 a skiplist.

func isNegativeZero(score float64) bool { return score == 0 && math.Signbit(score) }

// Unsigns reports whether the set holds the score as 0 although it is -0.
func (z *ZSet) Unsigns(score float64) bool {
	return isNegativeZero(score) && z.Kind == value.ZSetListpack
}

// KeepSign makes sure that the set will hold the score as it is. A Put must follow.
func (z *ZSet) KeepSign(score float64) {
	if isNegativeZero(score) {
		z.Kind = value.ZSetSkiplist
	}
}

// settleZeros deals with the -0s of a set that turned out to be a listpack.
func (b *Builder) settleZeros(z *ZSet) {
	if z.ScoreAt(0) > 0 {
		return
	}
	z.Walk(z.CountByScore(0, false), z.Len(), false, func(member []byte, score float64) bool {
		if b.Exact {
			z.KeepSign(score)
		} else if isNegativeZero(score) {
			b.Unsigned = append(b.Unsigned, bytes.Clone(member))
		}
		return score == 0
	})
	for _, member := range b.Unsigned {
		z.Add(member, 0, b.limits)
	}
}
