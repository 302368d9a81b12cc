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
	z := Of(&v)
	buf := make([]byte, 32)
	for id := range players {
		z.Add(player(buf, id), float64(rand.IntN(players)), defaultLimits)
	}
	var builder Builder
	batch := func(intent Intent, run func(Entry)) func() {
		entries := make([]Entry, 16)
		return func() {
			for i := range entries {
				entries[i] = Entry{float64(rand.IntN(players)), player(entries[i].Member, rand.IntN(players))}
			}
			z.Warm(entries, intent)
			for _, e := range entries {
				run(e)
			}
		}
	}
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"score", func() { z.Find(player(buf, rand.IntN(players))) }},
		{"rank", func() { z.Rank(z.Find(player(buf, rand.IntN(players)))) }},
		{"update", func() { z.Add(player(buf, rand.IntN(players)), float64(rand.IntN(players)), defaultLimits) }},
		{"rank/16", batch(ToRead, func(e Entry) { z.Rank(z.Find(e.Member)) })},
		{"update/16", batch(ToScore, func(e Entry) { z.Add(e.Member, e.Score, defaultLimits) })},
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
