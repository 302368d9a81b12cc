package lua

import "slices"

// local is a variable in a function's frame.
type local struct {
	slot int
	// read is the expression for its value, once there is one.
	read expression
	used bool
	// shared is true if a closure captures the variable, whose slot then holds a box.
	shared bool
}

// declare starts a new life of the variable, apart from closures made in an earlier one.
func (l *local) declare(s *State, v Value) {
	if l.shared {
		v = boxed(v)
	}
	s.stack[s.base+l.slot] = v
}

func (l *local) place(s *State) *Value {
	slot := &s.stack[s.base+l.slot]
	if l.shared {
		return slot.box()
	}
	return slot
}

// binding keeps a name apart from its variable, since the name is a part of the source and the variable outlasts that.
type binding struct {
	name  string
	local *local
}

// capture is a variable as a function sees it: one of its locals, or else one of its upvalues.
type capture struct {
	local   *local
	upvalue int
}

// withLocal adds to a list of names that are about to be declared.
func (c *compiler) withLocal(names []string, name string) []string {
	c.checkLimit(c.locals+len(names)+1, maxLocals, "local variables")
	return append(names, name)
}

func (c *compiler) declare(names ...string) []*local {
	c.code.bytes += len(names) * localBytes
	declared := make([]*local, len(names))
	for i, name := range names {
		declared[i] = &local{slot: len(c.visible)}
		c.visible = append(c.visible, binding{name, declared[i]})
	}
	c.code.slots = max(c.code.slots, len(c.visible))
	c.locals += len(names)
	c.registers = c.locals
	return declared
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
func (c *compiler) resolve(name string) (found capture, ok bool) {
	for _, each := range slices.Backward(c.visible) {
		if each.name == name {
			each.local.used = true
			return capture{local: each.local}, true
		}
	}
	if upvalue := slices.Index(c.upvalues, name); upvalue >= 0 {
		return capture{upvalue: upvalue}, true
	}
	if c.outer == nil {
		return capture{}, false
	}
	from, ok := c.outer.resolve(name)
	if !ok {
		return capture{}, false
	}
	if from.local != nil {
		from.local.shared = true
	}
	c.upvalues = append(c.upvalues, name)
	c.captures = append(c.captures, from)
	c.checkLimit(len(c.captures), maxUpvalues, "upvalues")
	return capture{upvalue: len(c.captures) - 1}, true
}
