package keyspace

// copiedPerEdit is about what an object copies for one edit of a part that a clone shares.
const copiedPerEdit = 8 << 10

// Pin stands for a clone of a key's Object. The clone costs next to nothing until the
// key changes. From then on it keeps memory alive that Space.Bytes no longer counts.
type Pin struct {
	original *pinned
	// These are the original's, when the pin was made.
	size, edits int64
}

// pinned is an object that has pins.
type pinned struct {
	owner *objects
	index uint32
	pins  int
	edits int64
	// gone says that no key holds the object any more.
	gone bool
}

// Pin reports false unless the key holds the entry's Object.
func (t *Table) Pin(e *Entry) (Pin, bool) {
	if e.Value.Object == nil {
		return Pin{}, false
	}
	r := t.current(e)
	if r == nil || !r.isObject() {
		return Pin{}, false
	}
	o := &t.objects
	index := le.Uint32(r[r.layout().value:])
	if o.at(index).object != e.Value.Object {
		return Pin{}, false
	}
	original := o.pinned[index]
	if original == nil {
		if o.pinned == nil {
			o.pinned = map[uint32]*pinned{}
		}
		original = &pinned{owner: o, index: index}
		o.pinned[index] = original
	}
	original.pins++
	return Pin{original: original, size: o.at(index).size, edits: original.edits}, true
}

// Release says that the clone is gone.
func (p Pin) Release() {
	original := p.original
	original.pins--
	if original.pins == 0 && !original.gone {
		delete(original.owner.pinned, original.index)
	}
}

// noteChange tells the pins of the object at index, if it has any, that it has been edited or else is gone.
func (o *objects) noteChange(index uint32, edited bool) {
	switch original := o.pinned[index]; {
	case original == nil:
	case edited:
		original.edits++
	default:
		original.gone = true
		original.owner = nil
		delete(o.pinned, index)
	}
}

// Kept adds up the memory that only clones keep alive. That is exact for a value that
// was replaced or deleted, and an estimate for one that was edited. The zero Kept is empty.
type Kept struct {
	// Clones of one object share most of what they keep, so only the largest counts.
	largest map[*pinned]int64
	bytes   int64
}

// Add counts one clone.
func (k *Kept) Add(p Pin) {
	size := p.size
	if !p.original.gone {
		size = min(size, (p.original.edits-p.edits)*copiedPerEdit)
	}
	before := k.largest[p.original]
	if size <= before {
		return
	}
	if k.largest == nil {
		k.largest = map[*pinned]int64{}
	}
	k.largest[p.original] = size
	k.bytes += size - before
}

// Bytes is the sum.
func (k *Kept) Bytes() int64 { return k.bytes }
