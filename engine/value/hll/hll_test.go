package hll

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"testing"
)

func sketchOf(t *testing.T, from, to int, maxSparseBytes int64) (Sketch, *Registers) {
	t.Helper()
	s := AppendEmpty(nil)
	want := new(Registers)
	for i := from; i < to; i++ {
		o := Observe([]byte("element:" + strconv.Itoa(i)))
		if known, err := s.Knows(o); err != nil || known != (want[o.index] >= o.rank) {
			t.Fatalf("Knows(element %d) = %v, %v", i, known, err)
		}
		want[o.index] = max(want[o.index], o.rank)
		var err error
		if s, err = s.Add(o, maxSparseBytes); err != nil {
			t.Fatal(err)
		}
	}
	return s, want
}

func union(t *testing.T, sketches ...Sketch) *Registers {
	t.Helper()
	r := new(Registers)
	for _, s := range sketches {
		if err := r.Merge(s); err != nil {
			t.Fatal(err)
		}
	}
	return r
}

func TestBothEncodingsHoldTheRegistersAndEstimateWell(t *testing.T) {
	for _, n := range []int{0, 1, 100, 1000, 5000, 200000} {
		for _, limit := range []int64{0, 3000} {
			s, want := sketchOf(t, 0, n, limit)
			if *union(t, s) != *want {
				t.Errorf("%d elements, limit %d: wrong registers", n, limit)
			}
			if wantDense := n > 0 && limit == 0 || n >= 5000; s.IsDense() != wantDense {
				t.Errorf("%d elements, limit %d: IsDense is %v", n, limit, s.IsDense())
			}
			if got := union(t, s).Count(); math.Abs(float64(got)-float64(n)) > 0.03*float64(n) {
				t.Errorf("%d elements are counted as %d", n, got)
			}
		}
	}
}

func TestAStoredUnionHoldsEveryElement(t *testing.T) {
	for _, n := range []int{10, 1200, 30000} {
		a, _ := sketchOf(t, 0, n, 3000)
		b, _ := sketchOf(t, n/2, 2*n, 3000)
		_, want := sketchOf(t, 0, 2*n, 0)
		stored, err := union(t, a, b).Store(a, b.IsDense(), 3000)
		if err != nil || *union(t, stored) != *want {
			t.Errorf("%d elements: wrong registers, or %v", n, err)
		}
	}
}

// FuzzSparse checks that damaged runs are refused, and that sound ones stay sound.
func FuzzSparse(f *testing.F) {
	for _, runs := range []string{"", "\x7f\xff", "\x7f", "\x7f\xff\x80", "\x83\x83\x7f\xf7", "\x7f\xfe\x40"} {
		f.Add([]byte(runs), uint16(3), uint8(1))
	}
	f.Fuzz(func(t *testing.T, runs []byte, index uint16, rank uint8) {
		s := slices.Concat(AppendEmpty(nil)[:headerSize], runs)
		o := Observation{int(index % registers), 1 + rank%maxRank}
		var before Registers
		damaged := before.Merge(s)
		want := before
		s, err := s.Add(o, 3000)
		if damaged != nil {
			return
		}
		want[o.index] = max(want[o.index], o.rank)
		if err != nil || *union(t, s) != want {
			t.Errorf("wrong registers, or %v", err)
		}
	})
}

func TestRegistersThatAllHaveOneRankAreCounted(t *testing.T) {
	for rank := range uint8(registerMask + 1) {
		r := Registers(bytes.Repeat([]byte{rank}, registers))
		var want [registerMask + 1]float64
		want[rank] = registers
		if got := r.histogram(); got != want {
			t.Errorf("rank %d has the histogram %v", rank, got)
		}
	}
}

func TestEveryPairOfRanksMergesToTheLargerAndIsCounted(t *testing.T) {
	var a, b, want Registers
	var counts [registerMask + 1]float64
	for index := range want {
		pair := index / 3 // so that neighbours differ in every lane
		x := uint8(pair & registerMask)
		y := uint8(pair >> registerBits & registerMask)
		a[index] = x
		b[index] = y
		want[index] = max(x, y)
		counts[want[index]]++
	}
	merged := union(t, a.writeDense(AppendEmpty(nil)), b.writeDense(AppendEmpty(nil)))
	stored := merged.writeDense(AppendEmpty(nil))
	for index, rank := range want {
		if stored.register(index) != rank {
			t.Fatalf("register %d is stored as %d, not %d", index, stored.register(index), rank)
		}
	}
	if *merged != want || merged.histogram() != counts {
		t.Error("wrong registers or histogram")
	}
}
