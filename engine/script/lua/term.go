package lua

// expression computes one value, and leaves the stack as long as it was.
// Only the last of a list may push any number of values, and return Pushed.
//
// Functions that make one are marked go:noinline. Where Go inlines a function, it leaves
// the calls inside that function's closures as they are, and a script takes three times as long.
type expression func(*State) Value

func constant(v Value) expression { return func(*State) Value { return v } }

// operand is an input of an operation: a computation, a local or a constant. The last two take no call.
//
// Lua reads a local only when the operation itself runs, after all of its other inputs.
// So x+f() sees what f sets x to, and every operation must take its local operands last.
type operand struct {
	compute  expression
	constant Value
	slot     int32
	isLocal  bool
}

// known is the value of an operand that is not computed.
func (o *operand) known(s *State) Value {
	if o.isLocal {
		return s.local(o.slot)
	}
	return o.constant
}

// input is the only operand of an operation: a computation, or else a local.
type input struct {
	compute expression
	slot    int32
}

// input takes the fields apart, since Go inlines a function that calls its parameter more readily.
func (s *State) input(compute expression, slot int32) Value {
	if compute != nil {
		return compute(s)
	}
	return s.local(slot)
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
	return o.known(s)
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

	// test is set for `and`, `or` and `not`.
	test *test
	// global is set for a global that has been fetched, and for an index of one.
	global *field

	key     operand
	upvalue int32
	call    callSite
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

func (t *term) isConstant() bool { return t.form == valueForm && t.compute == nil && !t.isLocal }

func (t *term) isNumeral() bool { return t.isConstant() && t.constant.isNumber() }

func (t *term) isAssignable() bool { return localForm <= t.form && t.form <= indexForm }

func computed(compute expression) term { return term{operand: operand{compute: compute}} }

// fetched is a term as one value. Its errors get the line of the last token taken, as in Lua.
func (c *compiler) fetched(t term) term {
	if t.form == valueForm || t.form == localForm {
		t.form = valueForm
		return t
	}
	result := term{from: t.from}
	switch t.form {
	case upvalueForm:
		c.code.bytes += granule
		upvalue := t.upvalue
		result.compute = func(s *State) Value { return *s.function.upvalues[upvalue] }
	case globalForm:
		c.code.bytes += granule
		result.global = c.field(t.from.name, c.site())
		result.compute = result.global.ofGlobals
	case indexForm:
		result.compute = c.index(&t)
	case callForm:
		result.compute = c.calling(t.call, firstResult)
	case varargsForm:
		result.compute = func(s *State) Value { return Call{s, s.extraArgs()}.Arg(1) }
	default:
		result.compute = c.concatenation(t.chain)
	}
	return result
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

// input makes a term the only operand of an operation.
func (c *compiler) input(t term) input { return c.inputOf(c.operand(t)) }

// stacked is operand for what Lua always copies to a register, even if it is a local.
func (c *compiler) stacked(t term) operand {
	o := c.operand(t)
	c.reserve(1)
	return o
}

func (c *compiler) inputOf(o operand) input {
	if o.compute == nil && !o.isLocal {
		return input{compute: c.constant(o.constant)}
	}
	return input{o.compute, o.slot}
}
