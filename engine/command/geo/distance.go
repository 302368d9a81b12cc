package geo

import "math"

const (
	earthRadius      float64 = 6372797.560856 // metres, as in Redis
	radiansPerDegree         = float64(math.Pi) / 180
)

func radians(degrees float64) float64 { return float64(degrees * radiansPerDegree) }

// trigonometry is a choice of how exactly to compute.
type trigonometry struct{ sin, cos, asin func(float64) float64 }

var (
	// quick may be off in the last bits, far below the four decimals that replies show.
	quick = trigonometry{math.Sin, math.Cos, math.Asin}
	// rounded gives the nearest double, as the C library nearly always does.
	// STOREDIST needs it, because a score shows every bit.
	rounded = trigonometry{roundedSin, roundedCos, roundedAsin}
)

// distance is the haversine formula, in metres.
func (t *trigonometry) distance(a, b point) float64 {
	across := t.sin((radians(b.longitude) - radians(a.longitude)) / 2)
	if across == 0 {
		return meridianDistance(a, b)
	}
	along := t.sin((radians(b.latitude) - radians(a.latitude)) / 2)
	haversine := float64(along*along) + float64(t.cos(radians(a.latitude))*t.cos(radians(b.latitude))*across*across)
	return 2 * earthRadius * t.asin(math.Sqrt(min(haversine, 1)))
}

func meridianDistance(a, b point) float64 {
	return earthRadius * math.Abs(radians(b.latitude)-radians(a.latitude))
}

// wide is a number of about 106 bits: the sum of two doubles.
type wide struct{ high, low float64 }

func exactSum(a, b float64) wide {
	sum := a + b
	fromB := sum - a
	return wide{sum, (a - (sum - fromB)) + (b - fromB)}
}

func (w wide) plus(v wide) wide {
	sum := exactSum(w.high, v.high)
	return exactSum(sum.high, sum.low+w.low+v.low)
}

func (w wide) times(f float64) wide {
	product := float64(w.high * f)
	return exactSum(product, math.FMA(w.low, f, math.FMA(w.high, f, -product)))
}

func (w wide) over(f float64) wide {
	quotient := w.high / f
	return exactSum(quotient, (math.FMA(-quotient, f, w.high)+w.low)/f)
}

// taylor sums the series of the cosine or the sine, whose first term has the
// power 0 or 1. It suits angles up to about pi.
func taylor(x, firstTerm, power float64) wide {
	const negligible = 1e-26
	term := wide{high: firstTerm}
	sum := term
	for ; math.Abs(term.high) > negligible*math.Abs(sum.high); power += 2 {
		term = term.times(x).times(x).over(-(power + 1) * (power + 2))
		sum = sum.plus(term)
	}
	return sum
}

func roundedSin(x float64) float64 { return taylor(x, x, 1).high }
func roundedCos(x float64) float64 { return taylor(x, 1, 0).high }

// roundedAsin refines the library's answer by Newton's method.
func roundedAsin(x float64) float64 {
	angle := math.Asin(x)
	for i := 0; i < 2 && x < 1; i++ {
		angle -= taylor(angle, angle, 1).plus(wide{high: -x}).high / math.Cos(angle)
	}
	return angle
}
