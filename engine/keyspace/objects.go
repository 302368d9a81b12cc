package keyspace

import "github.com/cairn/cairn/engine/value"

// objects holds the values that live on Go's heap. Records cannot hold
// pointers, so they hold an index into this list.
type objects struct {
	// blocks grow one at a time, so that no insert copies the whole list.
	blocks [][]listedObject
	free   []uint32
	issued uint32
	bytes  int64
	// expiring counts the objects whose parts have deadlines.
	expiring int64
	// pinned has the objects that have pins, by index.
	pinned map[uint32]*pinned
}

type listedObject struct {
	object value.Object
	// These are what was added to the totals: the object may have changed since.
	size, expiring int64
}

const objectsPerBlock = 256

func (o *objects) at(index uint32) *listedObject {
	return &o.blocks[index/objectsPerBlock][index%objectsPerBlock]
}

func (o *objects) get(handle []byte) value.Object { return o.at(le.Uint32(handle)).object }

func (o *objects) add(v *value.Value) (index uint32) {
	if n := len(o.free); n > 0 {
		index = o.free[n-1]
		o.free = o.free[:n-1]
	} else {
		index = o.issued
		if index%objectsPerBlock == 0 {
			o.blocks = append(o.blocks, make([]listedObject, objectsPerBlock))
		}
		o.issued++
	}
	o.set(index, v)
	return index
}

// set puts an object in the place of another, of none, or of itself as it was.
func (o *objects) set(index uint32, v *value.Value) {
	listed := listedObject{object: v.Object, size: v.Object.Size()}
	if v.NextDeadline() != value.NoDeadline {
		listed.expiring = 1
	}
	place := o.at(index)
	if len(o.pinned) > 0 {
		o.noteChange(index, place.object == v.Object)
	}
	o.bytes = o.bytes + listed.size - place.size
	o.expiring = o.expiring + listed.expiring - place.expiring
	*place = listed
}

func (o *objects) remove(handle []byte) {
	index := le.Uint32(handle)
	listed := o.at(index)
	if len(o.pinned) > 0 {
		o.noteChange(index, false)
	}
	o.bytes = o.bytes - listed.size
	o.expiring = o.expiring - listed.expiring
	*listed, o.free = listedObject{}, append(o.free, index)
}
