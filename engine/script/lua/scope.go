package lua

import (
	"slices"
	"unsafe"
)

// A local variable is a slot of its function's frame. When a closure captures it, its value moves to a box on the heap,
// and the slot points there. A declaration overwrites the slot, which parts the variable from the closures made before.
const boxBits = 2

func (v Value) isBox() bool { return v.bits == boxBits && v.pointer != unsafe.Pointer(&numberMark) }

// local is the value of a variable of the running function.
func (s *State) local(slot int32) Value {
	v := s.stack[s.base+int(slot)]
	if v.bits == boxBits && v.pointer != unsafe.Pointer(&numberMark) { // A call of isBox would keep the callers from being inlined.
		return *(*Value)(v.pointer)
	}
	return v
}

func (s *State) setLocal(slot int32, v Value) {
	place := &s.stack[s.base+int(slot)]
	if place.isBox() {
		place = (*Value)(place.pointer)
	}
	*place = v
}

// share gives the box of a variable, for a closure.
func (s *State) share(slot int32) *Value {
	place := &s.stack[s.base+int(slot)]
	if !place.isBox() {
		*place = Value{unsafe.Pointer(s.newBox(*place)), boxBits}
	}
	return (*Value)(place.pointer)
}

// declareAll moves stack[from:] into that many new variables.
func (s *State) declareAll(first int32, count, from int) {
	s.resize(from + count)
	for i, v := range s.stack[from:] {
		s.stack[s.base+int(first)+i] = v
	}
	s.stack = s.stack[:from]
}

// binding is a local that is in scope. Its place among those is its slot.
type binding struct {
	name string
	used bool
}

// variable is what a name stands for in a function: the slot of a local, or else the number of an upvalue.
type variable struct {
	index   int32
	isLocal bool
}

// withLocal adds to a list of names that are about to be declared.
func (c *compiler) withLocal(names []string, name string) []string {
	c.checkLimit(c.locals+len(names)+1, maxLocals, "local variables")
	return append(names, name)
}

// declare gives the names slots that follow one another.
func (c *compiler) declare(names ...string) (first int32) {
	first = int32(len(c.visible))
	for _, name := range names {
		c.visible = append(c.visible, binding{name: name})
	}
	c.code.slots = max(c.code.slots, len(c.visible))
	c.locals += len(names)
	c.registers = c.locals
	return first
}

// scope returns the function that forgets the variables declared from here on.
func (c *compiler) scope() (end func()) {
	visible := len(c.visible)
	locals := c.locals
	return func() {
		c.visible = c.visible[:visible]
		c.locals = locals
		c.registers = locals
	}
}

// resolve finds a name among the locals, then the upvalues. ok is false for a global.
func (c *compiler) resolve(name string) (found variable, ok bool) {
	for slot, each := range slices.Backward(c.visible) {
		if each.name == name {
			c.visible[slot].used = true
			return variable{index: int32(slot), isLocal: true}, true
		}
	}
	if upvalue := slices.Index(c.upvalues, name); upvalue >= 0 {
		return variable{index: int32(upvalue)}, true
	}
	if c.outer == nil {
		return variable{}, false
	}
	from, ok := c.outer.resolve(name)
	if !ok {
		return variable{}, false
	}
	c.upvalues = append(c.upvalues, name)
	c.captures = append(c.captures, from)
	c.checkLimit(len(c.captures), maxUpvalues, "upvalues")
	return variable{index: int32(len(c.captures) - 1)}, true
}
