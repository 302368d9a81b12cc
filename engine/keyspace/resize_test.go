package keyspace

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/cairn/cairn/engine/value"
)

func TestDeletingInHashOrderResizesRarelyAndGivesRoomBack(t *testing.T) {
	const count = 20_000
	for name, direction := range map[string]int{"upwards": 1, "downwards": -1} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 1)
			table := w.space.Table(0)
			var entries []*Entry
			for i := range count {
				e := w.find(fmt.Sprint("key:", i))
				e.Value = value.Value{Kind: value.StringRaw, Packed: []byte("v")}
				table.Put(e)
				w.model[string(e.Name)], entries = content{text: "v"}, append(entries, e)
			}
			slices.SortFunc(entries, func(a, b *Entry) int { return direction * cmp.Compare(a.Hash, b.Hash) })

			sparse := 0
			for _, e := range entries {
				table.Delete(w.find(string(e.Name)))
				delete(w.model, string(e.Name))
				s := table.segment(e.Hash)
				if len(s.slots) > maxSlots {
					t.Fatalf("a segment of %d keys has grown to %d slots", s.count, len(s.slots))
				}
				if s.wantsShrinking() {
					sparse++
				}
			}
			if sparse > count/100 {
				t.Errorf("%d deletions left a segment that the next one resizes again", sparse)
			}
			for _, s := range table.directory {
				if len(s.slots) > 4*overflowSlots {
					t.Fatalf("an empty segment keeps %d slots", len(s.slots))
				}
			}
		})
	}
}
