package number

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

// The expected values in this file are Redis 8.8's.

func TestParseFloatAndPrintItBack(t *testing.T) {
	const refused = ""
	for text, want := range map[string]string{
		"1": "1", "+1": "1", "-0": "-0", "00012": "12", ".5": "0.5", "5.": "5", "1E5": "100000", "0e400": "0",
		"0x10": "16", "0X1A": "26", "0x.8": "0.5", "0x1p-2": "0.25", "0x1p-1074": "5e-324",
		"+inf": "inf", "-INF": "-inf", "infinity": "inf",
		"2e308": "inf", "1000e307": "inf", "1e-342": "0", "1234567890123456789e-342": "0",
		"4611686018427387904": "4611686018427387904", "9223372036854775807": "9223372036854776000",
		"1e19": "1e+19", "1.5e300": "1.5e+300", "0.000001": "0.000001", "1e-7": "1e-7", "0.00012345": "1.2345e-4",
		"1234.5678901": "1234.5678901", "14419.07295173532": "1.441907295173532e+4", "1e23": "99999999999999990000000",

		"": refused, " 1": refused, "1 ": refused, "1\x00": refused, "+-1": refused, "1_0": refused, ".": refused,
		"1e": refused, "0x": refused, "0x1p": refused, "nan": refused, "-nan": refused, "infin": refused,
		"1e309": refused, "1e-343": refused, "0.1e-342": refused, "12345678901234567890e-345": refused, "0x1p-1075": refused,
	} {
		got := refused
		if f, ok := ParseFloat([]byte(text)); ok {
			got = string(AppendFloat(nil, f))
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestParseBoundIsLenient(t *testing.T) {
	for text, want := range map[string]float64{"": 0, "\t 1": 1, "1\x00x": 1, "1e400": math.Inf(1), "1e-400": 0, "0x10": 16} {
		if got, ok := ParseBound([]byte(text)); !ok || got != want {
			t.Errorf("%q: got %v, %v; want %v", text, got, ok, want)
		}
	}
	for _, text := range []string{" ", "1 ", "nan", "-", "1_0"} {
		if got, ok := ParseBound([]byte(text)); ok {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestPrintedFloatsReadBackExactly(t *testing.T) {
	seed := rand.Uint64()
	r := rand.New(rand.NewPCG(seed, 0))
	for range 100_000 {
		f := math.Float64frombits(r.Uint64() &^ (1<<r.IntN(53) - 1))
		text := AppendFloat(nil, f)
		if got, ok := ParseFloat(text); ok == math.IsNaN(f) || ok && got != f {
			t.Fatalf("seed %d: %x printed as %s", seed, f, text)
		}
	}
}

func TestAppendIntMatchesStrconv(t *testing.T) {
	check := func(n int64) {
		if got := AppendInt(append(make([]byte, 0, 17), 'x'), n); string(got) != "x"+strconv.FormatInt(n, 10) {
			t.Fatalf("%d printed as %s", n, got)
		}
	}
	for n := range int64(10_001) {
		for _, scale := range []int64{-1, 1, 1e4, 1e4 + 1, 1e8, 1e12, 1e12 + 1e8 + 1e4 + 1} {
			check(n * scale)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{
		"0", "-0", "-", "", "007", "+1", "12a", "1e-400", "0x.8",
		"9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809", "18446744073709551617",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, err := strconv.ParseInt(text, 10, 64)
		canonical := err == nil && strconv.FormatInt(want, 10) == text
		if got, ok := ParseInt([]byte(text)); ok != canonical || ok && string(AppendInt(nil, got)) != text {
			t.Errorf("ParseInt(%q) = %d, %v", text, got, ok)
		}
		if score, ok := ParseFloat([]byte(text)); ok {
			if bound, ok := ParseBound([]byte(text)); !ok || bound != score {
				t.Errorf("%q is the score %v but the bound %v, %v", text, score, bound, ok)
			}
		}
	})
}
