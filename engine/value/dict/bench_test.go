package dict

import (
	"math/rand/v2"
	"testing"

	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/value/pack"
)

const benchKeys = 1 << 20

func benchKey(room *pack.Buffer, i int) pack.Element {
	key := number.AppendInt(append(room[:1], "member:"...), int64(i*40503%benchKeys))
	key[0] = byte(len(key) - 1)
	return key
}

func BenchmarkGet(b *testing.B) {
	d := filled(benchKeys)
	var room pack.Buffer
	for i := 0; b.Loop(); i++ {
		d.Get(benchKey(&room, i))
	}
}

func BenchmarkPut(b *testing.B) {
	var d *Dict
	var room pack.Buffer
	for i := 0; b.Loop(); i++ {
		if i%benchKeys == 0 {
			d = filled(0)
		}
		d.Put(benchKey(&room, i), nil)
	}
}

func BenchmarkRandom(b *testing.B) {
	d := filled(benchKeys)
	rng := rand.New(rand.NewPCG(1, 2))
	var room pack.Buffer
	for b.Loop() {
		d.Random(rng, &room)
	}
}

func BenchmarkBuild(b *testing.B) {
	var builder Builder
	var room pack.Buffer
	for b.Loop() {
		builder.Reset(Keys, sample(Keys, "member:"))
		for i := range benchKeys {
			builder.Add(benchKey(&room, i), nil)
		}
		builder.Finish()
	}
}
