package lua

import (
	"slices"
	"unsafe"
)

// spare is memory that one script after another borrows, which spares most of them Go's allocator and collector.
//
// That is safe for a script from which nothing can outlive it: globals and libraries are read-only, so only a
// function's upvalues could keep a value. The tables, closures and boxes are each an object of their own on the heap.
// So a script that allocates enough to have a census can simply keep them, and its garbage is collected as usual.
type spare struct {
	lending bool

	tables    pool[Table]
	functions pool[Function]
	boxes     pool[Value]
	// A table keeps the room of its two parts. partBytes is that of the tables that wait, and lentPartBytes what the others had.
	partBytes, lentPartBytes int

	// text has the strings, one after another. lacked is the bytes of those that went elsewhere.
	text   []byte
	lacked int
}

const (
	maxPooled    = 4096
	maxPartBytes = 512 << 10
	maxTextBytes = 256 << 10
)

// pool is objects, of which the first are lent.
type pool[T Table | Function | Value] struct {
	all  []*T
	lent int
}

func (p *pool[T]) take(lending bool) *T {
	if !lending || p.lent == maxPooled {
		return new(T)
	}
	if p.lent == len(p.all) {
		p.all = append(p.all, new(T))
	}
	p.lent++
	return p.all[p.lent-1]
}

// takeBack returns those that were lent, for the caller to empty.
func (p *pool[T]) takeBack() []*T {
	lent := p.all[:p.lent]
	p.lent = 0
	return lent
}

func (p *pool[T]) giveAway() {
	p.all = slices.Delete(p.all, 0, p.lent)
	p.lent = 0
}

func (p *pool[T]) bytes() int { return len(p.all) * int(unsafe.Sizeof(*new(T))+unsafe.Sizeof(p)) }

// Lend lets the next script borrow its memory. No value that it makes may be used after Reclaim, not even the text of a string.
func (s *State) Lend() {
	s.spare.lending = true
	s.spare.lacked = 0
}

// Reclaim takes back what Lend has lent, if anything.
func (s *State) Reclaim() {
	sp := &s.spare
	for _, t := range sp.tables.takeBack() {
		if size := t.partBytes(); sp.partBytes+size <= maxPartBytes {
			sp.partBytes += size
			t.empty()
		} else {
			*t = Table{}
		}
	}
	for _, f := range sp.functions.takeBack() {
		clear(f.upvalues)
		*f = Function{upvalues: f.upvalues[:0]}
	}
	for _, box := range sp.boxes.takeBack() {
		*box = Nil
	}
	if sp.lending && sp.lacked > 0 && cap(sp.text) < maxTextBytes {
		sp.text = make([]byte, 0, min(ceilPowerOfTwo(cap(sp.text)+sp.lacked), maxTextBytes))
	}
	sp.text = sp.text[:0]
	sp.lentPartBytes = 0
	sp.lending = false
}

// stopLending leaves the running script the objects that it has borrowed.
func (sp *spare) stopLending() {
	sp.lending = false
	sp.tables.giveAway()
	sp.functions.giveAway()
	sp.boxes.giveAway()
}

// holds reports whether a string is borrowed, or was by an earlier script.
func (sp *spare) holds(text string) bool {
	return uintptr(unsafe.Pointer(unsafe.StringData(text)))-uintptr(unsafe.Pointer(unsafe.SliceData(sp.text))) < uintptr(cap(sp.text))
}

// SpareBytes is about the memory that the state keeps between scripts, for them to use again.
func (s *State) SpareBytes() int64 {
	sp := &s.spare
	return int64(sp.tables.bytes() + sp.functions.bytes() + sp.boxes.bytes() + sp.partBytes + cap(sp.text) + cap(s.buffer))
}

// NewTable makes a table for the running script, with that many nodes, rounded up to a power of two.
// It has room for some items too, which does not show in its layout.
func (s *State) NewTable(items, fields int) *Table {
	t := s.spare.tables.take(s.spare.lending)
	s.spare.partBytes -= t.partBytes()
	s.spare.lentPartBytes += t.partBytes()
	if items > cap(t.array) {
		t.array = make([]Value, 0, items)
	}
	if fields > 0 {
		t.makeNodes(fields)
	}
	return t
}

// Record makes a table of one field.
func (s *State) Record(name string, v Value) Value {
	t := s.NewTable(0, 1)
	t.nodes[0] = node{key: String(name), value: v, hash: hashText(name)}
	return t.Value()
}

// NewNative wraps a Go function for the running script. kept is the values that it refers to.
func (s *State) NewNative(native Native, kept ...Value) Value {
	f := s.newFunction(len(kept))
	f.native = native
	for i, v := range kept {
		f.upvalues[i] = s.newBox(v)
	}
	return f.Value()
}

func (s *State) newFunction(upvalues int) *Function {
	f := s.spare.functions.take(s.spare.lending)
	if upvalues > cap(f.upvalues) {
		f.upvalues = make([]*Value, upvalues)
	}
	f.upvalues = f.upvalues[:upvalues]
	return f
}

func (s *State) newBox(v Value) *Value {
	box := s.spare.boxes.take(s.spare.lending)
	*box = v
	return box
}
