package number

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestExtendedSumsAsRedisPrintsThem(t *testing.T) {
	for _, row := range [][3]string{
		{"0.1", "0.2", "0.3"},
		{"10.50", "-0.5", "10"},
		{"0x10", "0X1.8P1", "19"},
		{"0x.8", ".5", "1"},
		{"5.", "+1e+02", "105"},
		{"-0", "-1e-20", "0"},
		{"1e25", "0e99999999999999999999", "10000000000000000000000000"},
		{"1.9e-4951", "1e-4940", "0"},
		{"0", "0.000003814697265625", "0.00000381469726562"},
		{strings.Repeat("0", 5118) + "1", "-1", "0"},
	} {
		x, xOK := ParseExtended([]byte(row[0]))
		y, yOK := ParseExtended([]byte(row[1]))
		if got := AppendExtended([]byte("0."), x.Add(y)); !xOK || !yOK || string(got) != "0."+row[2] {
			t.Errorf("%.20s + %s = %s (%v, %v), want %s", row[0], row[1], got[2:], xOK, yOK, row[2])
		}
	}
}

func TestParseExtendedRefuses(t *testing.T) {
	for _, text := range []string{
		"", ".", "-", "--1", "0x", "0x1p", "1e", "1e+", " 1", "1 ", "1\x00", "1.2.3", "infin", "nan", "1_0", "0b1", "1p3",
		"1.19e4932", "1e-4951", "1e99999999999999999999", "0x1p-99999999999", strings.Repeat("0", 5119) + "1",
	} {
		if _, ok := ParseExtended([]byte(text)); ok {
			t.Errorf("%.30q was accepted", text)
		}
	}
}

func TestExtendedOverflowIsInfinite(t *testing.T) {
	inf, ok := ParseExtended([]byte("-Infinity"))
	if largest := MaxExtended(); !ok || largest.IsInf() || !largest.Add(largest).IsInf() || !inf.Add(inf.Neg()).IsInf() {
		t.Error("an overflow went unnoticed")
	}
}

func randomDecimal(random *rand.Rand) string {
	digits := func(n int) string {
		var text strings.Builder
		for alphabet := []string{"0123456789", "0000000001", "9999999995"}[random.IntN(3)]; n > 0; n-- {
			text.WriteByte(alphabet[random.IntN(10)])
		}
		return text.String()
	}
	text := []string{"", "-"}[random.IntN(2)] + digits(1+random.IntN(1+random.IntN(22))) + "." + digits(1+random.IntN(22))
	if random.IntN(4) == 0 {
		text += fmt.Sprint("e", random.IntN(100)-50)
	}
	return text
}

func exactly(x Extended) *big.Float {
	f := new(big.Float).SetUint64(x.mantissa)
	if x.negative {
		f.Neg(f)
	}
	return f.SetMantExp(f, int(x.exponent))
}

func TestExtendedAgreesWithBigFloat(t *testing.T) {
	seed := rand.Uint64()
	t.Log("seed", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	operand := func() Extended {
		text := randomDecimal(random)
		ratio, _ := new(big.Rat).SetString(text)
		x, ok := ParseExtended([]byte(text))
		if want := new(big.Float).SetPrec(64).SetRat(ratio); !ok || exactly(x).Cmp(want) != 0 {
			t.Fatalf("%s was read as %v (%v)", text, exactly(x), ok)
		}
		return x
	}
	for range 30_000 {
		x, y := operand(), operand()
		sum := new(big.Float).SetPrec(64).Add(exactly(x), exactly(y))
		if exactly(x.Add(y)).Cmp(sum) != 0 || x.Compare(y) != exactly(x).Cmp(exactly(y)) {
			t.Fatalf("%v and %v add up or compare wrongly", exactly(x), exactly(y))
		}
		want := strings.TrimSuffix(strings.TrimRight(sum.Text('f', 17), "0"), ".")
		if got := string(AppendExtended(nil, x.Add(y))); got != want && (got != "0" || want != "-0") {
			t.Fatalf("printed %s, want %s", got, want)
		}
	}
}

func FuzzParseExtended(f *testing.F) {
	for _, text := range []string{"1.5", "-0x1.8p3", "1e-4950", "inf"} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if x, ok := ParseExtended(text); ok && !x.IsInf() {
			if _, ok := ParseExtended(AppendExtended(nil, x)); !ok {
				t.Errorf("%q is printed unreadably", text)
			}
		}
	})
}
