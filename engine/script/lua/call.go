package lua

import "slices"

// Function is a Lua closure or a native function.
type Function struct {
	native   Native
	code     *code
	upvalues []*Value
}

// code is a compiled function.
type code struct {
	body   statement
	params int
	// sharedParams are those that a closure captures.
	sharedParams []*local
	variadic     bool
	// arg is Lua 5.1's table of varargs, if the function reads it. It is nil in one that also has "...".
	fillsArg bool
	arg      *local
	slots    int
	// weight stands for the Go stack that one call takes.
	weight int

	chunk string
	// bytes is about the size of the code, without the functions inside it, which are in inner.
	bytes int
	inner []*code
}

// Go ends the process when a stack passes 1 GB, so depth is bounded both as
// Lua bounds it and by weight, which deeply nested expressions raise.
const (
	maxCalls = 20_000
	maxLoad  = 500_000
	maxStack = 1 << 20
)

// Apply calls a function and returns its first result.
func (s *State) Apply(function Value, args ...Value) Value {
	return s.callHandler(function, nil, args...)
}

// ApplyHeld is Apply for a function that is held at a mark, below its arguments. It releases them all.
func (s *State) ApplyHeld(mark int) Value { return s.callForOne(mark, nil) }

// ApplyAll calls a function and returns all of its results, which are valid until the next push or Spend.
func (s *State) ApplyAll(function Value, args ...Value) []Value {
	callee := s.pushCall(function, args...)
	first := s.call(callee, nil)
	results := s.stack[first:]
	s.stack = s.stack[:callee]
	return results
}

func (s *State) push(v Value) { s.stack = append(s.stack, v) }

// pushCall lays out a call: the function at stack[callee], and its arguments above.
func (s *State) pushCall(function Value, args ...Value) (callee int) {
	callee = s.Hold(function)
	s.stack = append(s.stack, args...)
	return callee
}

// beside evaluates an expression while an earlier value waits on the stack.
func (s *State) beside(earlier Value, next expression) Value {
	mark := s.Hold(earlier)
	v := next(s)
	s.stack = s.stack[:mark]
	return v
}

// callForOne replaces the function and its arguments, stack[callee:], with nothing.
func (s *State) callForOne(callee int, at *site) (result Value) {
	first := s.call(callee, at)
	if first < len(s.stack) {
		result = s.stack[first]
	}
	s.stack = s.stack[:callee]
	return result
}

// callForAll replaces the function and its arguments with the results.
func (s *State) callForAll(callee int, at *site) { s.slide(callee, s.call(callee, at)) }

// slide moves stack[first:] down to stack[to:].
func (s *State) slide(to, first int) { s.stack = s.stack[:to+copy(s.stack[to:], s.stack[first:])] }

// resize cuts the stack, or pads it with nil.
func (s *State) resize(size int) {
	for len(s.stack) < size {
		s.push(Nil)
	}
	s.stack = s.stack[:size]
}

// callable is the function at stack[callee]. For any other value, it first inserts the __call handler there.
func (s *State) callable(callee int, at *site) *Function {
	if f := s.stack[callee].Function(); f != nil {
		return f
	}
	f := s.Metamethod(s.stack[callee], "__call").Function()
	if f == nil {
		s.failOperand(at, 0, "call", s.stack[callee])
	}
	s.stack = slices.Insert(s.stack, callee, f.Value())
	return f
}

// call runs stack[callee] on the values above it, and leaves its results in stack[first:].
func (s *State) call(callee int, at *site) (first int) {
	f := s.stack[callee].Function()
	if f == nil {
		f = s.callable(callee, at)
	}
	from := callee + 1
	if len(s.calls) >= maxCalls || s.load > maxLoad || from > maxStack {
		s.failAt(at, "stack overflow")
	}
	s.step(at)
	s.calls = append(s.calls, activeCall{at: at, base: s.base})
	if f.native != nil {
		first = len(s.stack)
		if result := f.native(Call{s, s.stack[from:first:first]}); result != Pushed {
			s.push(result)
		}
	} else {
		first = s.interpret(f, from, at)
	}
	s.calls = s.calls[:len(s.calls)-1]
	return first
}

func (s *State) interpret(f *Function, from int, at *site) (first int) {
	caller, load := s.frame, s.load
	for {
		s.load = load + f.code.weight
		s.enter(f, from)
		first = len(s.stack)
		outcome := f.code.body(s)
		s.frame, s.load = caller, load
		if outcome != tailCalling {
			return first
		}
		f = s.stack[first].Function()
		s.slide(from-1, first)
		s.calls[len(s.calls)-1].tailCalls++
		s.step(at)
	}
}

// enter turns the arguments into a frame.
func (s *State) enter(f *Function, from int) {
	code := f.code
	s.frame = frame{function: f, base: from}
	named := from + code.params
	if extra := len(s.stack) - named; code.variadic && extra > 0 {
		s.base = len(s.stack)
		s.varargs = extra
		s.stack = append(s.stack, s.stack[from:named]...)
	} else {
		s.resize(named)
	}
	// The other slots keep stale values: each is written when its variable is declared.
	s.stack = slices.Grow(s.stack, code.slots)[:s.base+code.slots]
	for _, param := range code.sharedParams {
		param.declare(s, s.stack[s.base+param.slot])
	}
	if code.arg != nil {
		code.arg.declare(s, s.argTable(code))
	}
}

func (s *State) argTable(code *code) Value {
	if !code.fillsArg {
		return Nil
	}
	arg := NewTable(1)
	arg.setItems(0, s.extraArgs())
	arg.SetField("n", Int(s.varargs))
	return arg.Value()
}

func (s *State) extraArgs() []Value { return s.stack[s.base-s.varargs : s.base] }
