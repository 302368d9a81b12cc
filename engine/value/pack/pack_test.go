package pack_test

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/value/pack"
)

// edgeTexts are distinct and lie on both sides of every boundary of the format.
func edgeTexts() []string {
	texts := []string{"-0", "+1", "01", " 1", "1 ", "-", "9223372036854775808", "-9223372036854775809", "47", "48"}
	for _, n := range []int{0, 1, 127, 128, 4095, 4096, 70000} {
		texts = append(texts, strings.Repeat("x", n))
	}
	for shift := range 64 {
		n := int64(math.MaxInt64) >> shift
		for _, near := range []int64{n, n + 1, -n - 1, -n - 2} {
			texts = append(texts, strconv.FormatInt(near, 10))
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

func TestElementsReadBackAndAreFound(t *testing.T) {
	texts := edgeTexts()
	var run []byte
	for _, text := range texts {
		run = pack.Append(run, []byte(text))
	}
	if got := pack.Count(run); got != len(texts) {
		t.Fatalf("Count = %d, want %d", got, len(texts))
	}
	for i, text := range texts {
		var scratch pack.Buffer
		at := pack.Skip(run, 0, i)
		e, _ := pack.Next(run[at:])
		if got := string(e.Text(&scratch)); got != text || e.Len() != len(text) {
			t.Errorf("%.30q reads back as %.30q of length %d", text, got, e.Len())
		}
		if e.LongerThan(int64(len(text))) || !e.LongerThan(int64(len(text)-1)) {
			t.Errorf("LongerThan is wrong for %.30q", text)
		}
		if n, ok := e.Int(); ok && !e.Equal(scratch.Int(n)) {
			t.Errorf("%q has two encodings", text)
		}
		if got := pack.Find(run, scratch.Encode([]byte(text)), 1); got != at {
			t.Errorf("Find(%.30q) = %d, want %d", text, got, at)
		}
	}
}

func TestEncodingIsCompact(t *testing.T) {
	for text, want := range map[string]int{"": 1, "abc": 4, "47": 1, "48": 2, "-1": 2, "128": 3, "1234567": 4, "007": 4} {
		if got := len(pack.Append(nil, []byte(text))); got != want {
			t.Errorf("%q takes %d bytes, want %d", text, got, want)
		}
	}
}

func TestFindLooksOnlyAtKeys(t *testing.T) {
	a := pack.Append(nil, []byte("a"))
	b := pack.Append(nil, []byte("b"))
	if got := pack.Find(slices.Concat(a, b), b, 2); got != -1 {
		t.Errorf("a value was found as a key at %d", got)
	}
	if got := pack.Find(slices.Concat(a, b, b, a), b, 2); got != 4 {
		t.Errorf("Find = %d, want 4", got)
	}
}

func TestReplace(t *testing.T) {
	for with, want := range map[string]string{"": "ad", "X": "aXd", "XY": "aXYd", "XYZ": "aXYZd"} {
		if got := pack.Replace([]byte("abcd"), 1, 3, []byte(with)); !bytes.Equal(got, []byte(want)) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
