package lua

// expression computes one value, and leaves the stack as long as it was.
type expression func(*State) Value

func constant(v Value) expression { return func(*State) Value { return v } }

// operand is an input of an operation: a computation, a local or a constant. The last two take no call.
//
// Lua reads a local only when the operation itself runs, after all of its other inputs.
// So x+f() sees what f sets x to, and every operation must take its local operands last.
type operand struct {
	compute  expression
	local    *local
	constant Value
}

// known gives the value if that takes no call. It is small enough to be inlined.
func (o *operand) known(s *State) (v Value, ok bool) {
	if o.local != nil {
		return *o.local.place(s), true
	}
	return o.constant, o.compute == nil
}

// start puts a computed value on the stack, where it waits for take.
func (o *operand) start(s *State) {
	if o.compute != nil {
		s.push(o.compute(s))
	}
}

// take gives the value of the operand that was started last.
func (o *operand) take(s *State) Value {
	if o.compute != nil {
		return s.Release(len(s.stack) - 1)[0]
	}
	v, _ := o.known(s)
	return v
}

// term is an expression that has been read, while its code still depends on what follows:
// it may be assigned to, give several values, or be folded into a constant.
type term struct {
	form form
	// operand is the term itself, or for an index the object.
	operand
	// from names the term, and objectFrom an index's object.
	from, objectFrom origin

	// shortcut is the truth for which the first test in an `and` or an `or` skips all the rest, or else nil.
	shortcut Value

	key     operand
	upvalue int
	call    *callSite
	chain   *chain
}

type form uint8

const (
	// valueForm is an operand and nothing more.
	valueForm form = iota
	localForm
	upvalueForm
	globalForm
	indexForm
	callForm
	varargsForm
	chainForm
)

func constantTerm(v Value) term { return term{operand: operand{constant: v}} }

func (t *term) isConstant() bool { return t.form == valueForm && t.compute == nil && t.local == nil }

func (t *term) isNumeral() bool { return t.isConstant() && t.constant.isNumber() }

func (t *term) isAssignable() bool { return localForm <= t.form && t.form <= indexForm }

func computed(compute expression) term { return term{operand: operand{compute: compute}} }

// fetched is a term as one value. Its errors get the line of the last token taken, as in Lua.
func (c *compiler) fetched(t term) term {
	switch t.form {
	case valueForm, localForm:
		t.form = valueForm
		return t
	case upvalueForm:
		c.code.bytes += granule
	default:
		c.code.bytes += operationBytes
	}
	result := computed(c.fetch(&t))
	result.from = t.from
	return result
}

func (c *compiler) fetch(t *term) expression {
	switch t.form {
	case upvalueForm:
		upvalue := t.upvalue
		return func(s *State) Value { return *s.function.upvalues[upvalue] }
	case globalForm:
		name := c.field(t.from.name, c.site())
		return func(s *State) Value { return name.of(s, s.Globals.Value()) }
	case indexForm:
		return c.indexing(t)
	case callForm:
		call := t.call
		return func(s *State) Value { return s.callForOne(call.prepare(s), call.at) }
	case varargsForm:
		return func(s *State) Value { return Call{s, s.extraArgs()}.Arg(1) }
	default:
		return c.concatenation(t.chain)
	}
}

// operand makes a term the input of an operation.
func (c *compiler) operand(t term) operand {
	t = c.fetched(t)
	switch v := t.constant; {
	case v.is(StringKind):
		t.constant = String(c.text(v.Text()))
	case v.isNumber() && v.Float() == 0 && c.zero.IsNil():
		c.zero = v
	case v.isNumber() && v.Float() == 0:
		t.constant = c.zero
	}
	return t.operand
}

// held is operand for a value that waits while more of the source is read.
func (c *compiler) held(t term) operand {
	o := c.operand(t)
	if o.compute != nil {
		c.reserve(1)
	}
	return o
}

// value is the closure that computes a term.
func (c *compiler) value(t term) expression { return c.closureOf(c.operand(t)) }

// stacked is value for what Lua always copies to a register, even if it is a local.
func (c *compiler) stacked(t term) expression {
	compute := c.value(t)
	c.reserve(1)
	return compute
}

func (c *compiler) closureOf(o operand) expression {
	c.code.bytes += operandBytes
	switch l := o.local; {
	case o.compute != nil:
		return o.compute
	case l == nil:
		return c.constant(o.constant)
	case l.read == nil:
		c.code.bytes += granule
		l.read = func(s *State) Value { return *l.place(s) }
	}
	return o.local.read
}
