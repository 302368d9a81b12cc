package keyspace

import "github.com/cairn/cairn/engine/value"

// objects holds the values that live on Go's heap. Records cannot hold
// pointers, so they hold an index into this list.
type objects struct {
	// blocks grow one at a time, so that no insert copies the whole list.
	blocks [][]heldObject
	free   []uint32
	issued uint32
	bytes  int64
}

type heldObject struct {
	object value.Object
	// size is what was added to bytes: the object may have changed since.
	size int64
}

const objectsPerBlock = 256

func (o *objects) at(index uint32) *heldObject {
	return &o.blocks[index/objectsPerBlock][index%objectsPerBlock]
}

func (o *objects) get(handle []byte) value.Object { return o.at(le.Uint32(handle)).object }

func (o *objects) add(object value.Object) (index uint32) {
	if n := len(o.free); n > 0 {
		index, o.free = o.free[n-1], o.free[:n-1]
	} else {
		if index = o.issued; index%objectsPerBlock == 0 {
			o.blocks = append(o.blocks, make([]heldObject, objectsPerBlock))
		}
		o.issued++
	}
	size := object.Size()
	*o.at(index) = heldObject{object, size}
	o.bytes += size
	return index
}

func (o *objects) remove(handle []byte) {
	index := le.Uint32(handle)
	held := o.at(index)
	o.bytes -= held.size
	*held, o.free = heldObject{}, append(o.free, index)
}
