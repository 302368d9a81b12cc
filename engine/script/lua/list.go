package lua

import "slices"

// list is expressions that are evaluated in order. The last may give any number of values.
type list []operand

// leading adds expressions between commas, and leaves the last one for ended.
func (c *compiler) leading(values list) (_ list, last term) {
	last = c.expression()
	for c.accept(",") {
		values = append(values, c.stacked(last))
		last = c.expression()
	}
	return values, last
}

func (c *compiler) ended(values list, last term) list { return c.kept(append(values, c.spread(last))) }

// kept is a list that is complete, without its spare room.
func (c *compiler) kept(values list) list {
	c.code.bytes += len(values) * operandBytes
	return slices.Clone(values)
}

// spread is stacked for the last of a list, where a call or "..." gives all its values.
func (c *compiler) spread(last term) operand {
	switch last.form {
	case callForm:
		return operand{compute: c.calling(last.call, allResults)}
	case varargsForm:
		c.reserve(1)
		return operand{compute: pushVarargs}
	default:
		return c.stacked(last)
	}
}

func pushVarargs(s *State) Value {
	s.fuel -= s.varargs
	s.stack = append(s.stack, s.extraArgs()...)
	return Pushed
}

// push leaves the values in stack[from:].
func (l list) push(s *State) (from int) {
	from = len(s.stack)
	for i := range l {
		if o := &l[i]; o.compute == nil {
			s.push(o.known(s))
		} else {
			s.pushResult(o.compute(s))
		}
	}
	return from
}

// callSite is a call in a script.
type callSite struct {
	// values is the function and its arguments.
	values list
	at     *site
}

func (c *compiler) methodCall(receiver term) term {
	c.advance()
	name := c.expectName()
	object := c.inputOf(c.stacked(receiver))
	method := c.field(name, c.site(receiver.from))
	c.reserve(1)
	c.code.bytes += operationBytes
	// This one operand makes two values.
	both := func(s *State) Value {
		self := s.input(object.compute, object.slot)
		callee := s.Hold(self)
		function := method.of(s, self)
		s.stack[callee] = function
		return self
	}
	return c.call(operand{compute: both}, origin{"method", name})
}

// call reads the arguments of a call.
func (c *compiler) call(callee operand, from origin) term {
	line := c.line
	values := list{callee}
	switch c.token.kind {
	case "(":
		values = c.parenthesized(values)
	case "{", stringToken:
		values = c.ended(values, c.simple())
	default:
		c.refuse("function arguments expected")
	}
	return term{form: callForm, call: callSite{values, c.siteOn(line, from)}}
}

func (c *compiler) parenthesized(values list) list {
	line := c.line
	if line != c.lastLine {
		c.refuse("ambiguous syntax (function call x new statement)")
	}
	c.advance()
	if c.accept(")") {
		return c.kept(values)
	}
	values, last := c.leading(values)
	c.expectClosing(")", "(", line)
	return c.ended(values, last)
}

//go:noinline
func (c *compiler) calling(call callSite, wanted results) expression {
	c.code.bytes += callBytes
	return func(s *State) Value { return s.call(call.values.push(s), call.at, wanted) }
}

//go:noinline
func (c *compiler) tailCall(call callSite) expression {
	c.code.bytes += callBytes
	return func(s *State) Value {
		callee := call.values.push(s)
		if s.callable(callee, call.at).native == nil {
			return tailCalling
		}
		return s.call(callee, call.at, allResults)
	}
}
