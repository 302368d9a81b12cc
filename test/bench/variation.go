//go:build linux

package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
)

// A variation is how one round departs from the sizes that a row names, so that no server can be
// tuned to one. All contenders of a round get the same. The zero variation changes nothing.
type variation struct {
	// The factors are logarithms.
	keys, lengths, clients float64
	shape                  shape
}

// A shape is how a number becomes the end of a name such as "user:{k}".
type shape int

const (
	counted    shape = iota // user:17
	namespaced              // user:eu-west:80000017
	scrambled               // user:5c1e0b9f3a47
	shapes
)

// vary takes the shapes in turn, and draws factors between 0.7 and 1.4.
func vary(seed uint64, round int) variation {
	random := rand.New(rand.NewPCG(seed, uint64(round)))
	factor := func() float64 { return (random.Float64() - 0.5) * math.Ln2 }
	return variation{keys: factor(), lengths: factor(), clients: factor(), shape: shape(round) % shapes}
}

func (v variation) String() string {
	return fmt.Sprintf("%.2f times the keys, %.2f times the lengths, %.2f times the clients, names such as %s",
		math.Exp(v.keys), math.Exp(v.lengths), math.Exp(v.clients), v.shape.appendID([]byte("key:"), 17))
}

func stretched(n int, logarithm float64) int {
	return max(1, int(math.Round(float64(n)*math.Exp(logarithm))))
}

func (s shape) appendID(dst []byte, number int) []byte {
	switch s {
	case namespaced:
		return strconv.AppendInt(append(dst, "eu-west:"...), 80_000_000+int64(number), 10)
	case scrambled:
		// An odd multiplier maps 48 bits to 48 bits without collisions.
		const digits = 12
		id := uint64(number+1) * 0x9e3779b97f4b
		for i := digits - 1; i >= 0; i-- {
			dst = append(dst, "0123456789abcdef"[id>>(4*i)&15])
		}
		return dst
	case counted, shapes:
	}
	return strconv.AppendInt(dst, int64(number), 10)
}
