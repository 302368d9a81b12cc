package keyspace

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/cairn/cairn/engine/value"
)

// recordOf returns a record that ends with the name, so that reading past it panics.
func recordOf(name storedName) record {
	at := layoutFor(len(name.bytes), 0, value.NoDeadline)
	r := make(record, at.end)
	r.writeName(at, name)
	r.write(at, byte(value.StringRaw), 0, value.NoDeadline, nil)
	return r
}

// checkName checks that a stored name gives the name back, and is taken for no name that differs in a byte or in length.
func checkName(t *testing.T, stored storedName, name []byte) {
	t.Helper()
	r := recordOf(stored)
	at := r.layout()
	if got := r.name(at, new(nameRoom)); !bytes.Equal(got, name) || !r.hasName(at, name) {
		t.Fatalf("%q comes back as %q", name, got)
	}
	others := [][]byte{append(bytes.Clone(name), '0')}
	for i := range name {
		others = append(others, name[:i])
		for _, bit := range []byte{1, 0x10, 0x20, 0x80} {
			other := bytes.Clone(name)
			other[i] ^= bit
			others = append(others, other)
		}
	}
	for _, other := range others {
		if r.hasName(at, other) {
			t.Fatalf("%q is taken for %q", name, other)
		}
	}
}

func TestCommonNamesArePackedToWhatTellsThemApart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	letters := func() []byte {
		text := make([]byte, 12)
		for i := range text {
			text[i] = "GHJKghjk"[random.IntN(8)]
		}
		return text
	}
	digits := func(count int) string { return fmt.Sprintf("%016x", random.Uint64())[:count] }
	for _, test := range []struct {
		next func() string
		// open is the size without the pattern's number.
		open int
	}{
		{func() string { return fmt.Sprint("user:", 1_000_000+random.IntN(9_000_000)) }, 4},
		{func() string { return fmt.Sprint("memtier-", 100+random.IntN(900)) }, 2},
		{func() string { return fmt.Sprintf("{shop:%04d}:cart:%03d:items", random.IntN(1e4), random.IntN(1e3)) }, 4},
		{func() string {
			return fmt.Sprintf("job:%s-%s-%s-%s-%s", digits(8), digits(4), digits(4), digits(4), digits(12))
		}, 16},
		{func() string { return digits(16) + digits(16) }, 16},
		{func() string { return fmt.Sprintf("session:%s", letters()) }, 12},
		{func() string { return fmt.Sprintf(":1:views/page/%s", letters()) }, 12},
	} {
		var p packer
		for range 10_000 {
			p.pack([]byte(test.next()))
		}
		for range 50 {
			name := []byte(test.next())
			stored := p.pack(name)
			if !stored.packed || len(stored.bytes)-len(patterns.At(stored.bytes).Number) != test.open {
				t.Fatalf("%s is stored as %q", name, stored.bytes)
			}
			checkName(t, stored, name)
		}
	}
}

func TestDigitsCanBeAnywhereInAName(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for range 2000 {
		name := make([]byte, minPatterned+random.IntN(maxPatterned-minPatterned+1))
		text := bytes.Repeat([]byte{digitsForm}, len(name)+1)
		share := random.Float64()
		for i := range name {
			name[i] = ":gA\x00\xff`/"[random.IntN(7)]
			text[i] = name[i]
			if random.Float64() < share || i == 3 {
				name[i] = "0123456789abcdef"[random.IntN(16)]
				text[i] = placeholder
			}
		}
		p := parsePattern(text)
		digits := make([]byte, lookBack+p.digitBytes)
		for i := range p.steps {
			p.steps[i].gather(digits, name)
		}
		if !p.spells(digits, name) || p.digitBytes != (bytes.Count(text, []byte{placeholder})+1)/2 {
			t.Fatalf("%q does not come back from %x", name, digits[lookBack:])
		}
	}
}

// FuzzPackedNames has a packer learn one name, and then gives it another, for which it will try the first one's pattern.
func FuzzPackedNames(f *testing.F) {
	f.Add([]byte("user:1234567"), []byte("user:12345G7"))
	f.Add([]byte("user:1234567"), []byte("user:ABCDEF1"))
	f.Add([]byte("tag:red:wine"), []byte("tag:12345678"))
	f.Add([]byte("folder:only:"), []byte("folder:only/"))
	f.Add(bytes.Repeat([]byte("1:"), maxPatterned/2), bytes.Repeat([]byte("x"), maxPatterned+1))
	f.Fuzz(func(t *testing.T, learned, other []byte) {
		if len(learned) > 300 || len(other) > 300 {
			t.Skip()
		}
		var p packer
		for range 1000 {
			p.pack(learned)
		}
		checkName(t, p.pack(learned), learned)
		checkName(t, p.pack(other), other)
	})
}
