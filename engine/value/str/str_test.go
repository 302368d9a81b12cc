package str

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/bitwise"
	"github.com/cairn/cairn/engine/value"
)

func check(t *testing.T, v *value.Value, want []byte) {
	t.Helper()
	s := Of(v)
	var written bytes.Buffer
	if _, err := s.WriteTo(&written); err != nil {
		t.Fatal(err)
	}
	if s.Len() != len(want) || !bytes.Equal(s.Bytes(nil), want) || !bytes.Equal(written.Bytes(), want) || !s.Equal(want) {
		t.Fatalf("holds %d bytes %.40q, want %d bytes %.40q", s.Len(), s.Bytes(nil), len(want), want)
	}
	if s.Equal(append(bytes.Clone(want), '0')) {
		t.Fatal("equals a longer text")
	}
}

func TestEncodingsAreRedis88s(t *testing.T) {
	for _, row := range []struct {
		keyLen         int
		text, encoding string
	}{
		{1, "", "embstr"}, {200, "-12", "int"}, {1, "012", "embstr"}, {1, "9223372036854775808", "embstr"},
		{1, strings.Repeat("a", 40), "embstr"}, {1, strings.Repeat("a", 41), "raw"},
		{40, "a", "embstr"}, {40, "ab", "raw"}, {60, "", "raw"},
	} {
		v := Make([]byte(row.text), nil)
		check(t, &v, []byte(row.text))
		if got := KindUnder(row.keyLen, &v).Encoding(); got != row.encoding {
			t.Errorf("%q under a key of %d bytes is %s, want %s", row.text, row.keyLen, got, row.encoding)
		}
	}
}

func TestIntegersTakeFewBytes(t *testing.T) {
	for n, size := range map[int64]int{0: 1, 127: 1, 128: 2, -128: 1, -129: 2, 1 << 31: 5, math.MaxInt64: 8, math.MinInt64: 8} {
		v := MakeInt(n, nil)
		check(t, &v, []byte(strconv.FormatInt(n, 10)))
		if got, ok := Of(&v).Int(); !ok || got != n || len(v.Packed) != size {
			t.Errorf("%d came back as %d in %d bytes, want %d bytes", n, got, len(v.Packed), size)
		}
	}
}

func TestSparseStringIsSmall(t *testing.T) {
	var v value.Value
	Of(&v).Write([]byte{1}, 512<<20-1)
	if size := v.Object.Size(); Of(&v).Len() != 512<<20 || size > 7<<20 {
		t.Errorf("%d bytes take %d", Of(&v).Len(), size)
	}
}

func TestEditsMatchModelAndSpareClones(t *testing.T) {
	seed := rand.Uint64()
	t.Log("seed", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	for range 100 {
		scale := []int{4, 2 * maxEdited, 4 * PieceSize}[random.IntN(3)]
		text := func() []byte {
			return bytes.Repeat([]byte{"\x00\x00123x"[random.IntN(6)]}, random.IntN(1+random.IntN(scale)))
		}
		var builder Builder
		models := [][]byte{nil}
		for range random.IntN(4) {
			part := text()
			_, _ = builder.Write(part)
			models[0] = append(models[0], part...)
		}
		values := []value.Value{builder.Value()}
		for range 20 {
			i := random.IntN(len(values))
			part := text()
			offset := random.IntN(scale)
			if random.IntN(4) == 0 {
				values, models = append(values, values[i].Clone()), append(models, bytes.Clone(models[i]))
			}
			if random.IntN(4) == 0 {
				models[i] = slices.Concat(text(), text(), text(), []byte{0})
				fill := func(part []byte, offset int) { copy(part, models[i][offset:]) }
				values[i] = Of(&values[i]).Regenerate(len(models[i]), make([]byte, MaxPacked), fill)
			}
			Of(&values[i]).Write(part, offset)
			models[i] = append(models[i], make([]byte, max(0, offset+len(part)-len(models[i])))...)
			copy(models[i][offset:], part)

			got := text()
			want := make([]byte, scale)
			from := random.IntN(len(models[i]) + 1)
			Of(&values[i]).Read(got, from)
			copy(want, models[i][from:])
			if !bytes.HasPrefix(want, got) {
				t.Fatalf("Read of %d bytes at %d differs", len(got), from)
			}
			to := min(from+random.IntN(2*scale), len(models[i]))
			Of(&values[i]).Tally(0, to, random.IntN(scale))
			if got, want := Of(&values[i]).Ones(from, to), bitwise.Count(models[i][from:to]); got != want {
				t.Fatalf("%d ones from %d to %d, want %d", got, from, to, want)
			}
		}
		for i := range values {
			check(t, &values[i], models[i])
		}
	}
}

func TestRefillSparesClonesAndKeepsNoMemoryForZeros(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 0))
	text := func() (made []byte) {
		for range 3 + random.IntN(2) {
			made = append(made, bytes.Repeat([]byte{byte(random.IntN(4))}, PieceSize-100*random.IntN(2))...)
		}
		return made
	}
	want := text()
	v := MakeText(want)
	for range 300 {
		old := want
		var clone value.Value
		if random.IntN(2) == 0 {
			clone = v.Clone()
		}
		Of(&v).Tally(0, len(old), len(old))
		want = text()
		Of(&v).Refill(want)
		check(t, &v, want)
		if clone.Exists() {
			check(t, &clone, old)
		}
		if got := Of(&v).Ones(0, len(want)); got != bitwise.Count(want) {
			t.Fatalf("%d ones, want %d", got, bitwise.Count(want))
		}
		if fresh := MakeText(want); v.Object.Size() > fresh.Object.Size()+1000 {
			t.Fatalf("the size is %d, and that of a new string %d", v.Object.Size(), fresh.Object.Size())
		}
	}
}

func TestRefillOfTheSameLengthAllocatesNoText(t *testing.T) {
	text := bytes.Repeat([]byte("x"), 10*PieceSize+7)
	v := MakeText(text)
	if allocations := testing.AllocsPerRun(10, func() { Of(&v).Refill(text) }); allocations > 2 {
		t.Errorf("%v allocations, want only the object and its table", allocations)
	}
}
