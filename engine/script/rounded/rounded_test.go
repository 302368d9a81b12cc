package rounded

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

const precision = 300

func exactly(f float64) *big.Float { return new(big.Float).SetPrec(precision).SetFloat64(f) }

// taylor sums x^n/n! for n = first, first+stride and so on, with signs that alternate if the stride is 2.
func taylor(x *big.Float, first, stride int) *big.Float {
	total := exactly(0)
	term := exactly(1)
	for n := range 150 {
		if n%stride == first {
			total.Add(total, term)
			if stride == 2 {
				term.Neg(term)
			}
		}
		term.Mul(term, x).Quo(term, exactly(float64(n+1)))
	}
	return total
}

func bigExp(x *big.Float) *big.Float { return taylor(x, 0, 1) }
func bigCos(x *big.Float) *big.Float { return taylor(x, 0, 2) }
func bigSin(x *big.Float) *big.Float { return taylor(x, 1, 2) }

func bigTan(x *big.Float) *big.Float { return new(big.Float).Quo(bigSin(x), bigCos(x)) }

// halfway is between a float and its neighbour on one side.
func halfway(f, side float64) *big.Float {
	both := exactly(f)
	both.Add(both, exactly(math.Nextafter(f, math.Inf(int(side)))))
	return both.Quo(both, exactly(2))
}

func TestResultsAreTheNearestFloats(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, each := range []struct {
		name     string
		function func(float64) float64
		// reference is the same function, or its inverse.
		reference func(*big.Float) *big.Float
		inverse   bool
		from, to  float64
	}{
		{"Exp", Exp, bigExp, false, -10, 10},
		{"Sin", Sin, bigSin, false, -10, 10},
		{"Cos", Cos, bigCos, false, -10, 10},
		{"Tan", Tan, bigTan, false, -10, 10},
		{"Log", Log, bigExp, true, 0, 4},
		{"Asin", Asin, bigSin, true, -1, 1},
		{"Acos", Acos, bigCos, true, -1, 1},
		{"Atan", Atan, bigTan, true, -10, 10},
	} {
		for range 200 {
			x := each.from + random.Float64()*(each.to-each.from)
			y := each.function(x)
			below := halfway(y, -1)
			above := halfway(y, +1)
			between := exactly(x)
			if each.inverse {
				below = each.reference(below)
				above = each.reference(above)
			} else {
				between = each.reference(between)
			}
			if below.Cmp(between) == above.Cmp(between) {
				t.Errorf("%s(%v) is not %v", each.name, x, y)
			}
		}
	}
}

func TestPowersAreTheNearestFloats(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		x := 100 * random.Float64()
		halves := random.IntN(200)
		root := new(big.Float).Sqrt(exactly(x))
		power := exactly(1)
		for range halves {
			power.Mul(power, root)
		}
		want, _ := power.Float64()
		if got := Pow(x, float64(halves)/2); got != want {
			t.Errorf("%v^(%d/2) is %v, want %v", x, halves, got, want)
		}
	}
}

func TestDigitsAreCountedByLog10(t *testing.T) {
	for n := -300.0; n <= 300; n++ {
		if got := Log10(Pow(10, n)); got != n {
			t.Errorf("log10(10^%v) is %v", n, got)
		}
	}
}
