package arena

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestClassesFitEverySizeWithLittleWaste(t *testing.T) {
	for size := 8; size < 3*MaxSmall; size++ {
		fit := Fit(size)
		if fit < size || fit > size+size/7+alignment || Fit(fit) != fit || fit > 128 && fit%8 != 0 {
			t.Fatalf("Fit(%d) = %d", size, fit)
		}
	}
}

func TestBlocksKeepTheirBytesThroughCompaction(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var a Arena
	before := InUse()
	blocks := map[Ref][]byte{}
	for i := range 60_000 {
		content := bytes.Repeat([]byte{byte(i), byte(i >> 8)}, 20+random.IntN(20))
		if i%1000 == 0 {
			content = bytes.Repeat(content, 500)
		}
		r := a.Alloc(len(content))
		copy(a.Bytes(r), content)
		blocks[r] = content
	}
	for r := range blocks {
		if random.IntN(10) > 0 {
			a.Free(r)
			delete(blocks, r)
		}
	}
	held := a.Held()
	if !a.PlanCompaction() {
		t.Fatalf("no compaction with %d of %d bytes used", a.Used(), held)
	}
	moved := map[Ref][]byte{}
	for r, content := range blocks {
		moved[a.Move(r)] = content
	}
	for r, content := range moved {
		if !bytes.HasPrefix(a.Bytes(r), content) {
			t.Fatalf("block %x lost its bytes", r)
		}
	}
	if len(moved) != len(blocks) || a.Held() > held/2 || a.PlanCompaction() {
		t.Errorf("%d of %d blocks hold %d bytes, after %d", len(moved), len(blocks), a.Held(), held)
	}

	a.Drop()
	Trim()
	Trim()
	if InUse() != before || Resident() != before {
		t.Errorf("%d bytes in use and %d resident after dropping everything", InUse()-before, Resident()-before)
	}
}
