package lua

import "hash/maphash"

// twins finds copies of a string. Lua keeps equal strings once, so scripts
// take it for free to keep the same reply many times over.
type twins struct {
	byHash [1 << 12]Value
	// replaced spares reading a long copy again for each reference to it.
	replaced map[Value]Value
	// misses is how many strings have been met since the last copy.
	misses int
}

var twinSeed = maphash.MakeSeed()

// of returns an equal string that it has met lately, or else v.
func (t *twins) of(v Value) Value {
	// Reading every string would double the time of a census. So while no copies turn up,
	// only a sample of the shorter ones is read. A prime stride seldom falls in with a pattern.
	const long, patience, stride = 64 << 10, 64, 17
	t.misses++
	isLong := len(v.Text()) >= long
	if !isLong && t.misses > patience && t.misses%stride != 0 {
		return v
	}
	if twin, known := t.replaced[v]; known {
		return twin
	}
	slot := &t.byHash[maphash.String(twinSeed, v.Text())%uint64(len(t.byHash))]
	if !slot.RawEqual(v) {
		*slot = v
		return v
	}
	t.misses = 0
	if isLong {
		t.replaced[v] = *slot
	}
	return *slot
}
