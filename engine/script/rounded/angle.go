package rounded

import "math"

// A quarter turn, in three parts: a multiple of it must be taken from an angle with many bits to spare.
const (
	quarterHigh   = 0x1.921fb54442d18p0
	quarterMiddle = 0x1.1a62633145c07p-54
	quarterLow    = math.Pi/2 - quarterHigh - quarterMiddle
)

// maxAngle is the largest angle for which those bits suffice. Beyond it the results are Go's.
const maxAngle = 1 << 40

// point is a place on the unit circle.
type point struct{ sin, cos wide }

// points has the angles i/steps, up to an eighth of a turn.
var points = func() (table [steps*4/5 + 1]point) {
	for i := range table {
		x := widen(float64(i) / steps)
		factor := x.times(x).negated()
		table[i].sin = series(x, func(last wide, n float64) wide { return last.times(factor).over(widen(2 * n * (2*n + 1))) })
		table[i].cos = series(widen(1), func(last wide, n float64) wide { return last.times(factor).over(widen(2 * n * (2*n - 1))) })
	}
	return table
}()

func pointAt(angle float64) point {
	quarters := math.RoundToEven(angle / quarterHigh)
	rest := widen(angle).minus(product(quarters, quarterHigh))
	rest = rest.minus(product(quarters, quarterMiddle)).minus(product(quarters, quarterLow))
	p := pointNearZero(rest)
	for range int64(quarters) & 3 {
		p = point{sin: p.cos, cos: p.sin.negated()}
	}
	return p
}

func pointNearZero(angle wide) point {
	entry := math.RoundToEven(angle.high * steps)
	near := points[int(math.Abs(entry))]
	if entry < 0 {
		near.sin = near.sin.negated()
	}
	rest := angle.minus(widen(entry / steps))
	square := float64(rest.high * rest.high)
	sin := rest.plus(widen(float64(rest.high * square * polynomial(square, -1.0/6, 1.0/120, -1.0/5040))))
	cos := ordered(1, float64(square*polynomial(square, -1.0/2, 1.0/24, -1.0/720)))
	return point{
		sin: near.sin.times(cos).plus(near.cos.times(sin)),
		cos: near.cos.times(cos).minus(near.sin.times(sin)),
	}
}

func circular(angle float64, plain func(float64) float64, of func(point) wide) float64 {
	switch size := math.Abs(angle); {
	case !(size <= math.MaxFloat64):
		return invalidFor(angle)
	case size == 0 || size > maxAngle:
		return plain(angle)
	}
	return of(pointAt(angle)).high
}

// Sin is the sine.
func Sin(x float64) float64 { return circular(x, math.Sin, func(p point) wide { return p.sin }) }

// Cos is the cosine.
func Cos(x float64) float64 { return circular(x, math.Cos, func(p point) wide { return p.cos }) }

// Tan is the tangent.
func Tan(x float64) float64 {
	return circular(x, math.Tan, func(p point) wide { return p.sin.over(p.cos) })
}

// angleOf turns a point back by Go's estimate of its angle. What is left is so small that it equals its tangent.
func angleOf(y, x wide) float64 {
	estimate := math.Atan2(y.high, x.high)
	if y.high == 0 || x.high == 0 {
		return estimate
	}
	p := pointAt(estimate)
	across := y.times(p.cos).minus(x.times(p.sin))
	along := x.times(p.cos).plus(y.times(p.sin))
	return estimate + across.high/along.high
}

// Atan2 is the angle of the point (x, y).
func Atan2(y, x float64) float64 {
	if math.IsNaN(x) || math.IsNaN(y) {
		return x + y
	}
	const negligible = 0x1p-500
	if !isOrdinary(math.Abs(x)) || !isOrdinary(math.Abs(y)) || math.Abs(y/x) < negligible {
		return math.Atan2(y, x)
	}
	_, scale := math.Frexp(max(math.Abs(x), math.Abs(y)))
	return angleOf(widen(math.Ldexp(y, -scale)), widen(math.Ldexp(x, -scale)))
}

// Atan is the inverse of Tan.
func Atan(x float64) float64 { return Atan2(x, 1) }

// otherLeg is the square root of 1 - x^2.
func otherLeg(x float64) wide {
	square := sum(1, -x).times(sum(1, x))
	root := math.Sqrt(square.high)
	if root == 0 {
		return wide{}
	}
	return ordered(root, square.minus(product(root, root)).high/(2*root))
}

// Asin is the inverse of Sin.
func Asin(x float64) float64 {
	if math.Abs(x) <= 1 {
		return angleOf(widen(x), otherLeg(x))
	}
	return outsideDomain(x)
}

// Acos is the inverse of Cos.
func Acos(x float64) float64 {
	if math.Abs(x) <= 1 {
		return angleOf(otherLeg(x), widen(x))
	}
	return outsideDomain(x)
}
