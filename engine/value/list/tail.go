package list

import (
	"math"
	"slices"

	"github.com/cairn/cairn/engine/value/pack"
)

// tailSizes remembers the sizes of a chain's last elements, since a run can
// only be read forwards. One scan of the last node then serves all its pops.
type tailSizes struct {
	sizes []uint8 // a stack; zero stands for a size that does not fit
	known int     // how many from its top are true
}

func (t *tailSizes) forget() { t.keep(0) }

// keep forgets all but the last count sizes.
func (t *tailSizes) keep(count int) { t.known = min(t.known, count) }

func (t *tailSizes) push(size int) {
	switch {
	case t.known == 0:
	case len(t.sizes) == cap(t.sizes):
		t.known = 0
	default:
		t.add(size)
	}
}

func (t *tailSizes) add(size int) {
	if size > math.MaxUint8 {
		size = 0
	}
	t.sizes = append(t.sizes, uint8(size))
	t.known++
}

// pop returns, and forgets, the size of the last of a run's count elements.
func (t *tailSizes) pop(run []byte, count int) int {
	if t.known == 0 {
		t.sizes = slices.Grow(t.sizes[:0], count+count/8+1)
		for at := 0; at < len(run); {
			end := pack.End(run, at)
			t.add(end - at)
			at = end
		}
	}
	top := len(t.sizes) - 1
	size := int(t.sizes[top])
	t.sizes = t.sizes[:top]
	t.known = t.known - 1
	if size == 0 {
		return len(run) - pack.Skip(run, 0, count-1)
	}
	return size
}
