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

// horizon rules out places that are too far from a centre, without trigonometry.
type horizon struct {
	centre point
	cosine float64 // of the centre's latitude
	metres float64
}

// roundingMargin, in metres, keeps a shortcut from changing an answer.
const roundingMargin = 1

func newHorizon(centre point) horizon {
	return horizon{centre, math.Cos(radians(centre.latitude)), math.Inf(1)}
}

// hides reports whether p is surely farther than h.metres.
func (h *horizon) hides(p point) bool {
	northward := radians(math.Abs(p.latitude - h.centre.latitude))
	return h.hidesBand(northward, northward, h.across(p.longitude))
}

// hidesAll is hides for every point of a rectangle.
func (h *horizon) hidesAll(r rectangle) bool {
	c := h.centre
	var across float64
	if c.longitude < r.west || c.longitude > r.east {
		across = min(h.across(r.west), h.across(r.east))
	}
	nearest := max(r.south-c.latitude, c.latitude-r.north, 0)
	farthest := max(r.north-c.latitude, c.latitude-r.south)
	return h.hidesBand(radians(nearest), radians(farthest), across)
}

func (h *horizon) across(longitude float64) float64 {
	return leastSine(radians(math.Abs(longitude-h.centre.longitude)) / 2)
}

// hidesBand is the haversine formula with each part rounded down, for latitudes that differ from the centre's by an angle in a range.
func (h *horizon) hidesBand(nearest, farthest, across float64) bool {
	along := leastSine(nearest / 2)
	// A cosine falls no faster than its angle changes.
	haversine := along*along + h.cosine*(h.cosine-farthest)*across*across
	angle := (h.metres + roundingMargin) * (1 / (2 * earthRadius))
	return haversine > angle*angle
}

// leastSine is at most the sine of an angle from 0 to pi, and close to it if that is small.
func leastSine(angle float64) float64 {
	if sine := angle - angle*angle*angle*(1.0/6); sine > 0 {
		return sine
	}
	return 0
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
