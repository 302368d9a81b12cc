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
	body          []instruction
	params, slots int
	// weight stands for the Go stack that one call takes.
	weight   int
	variadic bool
	// Lua 5.1's table of varargs, arg, follows the parameters. It is nil in a function that also has "...".
	readsArg, fillsArg bool
	setsUpvalues       bool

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
	return s.call(s.pushCall(function, args...), nil, firstResult)
}

// ApplyHeld is Apply for a function that is held at a mark, below its arguments. It releases them all.
func (s *State) ApplyHeld(mark int) Value { return s.call(mark, nil, firstResult) }

// ApplyAll calls a function and returns all of its results, which are valid until the next push or Spend.
func (s *State) ApplyAll(function Value, args ...Value) []Value {
	callee := s.pushCall(function, args...)
	s.pushResult(s.call(callee, nil, allResults))
	return s.Release(callee)
}

func (s *State) push(v Value) { s.stack = append(s.stack, v) }

// pushResult pushes what a function or the last of a list has given, unless that is on the stack already.
func (s *State) pushResult(v Value) {
	if v != Pushed {
		s.push(v)
	}
}

// pushAll is quicker than one append, for the few values that are usual.
func (s *State) pushAll(values []Value) {
	for _, v := range values {
		s.push(v)
	}
}

// pushCall lays out a call: the function at stack[callee], and its arguments above.
func (s *State) pushCall(function Value, args ...Value) (callee int) {
	callee = s.Hold(function)
	s.pushAll(args)
	return callee
}

// slide moves stack[first:] down to stack[to:].
func (s *State) slide(to, first int) {
	values := s.stack[first:]
	s.stack = s.stack[:to]
	s.pushAll(values)
}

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

// results says how many of a function's results its caller takes.
type results bool

const (
	firstResult results = false
	allResults  results = true
)

// tailCalling is what a function returns that has left another on the stack, with its arguments, to take its place.
var tailCalling = Value{bits: 3}

// call runs stack[callee] on the values above it, and takes them all off the stack.
// If allResults are wanted, it may leave those there instead, and return Pushed.
func (s *State) call(callee int, at *site, wanted results) (result Value) {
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
	first := len(s.stack)
	if f.native != nil {
		result = f.native(Call{s, s.stack[from:first:first]})
	} else {
		caller, load := s.frame, s.load
		for {
			code := f.code
			s.frame = frame{function: f, base: from}
			s.load = load + code.weight
			if code.variadic || len(s.stack) != from+code.params || cap(s.stack) < from+code.slots {
				s.arrange(code)
			}
			// The other slots keep stale values: each is written when its variable is declared.
			first = s.base + code.slots
			s.stack = s.stack[:first]
			result = s.run(code.body)
			s.frame, s.load = caller, load
			if result != tailCalling {
				break
			}
			f = s.stack[first].Function()
			s.slide(callee, first)
			s.calls[len(s.calls)-1].tailCalls++
			s.step(at)
		}
	}
	s.calls = s.calls[:len(s.calls)-1]
	if result == Pushed {
		if wanted == allResults {
			s.slide(callee, first)
			return Pushed
		}
		result = Call{s, s.stack[first:]}.Arg(1)
	}
	s.stack = s.stack[:callee]
	return result
}

// arrange makes the arguments of a new frame fit its parameters, and makes room for its other slots.
func (s *State) arrange(code *code) {
	from := s.base
	named := from + code.params
	if extra := len(s.stack) - named; code.variadic && extra > 0 {
		s.base = len(s.stack)
		s.varargs = extra
		s.pushAll(s.stack[from:named])
	} else {
		s.resize(named)
	}
	if code.readsArg {
		s.push(s.argTable(code))
	}
	s.stack = slices.Grow(s.stack, code.slots)
}

func (s *State) argTable(code *code) Value {
	if !code.fillsArg {
		return Nil
	}
	arg := s.NewTable(s.varargs, 1)
	arg.setItems(0, s.extraArgs())
	arg.SetField("n", Int(s.varargs))
	return arg.Value()
}

func (s *State) extraArgs() []Value { return s.stack[s.base-s.varargs : s.base] }
