package rounded

import "math"

// steps is how many entries the tables have for each doubling.
const steps = 128

var (
	ln2 = wide{math.Ln2, math.Ln2 - 0x1.62e42fefa39efp-1}

	// powersOfTwo has 2^(i/steps).
	powersOfTwo = func() (table [steps]wide) {
		for i := range table {
			x := ln2.times(widen(float64(i) / steps))
			table[i] = series(widen(1), func(last wide, n float64) wide { return last.times(x).over(widen(n)) })
		}
		return table
	}()

	// logarithms has ln(i/steps), from 3/4 to 3/2. That is twice the inverse hyperbolic tangent of a ratio.
	logarithms = func() (table [steps*3/2 + 1]wide) {
		for i := steps * 3 / 4; i < len(table); i++ {
			ratio := widen(float64(i - steps)).over(widen(float64(i + steps)))
			square := ratio.times(ratio)
			table[i] = series(ratio.plus(ratio), func(last wide, n float64) wide {
				return last.times(square).times(widen(2*n - 1)).over(widen(2*n + 1))
			})
		}
		return table
	}()
)

// exp rounds e^x.
func exp(x wide) float64 {
	const beyondAnyFloat = 800
	if math.Abs(x.high) > beyondAnyFloat {
		return math.Exp(x.high)
	}
	whole := math.RoundToEven(x.high * (steps / math.Ln2))
	rest := x.minus(ln2.times(widen(whole / steps)))
	r := rest.high
	tail := float64(r * r * polynomial(r, 1.0/2, 1.0/6, 1.0/24, 1.0/120, 1.0/720, 1.0/5040))
	growth := ordered(r, math.FMA(r, rest.low, rest.low)+tail)
	entry := int(whole) & (steps - 1)
	base := powersOfTwo[entry]
	return math.Ldexp(base.plus(base.times(growth)).high, (int(whole)-entry)/steps)
}

// log is ln(x), for a positive and finite x.
func log(x float64) wide {
	fraction, exponent := math.Frexp(x)
	if fraction < 0.75 {
		fraction *= 2
		exponent--
	}
	entry := math.RoundToEven(fraction * steps)
	near := entry / steps
	// x is near*(1+z), and ln(1+z) is z - z^2/2 + z^3/3 and so on.
	z := (fraction - near) / near
	zLow := math.FMA(-z, near, fraction-near) / near
	square := product(z, z)
	tail := float64(z * square.high * polynomial(z, 1.0/3, -1.0/4, 1.0/5, -1.0/6, 1.0/7, -1.0/8, 1.0/9, -1.0/10))
	small := ordered(z, -square.high/2)
	small.low += math.FMA(-z, zLow, zLow) - square.low/2 + tail
	return ln2.times(widen(float64(exponent))).plus(logarithms[int(entry)]).plus(small)
}

func isOrdinary(x float64) bool { return x > 0 && x <= math.MaxFloat64 }

// Exp is e^x.
func Exp(x float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	return exp(widen(x))
}

// Log is the natural logarithm.
func Log(x float64) float64 {
	switch {
	case isOrdinary(x):
		return log(x).high
	case x == 0:
		return math.Inf(-1)
	case x > 0:
		return x
	}
	return outsideDomain(x)
}

// Log10 is the decimal logarithm. The C library's is not the nearest, since it
// takes the power of two apart, and rounds the rest twice. This does the same.
func Log10(x float64) float64 {
	if !isOrdinary(x) {
		return Log(x)
	}
	// The high part of log10(2) has so few bits that its product with an exponent is exact.
	const high = 0x1.34413509f6p-2
	const low = math.Ln2/math.Ln10 - high
	fraction, exponent := math.Frexp(x)
	if exponent > 0 {
		fraction *= 2
		exponent--
	}
	twos := float64(exponent)
	return float64(twos*low) + float64(math.Log10E*Log(fraction)) + float64(twos*high)
}

// Pow is x^y.
func Pow(x, y float64) float64 {
	switch {
	case y == 2:
		return x * x
	case !isOrdinary(math.Abs(x)) || !isOrdinary(math.Abs(y)):
		return specialPow(x, y)
	case x > 0:
		return positivePow(x, y)
	case y != math.Trunc(y):
		return invalidFor(x)
	case math.Mod(y, 2) != 0:
		return -positivePow(-x, y)
	}
	return positivePow(-x, y)
}

// specialPow keeps the sign of a NaN.
func specialPow(x, y float64) float64 {
	if result := math.Pow(x, y); !math.IsNaN(result) {
		return result
	}
	return x + y
}

func positivePow(x, y float64) float64 {
	const beyondAnyFloat = 1 << 10
	if fraction, exponent := math.Frexp(x); fraction == 0.5 && y == math.Trunc(y) && math.Abs(y) <= beyondAnyFloat {
		return math.Ldexp(1, (exponent-1)*int(y)) // Scripts use powers of two for shifts.
	}
	ln := log(x)
	if estimate := ln.high * y; math.Abs(estimate) > beyondAnyFloat {
		return math.Exp(estimate)
	}
	return exp(ln.times(widen(y)))
}
