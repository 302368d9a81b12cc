package lua

// A statement starts with nothing on the stack above the frame. It leaves there
// only the results of a return, or the function and the arguments of a tail call.

func (c *compiler) block() {
	defer c.scope()()
	c.statements()
}

// statements reads a block, in the current scope.
func (c *compiler) statements() {
	defer c.leave(c.enter())
	for last := false; !last && !c.atBlockEnd(); c.accept(";") {
		last = c.token.kind == "return" || c.token.kind == "break"
		c.statement()
		c.registers = c.locals
	}
}

func (c *compiler) statement() {
	switch line := c.line; {
	case c.token.kind == nameToken:
		c.callOrAssignment()
	case c.accept("local"):
		c.declaration()
	case c.accept("if"):
		c.branch(line)
	case c.accept("return"):
		c.emitOn(c.results(), instruction{action: leave})
	case c.accept("for"):
		c.forLoop(line)
	case c.accept("while"):
		c.whileLoop(line)
	case c.accept("repeat"):
		c.repeatLoop(line)
	case c.accept("function"):
		c.definition(line)
	case c.accept("do"):
		c.block()
		c.expectClosing("end", "do", line)
	case c.accept("break"):
		if c.loop == nil {
			c.refuse("no loop to break")
		}
		c.loop.breaks = append(c.loop.breaks, c.emit(instruction{action: jump}))
	default:
		c.callOrAssignment()
	}
}

func (c *compiler) callOrAssignment() {
	if first := c.suffixed(); first.form == callForm {
		c.perform(c.calling(first.call, firstResult))
	} else {
		c.assignment(first)
	}
}

func (c *compiler) branch(line int) {
	var exits []int
	for more := true; more; more = c.accept("elseif") {
		skips := c.jumpsIf(c.condition(), false, nil)
		c.expect("then")
		c.block()
		if c.token.kind != "end" {
			exits = append(exits, c.emit(instruction{action: jump}))
		}
		c.land(skips...)
	}
	if c.accept("else") {
		c.block()
	}
	c.expectClosing("end", "if", line)
	c.land(exits...)
}

// results reads what follows a return.
func (c *compiler) results() input {
	if c.atBlockEnd() || c.token.kind == ";" {
		return input{compute: c.constant(Pushed)}
	}
	values, last := c.leading(nil)
	if len(values) == 0 && last.form == callForm {
		return input{compute: c.tailCall(last.call)}
	}
	if len(values) == 0 {
		return c.inputOf(c.spread(last))
	}
	values = c.ended(values, last)
	c.code.bytes += listBytes
	return input{compute: func(s *State) Value {
		values.push(s)
		return Pushed
	}}
}

func (c *compiler) declaration() {
	if c.accept("function") {
		c.localFunction()
		return
	}
	var names []string
	for more := true; more; more = c.accept(",") {
		names = c.withLocal(names, c.expectName())
	}
	var values list
	last := constantTerm(Nil)
	if c.accept("=") {
		values, last = c.leading(nil)
	}
	if len(names) == 1 && len(values) == 0 {
		value := c.input(last)
		c.emitOn(value, instruction{action: declare, slot: c.declare(names...)})
		return
	}
	values = c.ended(values, last)
	c.declareAll(values, c.declare(names...), len(names))
}

//go:noinline
func (c *compiler) declareAll(values list, first int32, count int) {
	c.code.bytes += listBytes
	c.perform(func(s *State) Value {
		s.declareAll(first, count, values.push(s))
		return Nil
	})
}

// localFunction declares the name first, so that the body sees it.
func (c *compiler) localFunction() {
	slot := c.declare(c.withLocal(nil, c.expectName())...)
	c.emit(instruction{action: declare, slot: slot, compute: c.constant(Nil)})
	c.emitOn(c.input(c.closure(c.line, false)), instruction{action: assign, slot: slot})
}
