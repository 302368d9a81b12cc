package lualib

import (
	"math"
	"math/rand/v2"

	"github.com/cairn/cairn/engine/script/lua"
	"github.com/cairn/cairn/engine/script/rounded"
)

//go:noinline
func unary(f func(float64) float64) lua.Native {
	return func(c lua.Call) lua.Value { return lua.Number(f(c.Number(1))) }
}

//go:noinline
func binary(f func(a, b float64) float64) lua.Native {
	return func(c lua.Call) lua.Value { return lua.Number(f(c.Number(1), c.Number(2))) }
}

// extreme is max for sign 1 and min for sign -1.
//
//go:noinline
func extreme(sign float64) lua.Native {
	return func(c lua.Call) lua.Value {
		best := c.Number(1)
		for n := 2; n <= len(c.Args); n++ {
			if f := c.Number(n); f*sign > best*sign {
				best = f
			}
		}
		return lua.Number(best)
	}
}

func openMath() *lua.Table {
	const radiansPerDegree = math.Pi / 180
	random := generator(rand.Uint64())
	t := Functions{
		"abs": unary(math.Abs), "ceil": unary(math.Ceil), "floor": floor, "sqrt": unary(math.Sqrt),
		"sin": unary(rounded.Sin), "cos": unary(rounded.Cos), "tan": unary(rounded.Tan),
		"asin": unary(rounded.Asin), "acos": unary(rounded.Acos), "atan": unary(rounded.Atan), "atan2": binary(rounded.Atan2),
		"sinh": unary(math.Sinh), "cosh": unary(math.Cosh), "tanh": unary(math.Tanh),
		"exp": unary(rounded.Exp), "log": unary(rounded.Log), "log10": unary(rounded.Log10), "pow": binary(rounded.Pow),
		"fmod": binary(rounded.Mod), "mod": binary(rounded.Mod), "max": extreme(1), "min": extreme(-1),
		"deg":    unary(func(f float64) float64 { return f / radiansPerDegree }),
		"rad":    unary(func(f float64) float64 { return f * radiansPerDegree }),
		"random": random.draw, "randomseed": random.seed, "frexp": frexp, "modf": modf,
		"ldexp": func(c lua.Call) lua.Value { return lua.Number(math.Ldexp(c.Number(1), c.Int(2))) },
	}.Table()
	t.SetField("huge", lua.Number(math.Inf(1)))
	t.SetField("pi", lua.Number(math.Pi))
	return t
}

func floor(c lua.Call) lua.Value { return lua.Number(math.Floor(c.Number(1))) }

func frexp(c lua.Call) lua.Value {
	fraction, exponent := math.Frexp(c.Number(1))
	return c.Return(lua.Number(fraction), lua.Int(exponent))
}

func modf(c lua.Call) lua.Value {
	whole, fraction := math.Modf(c.Number(1))
	if math.IsInf(whole, 0) {
		fraction = math.Copysign(0, whole)
	}
	return c.Return(lua.Number(whole), lua.Number(fraction))
}

// generator is POSIX's lrand48, so that a seed gives the numbers that it gives in Redis.
type generator uint64

func (g *generator) seed(c lua.Call) lua.Value {
	*g = generator(uint32(c.Int(1)))<<16 | 0x330e
	return c.Return()
}

func (g *generator) draw(c lua.Call) lua.Value {
	*g = (*g*0x5deece66d + 0xb) & (1<<48 - 1)
	fraction := float64(*g>>17%math.MaxInt32) / math.MaxInt32
	least := 1
	switch len(c.Args) {
	case 0:
		return lua.Number(fraction)
	case 1:
	case 2:
		least = c.Int(1)
	default:
		c.Fail("wrong number of arguments")
	}
	most := c.Int(len(c.Args))
	c.Check(least <= most, len(c.Args), "interval is empty")
	return lua.Number(math.Floor(fraction*float64(most-least+1)) + float64(least))
}
