package geo

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestAHorizonHidesOnlyWhatIsBeyondIt(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	within := func(limit float64) float64 { return (2*r.Float64() - 1) * limit }
	for range 200_000 {
		centre := point{within(maxLongitude), within(maxLatitude)}
		degrees := 360 / math.Pow(10, 7*r.Float64())
		p := point{
			math.Remainder(centre.longitude+within(degrees), 360),
			min(max(centre.latitude+within(degrees), -maxLatitude), maxLatitude),
		}
		metres := quick.distance(centre, p)
		h := newHorizon(centre)
		h.metres = metres
		if h.hides(p) {
			t.Fatalf("%v is %v m from %v, and hidden at that distance", p, metres, centre)
		}
		if c := cellAt(p, 1+r.IntN(finestLevel), maxLatitude); h.hidesAll(c.rectangle()) {
			t.Fatalf("%v is %v m from %v, and its cell %v is hidden at that distance", p, metres, centre, c)
		}
		h.metres = 0.9 * metres
		isNearby := metres > 20 && degrees < 0.1 && math.Abs(p.longitude-centre.longitude) < 1
		if isNearby && !h.hides(p) {
			t.Fatalf("%v is %v m from %v, and not hidden at %v m", p, metres, centre, h.metres)
		}
	}
}
