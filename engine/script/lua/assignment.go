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
func (c *compiler) assigned(left term, value input, line int) {
	switch left.form {
	case localForm:
		c.emitOn(value, instruction{action: assign, slot: left.slot})
	case upvalueForm:
		c.code.bytes += operationBytes
		c.code.setsUpvalues = true
		c.perform(settingUpvalue(left.upvalue, value))
	default:
		left = c.asIndex(left)
		c.code.bytes += targetBytes + operationBytes
		t := target{object: left.operand, key: left.key, at: c.siteOn(line, left.objectFrom)}
		var name *field
		if t.key.constant.is(StringKind) {
			name = c.field(t.key.constant.Text(), t.at)
		}
		c.perform(t.setting(name, value))
	}
}

//go:noinline
func settingUpvalue(upvalue int32, value input) expression {
	return func(s *State) Value {
		v := s.input(value.compute, value.slot)
		*s.function.upvalues[upvalue] = v
		return Nil
	}
}

// setting is given a name if the key is a constant string.
//
//go:noinline
func (t *target) setting(name *field, value input) expression {
	return func(s *State) Value {
		var object, key Value
		mark := len(s.stack)
		if t.object.compute != nil {
			object = t.object.compute(s)
			s.push(object)
		}
		if t.key.compute != nil {
			key = t.key.compute(s)
			s.push(key)
		}
		v := s.input(value.compute, value.slot)
		s.stack = s.stack[:mark]
		if t.object.compute == nil {
			object = t.object.known(s)
		}
		if t.key.compute == nil {
			key = t.key.known(s)
		}
		if name != nil {
			name.set(s, object, v)
		} else if table := object.Table(); table == nil || table.Meta != nil || table.ReadOnly || !table.setDense(arraySlot(key), v) {
			s.assign(object, key, v, t.at)
		}
		return Nil
	}
}

func (c *compiler) definition(line int) {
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
	c.assigned(name, c.input(c.closure(line, isMethod)), line)
}

func (c *compiler) assignment(first term) {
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
	values, last := c.leading(nil)
	if len(left) == 1 && len(values) == 0 {
		c.assigned(first, c.input(last), c.lastLine)
	} else {
		c.assignedAll(left, c.ended(values, last))
	}
}

// destination is one of several targets. It has two slots on the stack, for an object and a key.
type destination struct {
	variable variable
	// index is nil for a variable.
	index *target
	// saved is slots of earlier destinations that use this local. They get the value that it has before the assignment.
	saved []int
}

// assignedAll evaluates everything on both sides, and then stores from right to left.
func (c *compiler) assignedAll(left []term, values list) {
	all := make([]destination, len(left))
	c.code.bytes += listBytes + len(all)*destinationBytes
	for i, t := range left {
		t = c.asIndex(t)
		switch t.form {
		case localForm:
			all[i] = destination{variable: variable{t.slot, true}, saved: release(all[:i], t.slot)}
		case upvalueForm:
			c.code.setsUpvalues = true
			all[i].variable.index = t.upvalue
		default:
			c.code.bytes += targetBytes
			all[i].index = &target{object: t.operand, key: t.key, at: c.site(t.objectFrom)}
		}
	}
	c.perform(func(s *State) Value {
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
		return Nil
	})
}

// release keeps destinations from reading a local when they store, and returns the slots that they read in its place.
func release(earlier []destination, local int32) (slots []int) {
	for i, d := range earlier {
		if d.index == nil {
			continue
		}
		for side, o := range [...]*operand{&d.index.object, &d.index.key} {
			if o.isLocal && o.slot == local {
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
			s.stack[first+slot] = s.local(d.variable.index)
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
	case d.variable.isLocal:
		s.setLocal(d.variable.index, v)
	default:
		*s.function.upvalues[d.variable.index] = v
	}
}

// in is the value of an operand that has a slot on the stack.
func (o *operand) in(s *State, slot int) Value {
	if o.isLocal {
		return s.local(o.slot)
	}
	return s.stack[slot]
}
