package lualib

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/cairn/cairn/engine/script/lua"
)

var bitFunctions = Functions{
	"tobit":   func(c lua.Call) lua.Value { return signed(word(c, 1)) },
	"bnot":    func(c lua.Call) lua.Value { return signed(^word(c, 1)) },
	"bswap":   func(c lua.Call) lua.Value { return signed(bits.ReverseBytes32(word(c, 1))) },
	"band":    folding(func(a, b uint32) uint32 { return a & b }),
	"bor":     folding(func(a, b uint32) uint32 { return a | b }),
	"bxor":    folding(func(a, b uint32) uint32 { return a ^ b }),
	"lshift":  shifting(func(w uint32, by int) uint32 { return w << by }),
	"rshift":  shifting(func(w uint32, by int) uint32 { return w >> by }),
	"arshift": shifting(func(w uint32, by int) uint32 { return uint32(int32(w) >> by) }),
	"rol":     shifting(bits.RotateLeft32),
	"ror":     shifting(func(w uint32, by int) uint32 { return bits.RotateLeft32(w, -by) }),
	"tohex":   toHex,
}

// word rounds an argument to 32 bits. Adding the constant leaves them at the low end of the float.
func word(c lua.Call, n int) uint32 { return uint32(math.Float64bits(c.Number(n) + (1<<52 + 1<<51))) }

func signed(w uint32) lua.Value { return lua.Int(int(int32(w))) }

//go:noinline
func folding(combine func(a, b uint32) uint32) lua.Native {
	return func(c lua.Call) lua.Value {
		w := word(c, 1)
		for n := 2; n <= len(c.Args); n++ {
			w = combine(w, word(c, n))
		}
		return signed(w)
	}
}

//go:noinline
func shifting(shift func(w uint32, by int) uint32) lua.Native {
	return func(c lua.Call) lua.Value { return signed(shift(word(c, 1), int(word(c, 2)&31))) }
}

func toHex(c lua.Call) lua.Value {
	w := word(c, 1)
	format := "%08x"
	digits := 8
	if len(c.Args) > 1 {
		digits = int(int32(word(c, 2)))
		if digits < 0 {
			format = "%08X"
			digits = -digits
		}
	}
	return lua.String(fmt.Sprintf(format, w)[8-min(digits, 8):])
}
