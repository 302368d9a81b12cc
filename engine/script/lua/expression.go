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
	c.code.bytes += operationBytes
	compute := c.value(t)
	if symbol == "not" {
		opposite := computed(func(s *State) Value { return Bool(!compute(s).Truthy()) })
		if !t.shortcut.IsNil() {
			opposite.shortcut = Bool(!t.shortcut.Truthy())
		}
		return opposite
	}
	at := c.site(t.from)
	if symbol == "#" {
		return computed(func(s *State) Value { return s.length(compute(s), at) })
	}
	return computed(func(s *State) Value {
		v := compute(s)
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
			t = c.call(&callSite{callee: c.stacked(t)}, t.from)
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
	case found.local == nil:
		return term{form: upvalueForm, upvalue: found.upvalue, from: origin{"upvalue", name}}
	default:
		return term{form: localForm, operand: operand{local: found.local}, from: origin{"local", name}}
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
	t := term{form: indexForm, operand: c.held(object), objectFrom: object.from, from: origin{"field", "?"}}
	t.key = c.held(readKey())
	if t.key.constant.is(StringKind) {
		t.from.name = UntilNUL(t.key.constant.Text())
	}
	return t
}

func (c *compiler) indexing(t *term) expression {
	at := c.site(t.objectFrom)
	if t.key.constant.is(StringKind) {
		name := c.field(t.key.constant.Text(), at)
		if l := t.local; l != nil {
			return func(s *State) Value { return name.of(s, *l.place(s)) }
		}
		object := c.closureOf(t.operand)
		return func(s *State) Value { return name.of(s, object(s)) }
	}
	inputs := c.pair(t.operand, t.key, at)
	return func(s *State) Value {
		object, key := inputs.values(s)
		return s.index(object, key, inputs.at)
	}
}

// field is a key that is a constant string.
type field struct {
	key  Value
	hash uint32
	at   *site
}

func (f *field) of(s *State, object Value) Value {
	if t := object.Table(); t != nil {
		if v := t.valueAt(t.search(f.key, f.hash)); !v.IsNil() || t.Meta == nil {
			return v
		}
	}
	return s.index(object, f.key, f.at)
}
