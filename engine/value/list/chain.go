package list

import (
	"slices"
	"unsafe"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
)

// openDepth is how many nodes at a growing end stay open. With fewer, a stack
// whose top is near a node's edge would seal and open it again and again.
const openDepth = 2

// maxFlowing is the size from which sealing is worth its time even in a queue.
const maxFlowing = 16 << 20

// chain is the form of a long list. No node is empty.
type chain struct {
	nodes []node // a window on backing, with room to grow both ways
	limit limit
	tail  tailSizes
	// only is the first backing, which spares a list of one node a cache miss.
	only      [1]node
	backing   []node
	allocated int    // the bytes that the nodes refer to
	spare     *spare // made when a node is first given up
}

// spare is what a queue's leaving node hands to the next one that arrives.
type spare struct {
	buffer []byte
	table  *table
}

// Clone implements value.Object.
func (c *chain) Clone() value.Object { return c.share(0, len(c.nodes)) }

// share returns a chain of some of c's nodes, which both will copy on write.
func (c *chain) share(from, to int) *chain {
	clone := &chain{limit: c.limit}
	for i := from; i < to; i++ {
		// A frozen list is all shared already, and may have other readers.
		if !c.nodes[i].shared {
			c.nodes[i].shared = true
		}
		clone.allocated += c.nodes[i].allocated()
	}
	clone.backing = slices.Clone(c.nodes[from:to])
	clone.nodes = clone.backing
	clone.backing = clone.backing[:cap(clone.backing)]
	return clone
}

// Size implements value.Object.
func (c *chain) Size() int64 {
	size := int(unsafe.Sizeof(*c)) + len(c.backing)*int(unsafe.Sizeof(node{})) + c.allocated + cap(c.tail.sizes)
	if c.spare != nil {
		size += cap(c.spare.buffer) + c.spare.table.allocated()
	}
	return int64(size)
}

// Warm implements value.Warmable, for both ends.
func (c *chain) Warm() (sum byte) {
	front := c.inward(Front, 0)
	back := c.inward(Back, 0)
	if run := front.run(); len(run) > 0 {
		sum = run[0] + run[min(64, len(run)-1)] + run[min(128, len(run)-1)]
	}
	if sizes := c.tail.sizes; len(sizes) > 0 && len(back.buffer) > 0 {
		sum += sizes[len(sizes)-1] + back.buffer[max(len(back.buffer)-8, 0)]
	}
	return sum + byte(c.allocated)
}

func (c *chain) len() int {
	if len(c.nodes) == 0 {
		return 0
	}
	last := &c.nodes[len(c.nodes)-1]
	return last.start + int(last.count) - c.nodes[0].start
}

func (c *chain) firstWeight() int {
	if len(c.nodes) == 0 {
		return 0
	}
	return c.nodes[0].weight
}

// locate returns the node that holds the element at index, and its index there.
func (c *chain) locate(index int) (i, within int) {
	position := c.nodes[0].start + index
	if index >= int(c.nodes[0].count) {
		for above := len(c.nodes); above-i > 1; {
			if middle := (i + above) / 2; c.nodes[middle].start <= position {
				i = middle
			} else {
				above = middle
			}
		}
	}
	return i, position - c.nodes[i].start
}

// inward returns the node that is depth places from an end.
func (c *chain) inward(end End, depth int) *node {
	if end == Back {
		depth = len(c.nodes) - 1 - depth
	}
	return &c.nodes[depth]
}

// accepts reports whether Redis would add text to n.
func (c *chain) accepts(n *node, text []byte) bool {
	return c.limit.allows(n.weight+len(text)+guessedOverhead, int(n.count)+1)
}

func (c *chain) push(end End, text []byte) {
	size, weight := measure(text)
	if len(c.nodes) == 0 || !c.accepts(c.inward(end, 0), text) {
		c.extend(end, size)
	}
	n := c.inward(end, 0)
	if n.room(end) < size {
		c.makeRoom(n, end, size)
	}
	n.count++
	n.weight += weight
	if end == Front {
		n.start--
		n.first -= size
		pack.Append(n.buffer[:n.first], text)
	} else {
		n.buffer = pack.Append(n.buffer, text)
		c.tail.push(size)
	}
}

// extend adds an empty node at one end, for an element of the given size.
func (c *chain) extend(end End, size int) {
	// A node that takes the place of one that left belongs to a queue, and will soon be read.
	if flowing := c.spare != nil && c.spare.buffer != nil && c.allocated < maxFlowing; len(c.nodes) > openDepth && !flowing {
		c.close(c.inward(end, openDepth-1))
	}
	// In a long list, the new node is likely to fill as its neighbour did.
	if len(c.nodes) > 2*openDepth && !c.limit.isLarge(size) {
		size = max(size, min(c.inward(end, 0).weight, int(c.limit.weight)))
	}
	n := c.addNode(end)
	c.rebuffer(n, c.allocate(size), end, 0)
	if c.spare != nil {
		c.spare.buffer = nil
	}
}

// addNode adds a node without a buffer at one end.
func (c *chain) addNode(end End) *node {
	before := len(c.backing) - cap(c.nodes)
	if (end == Front && before == 0) || (end == Back && len(c.nodes) == cap(c.nodes)) {
		before = c.recentre(end)
	}
	var start int
	if len(c.nodes) > 0 {
		start = c.nodes[0].start + int(end)*c.len()
	}
	if end == Front {
		before--
	} else {
		c.tail.forget()
	}
	c.nodes = c.backing[before : before+len(c.nodes)+1]
	n := c.inward(end, 0)
	*n = node{start: start}
	return n
}

// recentre moves the window so that there is room for a node at one end, in
// a backing of a fitting size, and returns the window's offset.
func (c *chain) recentre(end End) int {
	count := len(c.nodes)
	backing := c.backing
	if count == 0 {
		backing = c.only[:]
	} else if free := len(backing) - count; free <= count/4 || free > 3*count+openDepth {
		backing = make([]node, count+count/2+1)
	}
	free := len(backing) - count
	before := free / 4
	if end == Front {
		before = free - before
	}
	copy(backing[before:], c.nodes)
	if count > 0 && len(c.backing) == 1 {
		clear(c.backing)
	}
	clear(backing[:before])
	clear(backing[before+count:])
	c.backing, c.nodes = backing, backing[before:before+count]
	return before
}

// adopt adds a copy of a run of elements at the back.
func (c *chain) adopt(run []byte, count, weight int) {
	n := c.addNode(Back)
	n.buffer = slices.Clone(run)
	n.count = int32(count)
	n.weight = weight
	c.allocated += n.allocated()
}

// pop removes an element. It stays readable until the chain's next change.
func (c *chain) pop(end End) (e pack.Element) {
	n := c.inward(end, 0)
	if n.table != nil {
		c.open(n)
	}
	if run := n.run(); end == Front {
		e, _ = pack.Next(run)
		n.first += len(e)
		n.start++
		if len(c.nodes) == 1 {
			c.tail.keep(int(n.count) - 1)
		}
	} else {
		e = run[len(run)-c.tail.pop(run, int(n.count)):]
		n.buffer = n.buffer[:len(n.buffer)-len(e)]
	}
	n.weight -= e.Weight()
	n.count--
	if n.count == 0 {
		c.dropNode(end)
	}
	return e
}

// drop removes count elements, fewer than all, from one end.
func (c *chain) drop(end End, count int) {
	for n := c.inward(end, 0); count >= int(n.count); n = c.inward(end, 0) {
		count -= int(n.count)
		c.dropNode(end)
	}
	for range count {
		c.pop(end)
	}
}

func (c *chain) dropNode(end End) {
	n := c.inward(end, 0)
	c.release(n)
	*n = node{}
	if end == Front {
		c.nodes = c.nodes[1:]
	} else {
		c.nodes = c.nodes[:len(c.nodes)-1]
	}
	if end == Back || len(c.nodes) == 0 {
		c.tail.forget()
	}
	if len(c.backing) > 8*(len(c.nodes)+openDepth) {
		c.recentre(end)
	}
}

// shrink gives back what a chain of one node no longer needs.
func (c *chain) shrink() {
	n := &c.nodes[0]
	if size := len(n.run()); n.table == nil && cap(n.buffer) > 4*size {
		c.rebuffer(n, newBuffer(2*size), Back, 0)
		c.spare = nil
		c.tail = tailSizes{}
	}
}
