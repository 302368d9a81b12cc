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
	body     statement
	params   []*local
	variadic bool
	// arg is Lua 5.1's table of varargs, if the function reads it.
	arg   *local
	slots int
	// weight stands for the Go stack that one call takes.
	weight int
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
	from := len(s.stack)
	s.stack = append(s.stack, args...)
	return s.callForOne(function, from, nil)
}

// ApplyAll calls a function and returns all of its results, which are valid until the next call.
func (s *State) ApplyAll(function Value, args ...Value) []Value {
	from := len(s.stack)
	s.stack = append(s.stack, args...)
	first := s.call(function, from, nil)
	results := s.stack[first:]
	s.stack = s.stack[:from]
	return results
}

func (s *State) push(v Value) { s.stack = append(s.stack, v) }

// callForOne replaces the arguments, stack[from:], with nothing.
func (s *State) callForOne(callee Value, from int, at *site) (result Value) {
	if first := s.call(callee, from, at); first < len(s.stack) {
		result = s.stack[first]
	}
	s.stack = s.stack[:from]
	return result
}

// callForAll replaces the arguments with the results.
func (s *State) callForAll(callee Value, from int, at *site) { s.slide(from, s.call(callee, from, at)) }

// slide moves stack[first:] down to stack[to:].
func (s *State) slide(to, first int) { s.stack = s.stack[:to+copy(s.stack[to:], s.stack[first:])] }

// resize cuts the stack, or pads it with nil.
func (s *State) resize(size int) {
	for len(s.stack) < size {
		s.push(Nil)
	}
	s.stack = s.stack[:size]
}

// call runs callee on stack[from:], and leaves its results in stack[first:].
func (s *State) call(callee Value, from int, at *site) (first int) {
	f := callee.Function()
	if f == nil {
		if f = s.Metamethod(callee, "__call").Function(); f == nil {
			s.failOperand(at, 0, "call", callee)
		}
		s.stack = slices.Insert(s.stack, from, callee)
	}
	if len(s.calls) >= maxCalls || s.load > maxLoad || from > maxStack {
		s.failAt(at, "stack overflow")
	}
	s.step(at)
	s.calls = append(s.calls, at)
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
		if f.code.body(s) != tailCalling {
			s.frame, s.load = caller, load
			return first
		}
		f = s.tail
		s.slide(from, first)
		s.step(at)
	}
}

// enter turns the arguments into a frame.
func (s *State) enter(f *Function, from int) {
	code := f.code
	s.frame = frame{function: f, base: from}
	named := from + len(code.params)
	if extra := len(s.stack) - named; code.variadic && extra > 0 {
		s.base, s.varargs = len(s.stack), extra
		s.stack = append(s.stack, s.stack[from:named]...)
	} else {
		s.resize(named)
	}
	// The other slots keep stale values: each is written when its variable is declared.
	s.stack = slices.Grow(s.stack, code.slots)[:s.base+code.slots]
	for _, param := range code.params {
		if param.shared {
			param.declare(s, s.stack[s.base+param.slot])
		}
	}
	if code.arg != nil {
		arg := NewArray(slices.Clone(s.extraArgs()))
		arg.SetField("n", Int(s.varargs))
		code.arg.declare(s, arg.Value())
	}
}

func (s *State) extraArgs() []Value { return s.stack[s.base-s.varargs : s.base] }
