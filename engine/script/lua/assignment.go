package lua

import "slices"

// target is a key of an object, on the left side of an assignment.
type target struct {
	object, key operand
	at          *site
}

// asIndex spells a global as a field of the table of globals.
func (c *compiler) asIndex(t term) term {
	if t.form != globalForm {
		return t
	}
	globals := operand{compute: func(s *State) Value { return s.Globals.Value() }}
	return term{form: indexForm, operand: globals, key: operand{constant: String(c.text(t.from.name))}}
}

// assigned compiles the assignment of one value, on that line.
func (c *compiler) assigned(left term, value expression, line int) statement {
	switch left.form {
	case localForm:
		l := left.local
		return func(s *State) flow {
			v := value(s)
			*l.place(s) = v
			return onward
		}
	case upvalueForm:
		upvalue := left.upvalue
		return func(s *State) flow {
			v := value(s)
			*s.function.upvalues[upvalue] = v
			return onward
		}
	default:
		left = c.asIndex(left)
		c.code.bytes += targetBytes
		t := &target{object: left.operand, key: left.key, at: c.siteOn(line, left.objectFrom)}
		return func(s *State) flow {
			t.object.start(s)
			t.key.start(s)
			v := value(s)
			key := t.key.take(s)
			s.assign(t.object.take(s), key, v, t.at)
			return onward
		}
	}
}

func (c *compiler) definition(line int) statement {
	defer c.measured(c.measure())
	name := c.variable()
	for c.token.kind == "." {
		name = c.member(name)
		c.registers = c.locals
		c.nest()
	}
	isMethod := c.token.kind == ":"
	if isMethod {
		name = c.member(name)
	}
	return c.assigned(name, c.value(c.closure(line, isMethod)), line)
}

func (c *compiler) assignment(first term) statement {
	left := []term{first}
	for {
		last := &left[len(left)-1]
		if !last.isAssignable() {
			c.refuse("syntax error")
		}
		for _, waiting := range [...]operand{last.operand, last.key} {
			if waiting.compute != nil {
				c.reserve(1)
			}
		}
		if !c.accept(",") {
			break
		}
		left = append(left, c.suffixed())
		c.checkLimit(len(left)-1, maxLevels-c.level, "variables in assignment")
	}
	c.expect("=")
	singles, last := c.leading()
	if len(left) == 1 && len(singles) == 0 {
		return c.assigned(first, c.value(last), c.lastLine)
	}
	c.code.bytes += listBytes
	return c.assignedAll(left, c.ended(singles, last))
}

// destination is one of several targets. It has two slots on the stack, for an object and a key.
type destination struct {
	variable capture
	// index is nil for a variable.
	index *target
	// saved is slots of earlier destinations that use this local. They get the value that it has before the assignment.
	saved []int
}

// assignedAll evaluates everything on both sides, and then stores from right to left.
func (c *compiler) assignedAll(left []term, values list) statement {
	all := make([]destination, len(left))
	c.code.bytes += len(all) * destinationBytes
	for i, t := range left {
		t = c.asIndex(t)
		if t.form == indexForm {
			c.code.bytes += targetBytes
			all[i].index = &target{object: t.operand, key: t.key, at: c.site(t.objectFrom)}
		} else {
			all[i] = destination{variable: capture{t.local, t.upvalue}, saved: release(all[:i], t.local)}
		}
	}
	return func(s *State) flow {
		slots := len(s.stack)
		for i := range all {
			all[i].locate(s, slots)
		}
		from := values.push(s)
		s.resize(from + len(all))
		for i := range slices.Backward(all) {
			all[i].set(s, slots+2*i, s.stack[from+i])
		}
		s.stack = s.stack[:slots]
		return onward
	}
}

// release keeps destinations from reading a local when they store, and returns the slots that they read in its place.
func release(earlier []destination, l *local) (slots []int) {
	for i, d := range earlier {
		if d.index == nil || l == nil {
			continue
		}
		for side, o := range [...]*operand{&d.index.object, &d.index.key} {
			if o.local == l {
				*o = operand{}
				slots = append(slots, 2*i+side)
			}
		}
	}
	return slots
}

// locate pushes the destination's slots. first is where those of the first destination are.
func (d *destination) locate(s *State, first int) {
	if d.index == nil {
		s.stack = append(s.stack, Nil, Nil)
		for _, slot := range d.saved {
			s.stack[first+slot] = *d.variable.local.place(s)
		}
		return
	}
	for _, o := range [...]*operand{&d.index.object, &d.index.key} {
		if o.compute == nil {
			s.push(o.constant)
		}
		o.start(s)
	}
}

func (d *destination) set(s *State, slot int, v Value) {
	switch {
	case d.index != nil:
		s.assign(d.index.object.in(s, slot), d.index.key.in(s, slot+1), v, d.index.at)
	case d.variable.local != nil:
		*d.variable.local.place(s) = v
	default:
		*s.function.upvalues[d.variable.upvalue] = v
	}
}

// in is the value of an operand that has a slot on the stack.
func (o *operand) in(s *State, slot int) Value {
	if o.local != nil {
		return *o.local.place(s)
	}
	return s.stack[slot]
}
