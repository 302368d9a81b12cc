package bitwise

import (
	"bytes"
	"math/bits"
	"math/rand/v2"
	"testing"
)

func TestEveryLengthAndAlignmentMatchesAByteAtATime(t *testing.T) {
	text := make([]byte, 20_000)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(text)
	copy(text[1000:], ones)
	for length := 0; length < 9000; length += 1 + length/600*97 {
		a := text[length%67:][:length]
		b := text[10_000+length%13:][:length]
		count := 0
		for _, c := range a {
			count += bits.OnesCount8(c)
		}
		if got := Count(a); got != count {
			t.Fatalf("%d bytes have %d ones, not %d", length, count, got)
		}
		expectOperator(t, And, a, b, func(x, y byte) byte { return x & y })
		expectOperator(t, Or, a, b, func(x, y byte) byte { return x | y })
		expectOperator(t, Xor, a, b, func(x, y byte) byte { return x ^ y })
		expectOperator(t, func(dst, a, _ []byte) { Not(dst, a) }, a, b, func(x, _ byte) byte { return ^x })
	}
}

// expectOperator runs op in place, before a byte that it must leave alone.
func expectOperator(t *testing.T, op Operator, a, b []byte, byByte func(x, y byte) byte) {
	t.Helper()
	got := append(bytes.Clone(a), 0x5a)
	want := bytes.Clone(got)
	for i := range a {
		want[i] = byByte(a[i], b[i])
	}
	op(got[:len(a)], got, b)
	if !bytes.Equal(got, want) {
		t.Fatalf("wrong result for %d bytes", len(a))
	}
}

func TestIndexFindsTheOnlyBit(t *testing.T) {
	for one, filler := range map[bool]byte{true: 0, false: 0xff} {
		b := bytes.Repeat([]byte{filler}, 4500)
		if got := Index(b, one); got != -1 {
			t.Errorf("found a bit at %d where there is none", got)
		}
		for at := 0; at < 8*len(b); at += 7 {
			b[at/8] ^= 0x80 >> (at % 8)
			if got := Index(b, one); got != at {
				t.Fatalf("the bit at %d was found at %d", at, got)
			}
			b[at/8] = filler
		}
	}
}
