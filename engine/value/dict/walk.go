package dict

import (
	"math/rand/v2"

	"github.com/cairn/cairn/engine/value/pack"
)

// All visits every entry, in no particular order: for key, val := range d.All.
func (d *Dict) All(yield func(key, val pack.Element) bool) {
	keys := d.prefix.newRestorer()
	for index := range d.pages.Len {
		data := d.pages.At(index).data
		for at := 0; at < len(data); {
			key, val, next := d.read(data, at)
			if !yield(keys.restore(key), val) {
				return
			}
			at = next
		}
	}
}

// Scan visits whole buckets from a cursor on, until it has seen count entries,
// and returns the cursor to go on from. Zero starts and ends a scan. A cursor
// is a position, so a scan meets every entry that stays however pages split
// and merge; after a merge it may meet one twice.
func (d *Dict) Scan(cursor uint64, count int, visit func(key, val pack.Element)) uint64 {
	keys := d.prefix.newRestorer()
	for cursor < 1<<positionBits {
		p := d.pages.At(d.directory.find(cursor))
		for at, end := p.bounds(p.bucket(cursor)); at < end; count-- {
			key, val, next := d.read(p.data, at)
			visit(keys.restore(key), val)
			at = next
		}
		cursor = (cursor>>p.bucketShift() + 1) << p.bucketShift()
		if count <= 0 {
			return cursor % (1 << positionBits)
		}
	}
	return 0
}

// Random returns each entry with equal chance, its key perhaps in room. The table must not be empty.
func (d *Dict) Random(rng *rand.Rand, room *pack.Buffer) (key, val pack.Element) {
	for {
		draw := rng.IntN(d.pages.Len * d.fullest)
		if p, rank := d.pages.At(draw/d.fullest), draw%d.fullest; rank < int(p.count) {
			key, val, _ = d.read(p.data, pack.Skip(p.data, 0, rank*int(d.shape)))
			return d.prefix.restorer(room).restore(key), val
		}
	}
}
