package lua

// list is expressions of which the last may give any number of values.
type list struct {
	singles []expression
	// The last expression, if it is a call or "..." outside parentheses.
	call    *callSite
	varargs bool
}

// leading reads expressions between commas, and leaves the last one for ended.
func (c *compiler) leading() (singles []expression, last term) {
	last = c.expression()
	for c.accept(",") {
		singles = append(singles, c.stacked(last))
		last = c.expression()
	}
	return singles, last
}

func (c *compiler) ended(singles []expression, last term) list {
	switch last.form {
	case callForm:
		return list{singles: singles, call: last.call}
	case varargsForm:
		c.reserve(1)
		return list{singles: singles, varargs: true}
	default:
		return list{singles: append(singles, c.stacked(last))}
	}
}

// push leaves the values in stack[from:].
func (l *list) push(s *State) (from int) {
	from = len(s.stack)
	for _, single := range l.singles {
		s.push(single(s))
	}
	if l.call != nil {
		s.callForAll(l.call.prepare(s), l.call.at)
	} else if l.varargs {
		s.fuel -= s.varargs
		s.stack = append(s.stack, s.extraArgs()...)
	}
	return from
}

// callSite is a call in a script.
type callSite struct {
	callee expression // or the receiver, if there is a method
	method *field
	args   list
	at     *site
}

func (c *compiler) methodCall(receiver term) term {
	c.advance()
	name := c.expectName()
	call := &callSite{callee: c.stacked(receiver), method: c.field(name, c.site(receiver.from))}
	c.reserve(1)
	return c.call(call, origin{"method", name})
}

// call reads the arguments of a call.
func (c *compiler) call(call *callSite, callee origin) term {
	line := c.line
	switch c.token.kind {
	case "(":
		call.args = c.parenthesized()
	case "{", stringToken:
		call.args = c.ended(nil, c.simple())
	default:
		c.refuse("function arguments expected")
	}
	c.code.bytes += callBytes
	call.at = c.siteOn(line, callee)
	return term{form: callForm, call: call}
}

func (c *compiler) parenthesized() list {
	line := c.line
	if line != c.lastLine {
		c.refuse("ambiguous syntax (function call x new statement)")
	}
	c.advance()
	if c.accept(")") {
		return list{}
	}
	singles, last := c.leading()
	c.expectClosing(")", "(", line)
	return c.ended(singles, last)
}

// prepare leaves the function at stack[callee], and its arguments above.
func (call *callSite) prepare(s *State) (callee int) {
	first := call.callee(s)
	callee = s.Hold(first)
	if call.method != nil {
		s.push(first)
		method := call.method.of(s, first)
		s.stack[callee] = method
	}
	call.args.push(s)
	return callee
}
