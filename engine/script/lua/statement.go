package lua

// statement starts with nothing on the stack above the frame. It leaves there
// only the results of a return, or the function and the arguments of a tail call.
type statement func(*State) flow

// flow is how a statement ended.
type flow uint8

const (
	onward flow = iota
	breaking
	returning
	tailCalling
)

func (c *compiler) block() statement {
	defer c.scope()()
	return c.statements()
}

// statements reads a block, in the current scope.
func (c *compiler) statements() statement {
	defer c.leave(c.enter())
	var all []statement
	for last := false; !last && !c.atBlockEnd(); c.accept(";") {
		last = c.token.kind == "return" || c.token.kind == "break"
		all = append(all, c.statement())
		c.registers = c.locals
	}
	return sequence(all)
}

func sequence(all []statement) statement {
	switch len(all) {
	case 0:
		return func(*State) flow { return onward }
	case 1:
		return all[0]
	}
	return func(s *State) flow {
		for _, each := range all {
			if outcome := each(s); outcome != onward {
				return outcome
			}
		}
		return onward
	}
}

func (c *compiler) statement() statement {
	c.code.bytes += statementBytes
	switch line := c.line; {
	case c.token.kind == nameToken:
		return c.callOrAssignment()
	case c.accept("local"):
		return c.declaration()
	case c.accept("if"):
		return c.branch(line)
	case c.accept("return"):
		return c.exit()
	case c.accept("for"):
		return c.forLoop(line)
	case c.accept("while"):
		return c.whileLoop(line)
	case c.accept("repeat"):
		return c.repeatLoop(line)
	case c.accept("function"):
		return c.definition(line)
	case c.accept("do"):
		body := c.block()
		c.expectClosing("end", "do", line)
		return body
	case c.accept("break"):
		if c.loops == 0 {
			c.refuse("no loop to break")
		}
		return func(*State) flow { return breaking }
	}
	return c.callOrAssignment()
}

func (c *compiler) callOrAssignment() statement {
	first := c.suffixed()
	if first.form != callForm {
		return c.assignment(first)
	}
	call := first.call
	return func(s *State) flow {
		s.callForOne(call.prepare(s), call.at)
		return onward
	}
}

// condition is value for a term of which only the truth matters.
func (c *compiler) condition() expression {
	t := c.expression()
	if t.isConstant() {
		t.constant = Bool(t.constant.Truthy())
	}
	return c.value(t)
}

func (c *compiler) branch(line int) statement {
	type arm struct {
		condition expression
		body      statement
	}
	var arms []arm
	for more := true; more; more = c.accept("elseif") {
		condition := c.condition()
		c.expect("then")
		arms = append(arms, arm{condition, c.block()})
		c.code.bytes += granule
	}
	var otherwise statement
	if c.accept("else") {
		otherwise = c.block()
	}
	c.expectClosing("end", "if", line)
	return func(s *State) flow {
		for _, each := range arms {
			if each.condition(s).Truthy() {
				return each.body(s)
			}
		}
		if otherwise == nil {
			return onward
		}
		return otherwise(s)
	}
}

func (c *compiler) exit() statement {
	if c.atBlockEnd() || c.token.kind == ";" {
		return func(*State) flow { return returning }
	}
	results := c.ended(c.leading())
	if call := results.call; call != nil && len(results.singles) == 0 {
		return func(s *State) flow {
			callee := call.prepare(s)
			if s.callable(callee, call.at).native == nil {
				return tailCalling
			}
			s.callForAll(callee, call.at)
			return returning
		}
	}
	if len(results.singles) == 1 && results.call == nil && !results.varargs {
		result := results.singles[0]
		return func(s *State) flow {
			s.push(result(s))
			return returning
		}
	}
	c.code.bytes += listBytes
	return func(s *State) flow {
		results.push(s)
		return returning
	}
}

func (c *compiler) declaration() statement {
	if c.accept("function") {
		return c.localFunction()
	}
	var names []string
	for more := true; more; more = c.accept(",") {
		names = c.withLocal(names, c.expectName())
	}
	var singles []expression
	last := constantTerm(Nil)
	if c.accept("=") {
		singles, last = c.leading()
	}
	if len(names) == 1 && len(singles) == 0 {
		value := c.value(last)
		l := c.declare(names...)[0]
		return func(s *State) flow {
			l.declare(s, value(s))
			return onward
		}
	}
	c.code.bytes += listBytes
	values := c.ended(singles, last)
	locals := c.declare(names...)
	return func(s *State) flow {
		s.declareAll(locals, values.push(s))
		return onward
	}
}

// localFunction declares the name first, so that the body sees it.
func (c *compiler) localFunction() statement {
	l := c.declare(c.withLocal(nil, c.expectName())...)[0]
	function := c.value(c.closure(c.line, false))
	return func(s *State) flow {
		l.declare(s, Nil)
		f := function(s)
		*l.place(s) = f
		return onward
	}
}

// declareAll moves stack[from:] into new variables.
func (s *State) declareAll(locals []*local, from int) {
	s.resize(from + len(locals))
	for i, l := range locals {
		l.declare(s, s.stack[from+i])
	}
	s.stack = s.stack[:from]
}
