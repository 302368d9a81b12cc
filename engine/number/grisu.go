package number

import (
	"math"
	"math/big"
	"math/bits"
)

// This file is Florian Loitsch's Grisu2. Its digits always read back as the
// same double, but about one time in a thousand they are not the shortest or
// nearest ones, which strconv gives. Redis prints Grisu2's digits.

// scaled is mantissa times two to the exponent.
type scaled struct {
	mantissa uint64
	exponent int
}

// decimal is digits[:length] times ten to the exponent.
type decimal struct {
	digits   [20]byte
	length   int
	exponent int
}

const (
	firstPower = -348
	powerStep  = 8
	powerCount = 87
	// A scaled number has its binary exponent in this window, so that its whole
	// part fits in 32 bits and its fraction can be multiplied by ten.
	minScaledExponent = -60
	maxScaledExponent = -32
)

// powersOfTen holds every eighth power of ten, rounded to 64 bits.
var powersOfTen = func() (powers [powerCount]scaled) {
	for i := range powers {
		n := int64(firstPower + i*powerStep)
		exact := new(big.Float).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(max(n, -n)), nil))
		rounded := new(big.Float).SetPrec(64)
		if n < 0 {
			rounded.Quo(big.NewFloat(1), exact)
		} else {
			rounded.Set(exact)
		}
		exponent := rounded.MantExp(nil) - 64
		mantissa, _ := rounded.SetMantExp(rounded, -exponent).Uint64()
		powers[i] = scaled{mantissa, exponent}
	}
	return powers
}()

// scaleFor picks the power of ten that brings a binary exponent into the
// window. Two powers may do so, and the first guess decides as Redis's does.
func scaleFor(exponent int) (scale scaled, power int) {
	guess := int(float64(-(exponent + powerCount)) * (math.Ln2 / math.Ln10))
	for i := (guess - firstPower) / powerStep; ; {
		switch result := exponent + powersOfTen[i].exponent + 64; {
		case result < minScaledExponent:
			i++
		case result > maxScaledExponent:
			i--
		default:
			return powersOfTen[i], firstPower + i*powerStep
		}
	}
}

// neighbourhood returns positive f and the midpoints to the doubles below and
// above it, as mantissas of one exponent, with the top bit of high set.
func neighbourhood(f float64) (low, exact, high uint64, exponent int) {
	const hiddenBit, bias = 1 << 52, 1075
	raw := math.Float64bits(f)
	mantissa := raw % hiddenBit
	exponent = 1 - bias
	if raw >= hiddenBit {
		mantissa = mantissa + hiddenBit
		exponent = int(raw/hiddenBit) - bias
	}
	shift := bits.LeadingZeros64(mantissa)
	exact = mantissa << shift
	halfStep := uint64(1) << (shift - 1)
	low = exact - halfStep
	high = exact + halfStep
	if mantissa == hiddenBit {
		low = exact - halfStep/2
	}
	return low, exact, high, exponent - shift
}

func multiplyRounded(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high + low>>63
}

// approximate sets d to a short decimal that reads back as positive, finite f.
func (d *decimal) approximate(f float64) {
	low, exact, high, exponent := neighbourhood(f)
	scale, power := scaleFor(exponent)
	// Narrowing by one unit covers the error of the multiplications.
	low = multiplyRounded(low, scale.mantissa) + 1
	high = multiplyRounded(high, scale.mantissa) - 1
	exact = multiplyRounded(exact, scale.mantissa)
	d.exponent = -power
	d.generate(high, high-low, high-exact, uint(-(exponent + scale.exponent + 64)))
}

// generate emits digits of high, a number with fractionBits bits after the
// point, until what remains is within slack. The true value is excess below high.
func (d *decimal) generate(high, slack, excess uint64, fractionBits uint) {
	one := uint64(1) << fractionBits
	whole := uint32(high >> fractionBits)
	fraction := high & (one - 1)
	unit, place := uint32(1), 0
	for whole/10 >= unit {
		unit = unit * 10
		place = place + 1
	}
	for ; place >= 0; unit, place = unit/10, place-1 {
		d.push(byte(whole / unit))
		whole %= unit
		if rest := uint64(whole)<<fractionBits + fraction; rest <= slack {
			d.exponent += place
			d.round(rest, slack, excess, uint64(unit)<<fractionBits)
			return
		}
	}
	for {
		fraction, slack, excess = fraction*10, slack*10, excess*10
		d.push(byte(fraction >> fractionBits))
		d.exponent--
		fraction &= one - 1
		if fraction < slack {
			d.round(fraction, slack, excess, one)
			return
		}
	}
}

func (d *decimal) push(digit byte) {
	d.digits[d.length] = '0' + digit
	d.length++
}

// round lowers the last digit, worth unit, while that nears the true value.
func (d *decimal) round(rest, slack, excess, unit uint64) {
	for rest < excess && slack-rest >= unit && (rest+unit < excess || excess-rest > rest+unit-excess) {
		d.digits[d.length-1]--
		rest += unit
	}
}
