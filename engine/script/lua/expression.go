package lua

func (c *compiler) expression() term { return c.operation(0) }

// operation reads an expression up to the first operator that binds no tighter than limit.
func (c *compiler) operation(limit int) term {
	defer c.leave(c.enter())
	var left term
	switch symbol := c.token.kind; symbol {
	case "not", "-", "#":
		c.advance()
		left = c.unary(symbol, c.operation(unaryPrecedence))
	default:
		left = c.simple()
	}
	for {
		symbol := c.token.kind
		toLeft, toRight := precedence(symbol)
		if toLeft <= limit {
			return left
		}
		c.advance()
		registers := c.registers
		left = c.binary(symbol, left, toRight)
		c.registers = registers
		c.nest()
	}
}

const unaryPrecedence = 7

// precedence is how tightly an operator binds on each side, and 0 for any other token.
func precedence(symbol string) (toLeft, toRight int) {
	switch symbol {
	case "or":
		return 1, 1
	case "and":
		return 2, 2
	case "==", "~=", "<", "<=", ">", ">=":
		return 3, 3
	case "..":
		return 4, 3
	case "+", "-":
		return 5, 5
	case "*", "/", "%":
		return 6, 6
	case "^":
		return 8, unaryPrecedence
	}
	return 0, 0
}

func (c *compiler) unary(symbol string, t term) term {
	switch {
	case symbol == "not" && t.isConstant():
		return constantTerm(Bool(!t.constant.Truthy()))
	case symbol == "-" && t.isNumeral():
		return constantTerm(Number(-t.constant.Float()))
	}
	value := c.input(t)
	if symbol == "not" {
		c.code.bytes += logicBytes
		opposite := computed(func(s *State) Value { return Bool(!s.input(value.compute, value.slot).Truthy()) })
		opposite.test = &test{left: t.testOf(value)}
		if !t.shortcut.IsNil() {
			opposite.shortcut = Bool(!t.shortcut.Truthy())
		}
		return opposite
	}
	c.code.bytes += operationBytes
	at := c.site(t.from)
	if symbol == "#" {
		return computed(func(s *State) Value {
			v := s.input(value.compute, value.slot)
			if t := v.Table(); t != nil && t.isSequence() {
				return Int(len(t.array))
			}
			return s.length(v, at)
		})
	}
	return computed(func(s *State) Value {
		v := s.input(value.compute, value.slot)
		return s.arithmetic(negation, v, v, at)
	})
}

func (c *compiler) simple() term {
	var t term
	switch c.token.kind {
	case numberToken, stringToken:
		t = constantTerm(c.token.value)
	case "nil":
		t = constantTerm(Nil)
	case "true", "false":
		t = constantTerm(Bool(c.token.kind == "true"))
	case "...":
		if !c.code.variadic {
			c.refuse("cannot use '...' outside a vararg function")
		}
		c.usesVarargs = true
		t = term{form: varargsForm}
	case "{":
		return c.constructor()
	case "function":
		c.advance()
		return c.closure(c.line, false)
	default:
		return c.suffixed()
	}
	c.advance()
	return t
}

// suffixed reads a name or an expression in parentheses, and the indexes and calls that follow it.
func (c *compiler) suffixed() term {
	defer c.measured(c.measure())
	t := c.primary()
	for registers := c.registers; ; c.registers = registers {
		switch c.token.kind {
		case ".":
			t = c.member(t)
		case "[":
			t = c.indexed(t, c.bracketedKey)
		case ":":
			t = c.methodCall(t)
		case "(", "{", stringToken:
			t = c.call(c.stacked(t), t.from)
		default:
			return t
		}
		c.nest()
	}
}

func (c *compiler) primary() term {
	if c.token.kind == nameToken {
		return c.variable()
	}
	line := c.line
	if !c.accept("(") {
		c.refuse("unexpected symbol")
	}
	t := c.expression()
	c.expectClosing(")", "(", line)
	return c.fetched(t)
}

func (c *compiler) variable() term {
	name := c.expectName()
	switch found, ok := c.resolve(name); {
	case !ok:
		return term{form: globalForm, from: origin{"global", name}}
	case !found.isLocal:
		return term{form: upvalueForm, upvalue: found.index, from: origin{"upvalue", name}}
	default:
		return term{form: localForm, operand: operand{slot: found.index, isLocal: true}, from: origin{"local", name}}
	}
}

// member reads a dot or a colon, and the name after it.
func (c *compiler) member(object term) term {
	return c.indexed(object, func() term {
		c.advance()
		return constantTerm(String(c.expectName()))
	})
}

func (c *compiler) bracketedKey() term {
	c.advance()
	key := c.fetched(c.expression())
	c.expect("]")
	return key
}

func (c *compiler) indexed(object term, readKey func() term) term {
	object = c.fetched(object)
	t := term{form: indexForm, operand: c.held(object), global: object.global, objectFrom: object.from, from: origin{"field", "?"}}
	t.key = c.held(readKey())
	if t.key.constant.is(StringKind) {
		t.from.name = UntilNUL(t.key.constant.Text())
	}
	return t
}

func (c *compiler) index(t *term) expression {
	at := c.site(t.objectFrom)
	if !t.key.constant.is(StringKind) {
		return c.pair(indexing, t.operand, t.key, at).compute
	}
	c.code.bytes += operationBytes
	name := c.field(t.key.constant.Text(), at)
	if t.global != nil {
		c.code.bytes -= granule // The global's own closure is not needed.
		return name.ofLibrary(t.global)
	}
	return name.ofInput(c.inputOf(t.operand))
}
