package list

import (
	"encoding/binary"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
)

// Builder makes a list from its elements, front to back.
type Builder struct {
	limit  limit
	split  limit  // where a node must end
	chain  *chain // the full nodes; nil until there is one
	packed []byte // the node that is being filled, as a packed list
	count  int
	weight int
}

// Reset starts a new list. The size hint is not needed.
func (b *Builder) Reset(limits *value.Limits, _ int) {
	*b = Builder{limit: limitOf(limits), split: limitOf(limits), packed: append(b.packed[:0], 0, 0)}
}

// StartNode says that the next element began a node in Redis. Once it has been
// called, nodes end only there, or where they would get unwieldy.
func (b *Builder) StartNode() {
	b.flush(b.chain != nil)
	b.split = limit{maxNodeWeight, unlimited.count}
}

// Add appends an element.
func (b *Builder) Add(text []byte) {
	size, weight := measure(text)
	b.admit(weight)
	if size <= maxSpare || b.count > 1 {
		b.packed = pack.Append(b.packed, text)
		return
	}
	// The element gets a node of its own, since it would bloat the builder's buffer.
	n := b.addNode()
	n.buffer = pack.Append(newBuffer(size), text)
	b.chain.allocated += n.allocated()
}

// AddInt appends an integer.
func (b *Builder) AddInt(n int64) {
	b.admit(pack.IntWeight(n))
	b.packed = pack.AppendInt(b.packed, n)
}

func (b *Builder) admit(weight int) {
	if !b.split.allows(b.weight+weight, b.count+1) {
		b.flush(b.chain != nil)
	}
	b.count++
	b.weight += weight
}

// flush makes a node of the elements that are not in one yet. Those at the
// ends, which are used most, are not sealed.
func (b *Builder) flush(seal bool) {
	if b.count == 0 {
		return
	}
	run, n := b.packed[headerSize:], b.addNode()
	if seal {
		n.table = tabulate(run, int(n.count), nil)
	}
	if n.table == nil {
		n.buffer = append(n.buffer, run...)
	}
	b.chain.allocated += n.allocated()
	b.packed = b.packed[:headerSize]
}

func (b *Builder) addNode() *node {
	if b.chain == nil {
		b.chain = &chain{limit: b.limit}
	}
	n := b.chain.addNode(Back)
	n.count = int32(b.count)
	n.weight = b.weight
	b.count = 0
	b.weight = 0
	return n
}

// Value returns the list. Its Packed is valid until the next Reset.
func (b *Builder) Value() value.Value {
	switch {
	case b.chain != nil || !b.limit.allows(b.weight, b.count):
		b.flush(false)
		return value.Value{Kind: value.ListQuicklist, Object: b.chain}
	case b.count == 0:
		return value.Value{}
	case len(b.packed) > maxPacked:
		b.flush(false)
		b.chain.limit = unlimited
		return value.Value{Kind: value.ListListpack, Object: b.chain}
	}
	binary.LittleEndian.PutUint16(b.packed, uint16(b.count))
	return value.Value{Kind: value.ListListpack, Packed: b.packed}
}
