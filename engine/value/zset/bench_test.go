package zset

import (
	"math/rand/v2"
	"testing"

	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/value"
)

const players = 1_000_000

func player(buf []byte, id int) []byte {
	return number.AppendInt(append(buf[:0], "member:"...), int64(players+id))
}

func BenchmarkLeaderboard(b *testing.B) {
	var v value.Value
	z, buf := Of(&v), make([]byte, 32)
	for id := range players {
		z.Add(player(buf, id), float64(rand.IntN(players)), defaultLimits)
	}
	var builder Builder
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"score", func() { z.Find(player(buf, rand.IntN(players))) }},
		{"rank", func() { z.Rank(z.Find(player(buf, rand.IntN(players)))) }},
		{"update", func() { z.Add(player(buf, rand.IntN(players)), float64(rand.IntN(players)), defaultLimits) }},
		{"top10", func() { z.Walk(players-10, players, true, func([]byte, float64) bool { return true }) }},
		{"build", func() {
			builder.Reset(defaultLimits, players)
			for member, score := range z.Backward {
				builder.Add(member, score)
			}
			builder.Value()
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.run()
			}
		})
	}
}
