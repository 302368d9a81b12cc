package list

import (
	"slices"

	"github.com/cairn/cairn/engine/value/pack"
)

const (
	// mergeReach is how many nodes on either side an insertion can change.
	mergeReach = 3
	// maxNodeWeight bounds a node that was loaded, or grows by replacements.
	// Redis has no such bound, but every edit of a node moves its bytes.
	maxNodeWeight = 256 << 10
)

// insert adds text beside the element at index.
func (c *chain) insert(index int, side End, text []byte) {
	i, at := c.locate(index)
	at += int(side)
	n := &c.nodes[i]
	after := len(c.nodes) - i - 1
	switch neighbour := i + 2*int(side) - 1; {
	case c.accepts(n, text):
		c.splice(i, at, 0, text)
	case at > 0 && at < int(n.count):
		c.insertIntoFull(i, at, side, text)
	case neighbour >= 0 && neighbour < len(c.nodes) && c.accepts(&c.nodes[neighbour], text):
		c.splice(neighbour, int(1-side)*int(c.nodes[neighbour].count), 0, text)
	default:
		c.insertNode(i + int(side))
		c.splice(i+int(side), 0, 0, text)
	}
	c.renumber(i-mergeReach, after-mergeReach)
}

// insertIntoFull splits a node. The part on the given side takes the text, and
// the other merges with its neighbours where it can.
func (c *chain) insertIntoFull(i, at int, side End, text []byte) {
	c.split(i, at)
	switch {
	case c.limit.isLarge(len(text)):
		c.insertNode(i + 1)
		c.splice(i+1, 0, 0, text)
	case side == Back:
		c.splice(i+1, 0, 0, text)
		c.mergeAround(i)
	default:
		c.splice(i, at, 0, text)
		c.mergeAround(i + 1)
	}
}

func (c *chain) set(index int, text []byte) {
	i, at := c.locate(index)
	n := &c.nodes[i]
	after := len(c.nodes) - i - 1
	if n.count == 1 || (!c.limit.isLarge(len(text)) && n.weight < maxNodeWeight) || c.limit == unlimited {
		c.splice(i, at, 1, text)
		return
	}
	before := i
	if at+1 < int(n.count) {
		c.split(i, at+1)
	}
	if at > 0 {
		c.split(i, at)
		i++
	}
	c.splice(i, 0, 1, text)
	if at > 0 {
		c.mergeAround(i)
	}
	c.renumber(before-mergeReach, after-mergeReach)
}

// splice puts text in place of no or one element at an index of node i.
func (c *chain) splice(i, at, replaced int, text []byte) {
	n := &c.nodes[i]
	size, weight := measure(text)
	c.makeRoom(n, Back, 0)
	from := pack.Skip(n.run(), 0, at)
	to := pack.Skip(n.run(), from, replaced)
	c.makeRoom(n, Back, size-(to-from))
	from = n.first + from
	to = n.first + to
	n.weight += weight - weighRun(n.buffer[from:to])
	n.count += int32(1 - replaced)
	n.buffer = pack.Resize(n.buffer, from, to, size)
	pack.Append(n.buffer[:from], text)
	c.tail.forget()
	if to-from > size+cap(n.buffer)/2 {
		c.close(n)
	}
}

// insertNode adds an empty node before node i. Its start is left to renumber.
func (c *chain) insertNode(i int) {
	c.addNode(Back)
	copy(c.nodes[i+1:], c.nodes[i:])
	c.nodes[i] = node{}
}

// split moves the elements of node i from index at on to a new node after it.
func (c *chain) split(i, at int) {
	c.insertNode(i + 1)
	left := &c.nodes[i]
	right := &c.nodes[i+1]
	right.count = left.count - int32(at)
	right.buffer = left.appendRun(nil, at, int(right.count))
	right.weight = weighRun(right.buffer)
	kept := left.appendRun(nil, 0, at)
	c.release(left)
	left.buffer = kept
	left.count = int32(at)
	left.weight = left.weight - right.weight
	c.allocated += left.allocated() + right.allocated()
}

// mergeAround tries the pairs near a node, in the order that Redis does.
func (c *chain) mergeAround(centre int) {
	if c.merge(centre - 2) {
		centre--
	}
	c.merge(centre + 1)
	if c.merge(centre - 1) {
		centre--
	}
	c.merge(centre)
}

// merge joins node i and the next, if both exist and fit in one.
func (c *chain) merge(i int) bool {
	if i < 0 || i+1 >= len(c.nodes) {
		return false
	}
	left := &c.nodes[i]
	right := &c.nodes[i+1]
	if !c.limit.allows(left.weight+right.weight, int(left.count+right.count)) {
		return false
	}
	c.makeRoom(right, Back, 0)
	c.makeRoom(left, Back, len(right.run()))
	left.buffer = append(left.buffer, right.run()...)
	left.count = left.count + right.count
	left.weight = left.weight + right.weight
	c.release(right)
	c.nodes = slices.Delete(c.nodes, i+1, i+2)
	return true
}

// renumber restores the nodes' starts after an edit that spared so many nodes
// at the front and at the back. It leaves the longer of those stretches as it is.
func (c *chain) renumber(front, back int) {
	if front > max(back, 0) {
		for i := front; i < len(c.nodes); i++ {
			c.nodes[i].start = c.nodes[i-1].start + int(c.nodes[i-1].count)
		}
		return
	}
	for i := len(c.nodes) - max(back, 1) - 1; i >= 0; i-- {
		c.nodes[i].start = c.nodes[i+1].start - int(c.nodes[i].count)
	}
}

// remove is List.Remove.
func (c *chain) remove(target pack.Element, from End, limit int) (removed int) {
	depth, emptied := 0, false
	for ; depth < len(c.nodes) && removed < limit; depth++ {
		n := c.inward(from, depth)
		found := false
		n.visit(0, int(n.count), func(run []byte) bool {
			found = pack.Find(run, target, 1) >= 0
			return false
		})
		if found {
			removed += c.removeFrom(n, target, from, limit-removed)
			emptied = emptied || n.count == 0
		}
	}
	spared := len(c.nodes) - depth
	if emptied {
		c.nodes = slices.DeleteFunc(c.nodes, func(n node) bool { return n.count == 0 })
		c.recentre(from)
	}
	c.tail.forget()
	c.renumber(int(from)*spared, int(1-from)*spared)
	return removed
}

func (c *chain) removeFrom(n *node, target pack.Element, from End, limit int) int {
	sealed := n.table != nil
	c.makeRoom(n, Back, 0)
	kept, removed := filter(n.run(), target, from, limit)
	n.buffer = n.buffer[:n.first+len(kept)]
	n.count, n.weight = n.count-int32(removed), n.weight-removed*target.Weight()
	if n.count == 0 {
		c.release(n)
	} else if (sealed && removed < limit) || len(kept) < cap(n.buffer)/4 {
		c.close(n)
	}
	return removed
}

// filter removes, in place, up to limit elements equal to target: those
// nearest to one end of the run.
func filter(run []byte, target pack.Element, from End, limit int) (kept []byte, removed int) {
	spared := 0
	if from == Back {
		visitMatches(run, target, func(int) bool { spared++; return true })
		spared -= limit
	}
	kept = run[:0]
	for removed < limit {
		at := pack.Find(run, target, 1)
		if at < 0 {
			break
		}
		end := at + len(target)
		spared--
		if spared >= 0 {
			at = end
		} else {
			removed++
		}
		kept = append(kept, run[:at]...)
		run = run[end:]
	}
	return append(kept, run...), removed
}
