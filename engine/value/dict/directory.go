package dict

import "slices"

// directory maps the top bits of a position to the index of its page. It has
// about one slot for every twenty entries, so resizing it whole is quick.
type directory struct {
	slots   []uint32
	depth   int // len(slots) is 1<<depth
	deepest int // the number of pages that have a single slot
	shared  bool
}

func newDirectory(depth int) directory {
	return directory{slots: make([]uint32, 1<<depth), depth: depth}
}

func (d *directory) size() int64 { return 4 * int64(len(d.slots)) }

func (d *directory) find(position uint64) int {
	return int(d.slots[position>>(uint(positionBits-d.depth)&63)])
}

func (d *directory) share() directory {
	if !d.shared { // A frozen table is never written, even to clone it.
		d.shared = true
	}
	return *d
}

// assign points every slot of a span at a page.
func (d *directory) assign(s span, index int) {
	if d.shared {
		d.slots = slices.Clone(d.slots)
		d.shared = false
	}
	slots := d.slots[s.first()>>(positionBits-d.depth):][:1<<(d.depth-s.depth())]
	for i := range slots {
		slots[i] = uint32(index)
	}
}

// split records that the upper half of a page has become a page of its own.
func (d *directory) split(upper span, index int) {
	if upper.depth() > d.depth {
		doubled := newDirectory(d.depth + 1)
		for i := range doubled.slots {
			doubled.slots[i] = d.slots[i/2]
		}
		*d = doubled
	}
	if upper.depth() == d.depth {
		d.deepest += 2
	}
	d.assign(upper, index)
}

// join undoes split.
func (d *directory) join(upper span, lowerIndex int) {
	if upper.depth() == d.depth {
		d.deepest -= 2
	}
	d.assign(upper, lowerIndex)
}

// trim halves the directory if no page needs its last bit.
func (d *directory) trim() {
	if d.deepest > 0 || d.depth == 0 {
		return
	}
	halved := newDirectory(d.depth - 1)
	for i := range halved.slots {
		halved.slots[i] = d.slots[2*i]
		if i%2 == 1 && halved.slots[i] != halved.slots[i-1] {
			halved.deepest += 2
		}
	}
	*d = halved
}
