package list

import (
	"slices"

	"github.com/cairn/cairn/engine/value/pack"
)

// maxSpare bounds the buffer that a chain keeps for its next node.
const maxSpare = 64 << 10

// node is a stretch of a list. It is open, with its elements in buffer, or
// sealed in a table.
type node struct {
	buffer []byte
	first  int // the offset of the first element; what lies before it is free
	table  *table
	start  int // the position of the first element; pushes at the front count down
	weight int
	count  int32
	shared bool // buffer or table belongs to a clone too
}

// run returns the elements of an open node.
func (n *node) run() []byte { return n.buffer[n.first:] }

// appendRun appends count elements, beginning with the one at index from.
func (n *node) appendRun(dst []byte, from, count int) []byte {
	if n.table != nil {
		return n.table.appendRun(dst, from, count)
	}
	return append(dst, n.part(from, count)...)
}

// part returns some elements of an open node.
func (n *node) part(from, count int) []byte {
	run := n.run()
	run = run[pack.Skip(run, 0, from):]
	if from+count == int(n.count) {
		return run
	}
	return run[:pack.Skip(run, 0, count)]
}

func (n *node) allocated() int { return cap(n.buffer) + n.table.allocated() }

// room is how many bytes may be written at one end as the node stands.
func (n *node) room(end End) int {
	switch {
	case n.shared:
		return 0
	case end == Front:
		return n.first
	}
	return cap(n.buffer) - len(n.buffer)
}

// makeRoom opens n for writing, with at least need free bytes at one end.
func (c *chain) makeRoom(n *node, end End, need int) {
	if n.table != nil {
		c.open(n)
	}
	if !n.shared && n.room(end) >= need {
		return
	}
	size := len(n.run()) + need
	if free := cap(n.buffer) - size; !n.shared && free >= size/8 {
		n.place(n.buffer, end, free/8)
		return
	}
	capacity := size + size/4
	if full := int(c.limit.weight); cap(n.buffer) < full {
		capacity = max(size, min(capacity, full))
	}
	c.rebuffer(n, c.allocate(capacity), end, (capacity-size)/8)
}

// place moves the elements to buffer, leaving all its room at one end but for
// margin bytes at the other.
func (n *node) place(buffer []byte, end End, margin int) {
	run, first := n.run(), margin
	if end == Front {
		first = cap(buffer) - len(run) - margin
	}
	n.buffer = buffer[:first+len(run)]
	n.first = first
	copy(n.run(), run)
}

// rebuffer is place for a buffer that the node did not have before.
func (c *chain) rebuffer(n *node, buffer []byte, end End, margin int) {
	c.allocated += cap(buffer) - cap(n.buffer)
	n.place(buffer, end, margin)
	n.shared = false
}

// newBuffer returns an empty buffer with all the capacity of its size class.
func newBuffer(size int) []byte { return slices.Grow([]byte(nil), size) }

// allocate is newBuffer, unless the spare buffer is a good fit.
func (c *chain) allocate(size int) []byte {
	if s := c.spare; s != nil && cap(s.buffer) >= size && (cap(s.buffer) <= 2*size || len(c.nodes) > 1) {
		buffer := s.buffer
		s.buffer = nil
		return buffer[:0]
	}
	return newBuffer(size)
}

// release takes n's bytes from it, and keeps them as spares if they are its own.
func (c *chain) release(n *node) {
	c.allocated -= n.allocated()
	if !n.shared && cap(n.buffer) <= maxSpare {
		if c.spare == nil {
			c.spare = new(spare)
		}
		if n.table != nil {
			c.spare.table = n.table
		} else {
			c.spare.buffer = n.buffer
		}
	}
	n.buffer = nil
	n.first = 0
	n.table = nil
	n.shared = false
}

// open turns a sealed node's table back into elements.
func (c *chain) open(n *node) {
	buffer := n.table.appendRun(c.allocate(int(n.table.size)+wordSlack), 0, int(n.count))
	c.release(n)
	n.buffer = buffer
	c.allocated += n.allocated()
}

// close puts a node that is unlikely to change in its smallest form.
func (c *chain) close(n *node) {
	if n.table != nil {
		return
	}
	var reused *table
	if c.spare != nil {
		reused = c.spare.table
		c.spare.table = nil
	}
	run := n.run()
	sealed := node{table: tabulate(run, int(n.count), reused)}
	if sealed.table == nil {
		if cap(n.buffer) <= len(run)+len(run)/4+16 {
			return
		}
		sealed.buffer = slices.Clone(run)
	}
	c.release(n)
	n.buffer = sealed.buffer
	n.table = sealed.table
	c.allocated += n.allocated()
}
