package arena

import (
	"bytes"
	"testing"
)

func TestSmallArenasShareTheirPages(t *testing.T) {
	const count, sizes = 1000, 30
	before := InUse()
	arenas := make([]Arena, count)
	blocks := make([][sizes]Ref, count)
	content := func(arena, block int) []byte { return bytes.Repeat([]byte{byte(arena + block)}, 8+10*block) }
	for i := range arenas {
		for j := range sizes {
			blocks[i][j] = arenas[i].Alloc(len(content(i, j)))
			copy(arenas[i].Bytes(blocks[i][j]), content(i, j))
		}
	}
	if pages := (InUse() - before) / pageSize; pages > count/2 {
		t.Errorf("%d small arenas took %d pages", count, pages)
	}

	// Of each pair, one is dropped, and the other is adopted and freed block by block.
	for i := 0; i < count; i += 2 {
		arenas[i+1].Drop()
	}
	for i := 0; i < count; i += 2 {
		var heir Arena
		heir.Adopt(&arenas[i])
		for j, r := range blocks[i] {
			if !bytes.HasPrefix(heir.Bytes(r), content(i, j)) {
				t.Fatalf("block %d of arena %d lost its bytes", j, i)
			}
			heir.Free(r)
		}
		if heir.Held() != 0 || heir.Used() != 0 {
			t.Fatalf("an empty arena holds %d bytes and uses %d", heir.Held(), heir.Used())
		}
	}
	if InUse() != before {
		t.Errorf("%d bytes are still in use", InUse()-before)
	}
}
