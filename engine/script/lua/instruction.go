package lua

import "math"

// instruction is a statement, or a jump. A function's statements lie in one flat list, since
// a call of a closure costs more than most of them do. Only expressions are closures.
type instruction struct {
	// compute gives the value that the action takes. If it is nil, the local in slot from does.
	compute expression
	// at is set for a jump back, which counts as a step.
	at *site
	// slot is the variable that the action sets, or the first of a loop's. to is where it jumps.
	from, slot, to int32
	action         action
	// truth is that of the values for which jumpIf jumps, and names is how many variables iterate sets.
	truth bool
	names uint8
}

type action uint8

const (
	declare action = iota
	assign
	discard
	leave
	jump
	jumpIf
	// count and iterate end the two kinds of for loop. They set its variables, and jump back while there is another turn.
	count
	iterate
)

// run runs the body of the function whose frame has been entered. It returns the one result, Pushed or tailCalling.
func (s *State) run(body []instruction) Value {
	for next := 0; uint(next) < uint(len(body)); {
		in := &body[next]
		next++
		switch in.action {
		case declare:
			v := s.input(in.compute, in.from)
			s.stack[s.base+int(in.slot)] = v
			continue
		case assign:
			s.setLocal(in.slot, s.input(in.compute, in.from))
			continue
		case discard:
			in.compute(s)
			continue
		case leave:
			return s.input(in.compute, in.from)
		case jump:
		case jumpIf:
			if s.input(in.compute, in.from).Truthy() != in.truth {
				continue
			}
		case count:
			loop := (*[hiddenLocals + 1]Value)(s.stack[s.base+int(in.slot):])
			end := loop[1].Float()
			by := loop[2].Float()
			i := loop[0].Float() + by
			if goesOn := by > 0 && i <= end || by <= 0 && i >= end; !goesOn {
				continue
			}
			loop[0].bits = math.Float64bits(i)
			loop[hiddenLocals] = Number(i)
		case iterate:
			if !s.iterate(in) {
				continue
			}
		}
		next = int(in.to)
		if in.at != nil {
			s.step(in.at)
		}
	}
	return Pushed
}

// emit adds an instruction, and returns its place.
func (c *compiler) emit(in instruction) int {
	c.code.body = append(c.code.body, in)
	return len(c.code.body) - 1
}

// emitOn adds an instruction that takes a value.
func (c *compiler) emitOn(value input, in instruction) int {
	in.compute = value.compute
	in.from = value.slot
	return c.emit(in)
}

// perform adds a statement that is a closure.
func (c *compiler) perform(effect expression) { c.emit(instruction{action: discard, compute: effect}) }

// land makes jumps lead to the next instruction.
func (c *compiler) land(jumps ...int) {
	for _, place := range jumps {
		c.code.body[place].to = int32(len(c.code.body))
	}
}

// test is an expression as it is run when only its truth matters: `and`, `or` and `not` become jumps.
type test struct {
	// A plain test has a value, unless it is a constant.
	value  input
	isTrue Value
	// `not` has only a left side. A left side whose truth is decisive skips the right one.
	left, right *test
	decisive    bool
}

// condition reads an expression of which only the truth matters.
func (c *compiler) condition() *test {
	t := c.expression()
	if t.isConstant() {
		return &test{isTrue: Bool(t.constant.Truthy())}
	}
	return t.testOf(c.input(t))
}

// testOf is the test of a term that has been compiled to value.
func (t *term) testOf(value input) *test {
	if t.test != nil {
		return t.test
	}
	return &test{value: value}
}

// jumpsIf emits a test, and adds to jumps those that it takes if it has that truth.
func (c *compiler) jumpsIf(t *test, truth bool, jumps []int) []int {
	switch {
	case t.isTrue == Bool(truth):
		return append(jumps, c.emit(instruction{action: jump}))
	case !t.isTrue.IsNil():
		return jumps
	case t.left == nil:
		return append(jumps, c.emitOn(t.value, instruction{action: jumpIf, truth: truth}))
	}
	c.code.bytes -= logicBytes // The closure for its value is not needed.
	switch {
	case t.right == nil:
		return c.jumpsIf(t.left, !truth, jumps)
	case t.decisive == truth:
		return c.jumpsIf(t.right, truth, c.jumpsIf(t.left, truth, jumps))
	}
	skips := c.jumpsIf(t.left, t.decisive, nil)
	jumps = c.jumpsIf(t.right, truth, jumps)
	c.land(skips...)
	return jumps
}
