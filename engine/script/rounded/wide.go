// Package rounded has elementary functions whose results are the floats nearest to the true values.
//
// Go's own are often a float or more away, which is enough to make floor(8^(1/3)) 1. Those of the
// GNU C library, which Redis uses, are nearly always the nearest. So these work with about 70 bits,
// and round once. Their results are the same on every machine.
package rounded

import "math"

// wide is a number of about 106 bits: the sum of a float, and a rest that is too small to change it.
//
// Go may fuse a product with a sum on some machines. Conversions to float64 forbid that.
type wide struct{ high, low float64 }

func widen(f float64) wide { return wide{high: f} }

// sum is exact.
func sum(a, b float64) wide {
	high := a + b
	fromB := high - a
	return wide{high, (a - (high - fromB)) + (b - fromB)}
}

// ordered is sum for an a that is no smaller than b.
func ordered(a, b float64) wide {
	high := a + b
	return wide{high, b - (high - a)}
}

// product is exact.
func product(a, b float64) wide {
	high := float64(a * b)
	return wide{high, math.FMA(a, b, -high)}
}

func (a wide) negated() wide { return wide{-a.high, -a.low} }

func (a wide) plus(b wide) wide {
	s := sum(a.high, b.high)
	return ordered(s.high, s.low+a.low+b.low)
}

func (a wide) minus(b wide) wide { return a.plus(b.negated()) }

func (a wide) times(b wide) wide {
	p := product(a.high, b.high)
	return ordered(p.high, math.FMA(a.high, b.low, math.FMA(a.low, b.high, p.low)))
}

func (a wide) over(b wide) wide {
	first := a.high / b.high
	rest := a.minus(b.times(widen(first)))
	return ordered(first, rest.high/b.high)
}

// polynomial has its coefficients from the constant one up.
func polynomial(x float64, coefficients ...float64) (y float64) {
	for i := len(coefficients) - 1; i >= 0; i-- {
		y = math.FMA(y, x, coefficients[i])
	}
	return y
}

// series adds terms until they no longer matter. It is slow, and serves to make tables.
func series(first wide, next func(last wide, n float64) wide) wide {
	total := first
	for term, n := first, 1.0; math.Abs(term.high) > 0x1p-110; n++ {
		term = next(term, n)
		total = total.plus(term)
	}
	return total
}

// Scripts print the sign of a NaN. One that is passed in keeps its own, and a new one has the C library's.
func nanFor(x, sign float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	return math.Copysign(math.Float64frombits(0x7ff8<<48), sign)
}

func invalidFor(x float64) float64    { return nanFor(x, -1) }
func outsideDomain(x float64) float64 { return nanFor(x, +1) }

// Mod is C's fmod, which is exact.
func Mod(x, y float64) float64 {
	switch rest := math.Mod(x, y); {
	case !math.IsNaN(rest):
		return rest
	case math.IsNaN(y) && (!math.IsNaN(x) || math.Signbit(x)):
		return y
	}
	return invalidFor(x)
}
