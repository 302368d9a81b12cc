package lua

// maxChained is how far a chain of nodes is followed before the table gets a crowd.
const maxChained = 32

// crowd finds nodes without following their chains.
//
// Lua's hash has no secret, so a client could send keys that all collide, and a script that
// decodes them would take quadratic time. The chains must still be kept, since they decide the
// order of the keys. But with Go's maps beside them, whose hash is seeded, none need be followed.
type crowd struct {
	// The maps hold places plus one, so that a missing key is nowhere.
	strings map[string]int32
	others  map[Value]int32
	// before has the node that links to each, if one does.
	before []int32
}

func newCrowd(nodes []node) *crowd {
	c := &crowd{strings: map[string]int32{}, others: map[Value]int32{}, before: make([]int32, len(nodes))}
	for at, n := range nodes {
		c.note(n.key, at)
		if n.next != 0 {
			c.before[n.next-1] = int32(at)
		}
	}
	return c
}

func (c *crowd) find(key Value) int {
	if key.is(StringKind) {
		return int(c.strings[key.Text()]) - 1
	}
	return int(c.others[canonical(key)]) - 1
}

func (c *crowd) note(key Value, at int) {
	if key.is(StringKind) {
		c.strings[key.Text()] = int32(at + 1)
	} else if !key.IsNil() {
		c.others[canonical(key)] = int32(at + 1)
	}
}

func (c *crowd) forget(key Value) {
	if key.is(StringKind) {
		delete(c.strings, key.Text())
	} else {
		delete(c.others, canonical(key))
	}
}

func (c *crowd) bytes() int {
	// The maps are from 44% to 88% full, in slots of 25 bytes.
	const emptyBytes, keyBytes, linkBytes = 144, 40, 4
	return emptyBytes + (len(c.strings)+len(c.others))*keyBytes + len(c.before)*linkBytes
}
