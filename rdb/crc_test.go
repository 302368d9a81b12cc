package rdb

import (
	"hash/crc64"
	"math/rand/v2"
	"testing"
)

func TestCRC64MatchesTheStandardLibrary(t *testing.T) {
	if got := CRC64(0, []byte("123456789")); got != 0xE9C6D914C4B8D9CA {
		t.Fatalf("check value is %#x", got)
	}
	table := crc64.MakeTable(crcPolynomial)
	data := make([]byte, 3*wideCRCFrom)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	for n := range data {
		start := random.Uint64()
		want := ^crc64.Update(^start, table, data[:n])
		if got, sliced := CRC64(start, data[:n]), crcSliced(start, data[:n]); got != want || sliced != want {
			t.Fatalf("%d bytes: got %#x and %#x, want %#x", n, got, sliced, want)
		}
	}
}

func BenchmarkCRC64(b *testing.B) {
	for name, size := range map[string]int{"small": 61, "large": 64 << 10} {
		b.Run(name, func(b *testing.B) {
			data := make([]byte, size)
			b.SetBytes(int64(size))
			for b.Loop() {
				CRC64(0, data)
			}
		})
	}
}
