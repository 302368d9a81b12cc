package lua

import "fmt"

// State runs scripts, one at a time.
type State struct {
	thread
	meter
	// Globals is the table in which running code finds names.
	Globals *Table
	// StringMeta is the metatable of every string.
	StringMeta *Table

	tail       *Function // what the statement that gave tailCalling wants run
	halted     *Error
	running    *Coroutine
	unfinished map[*Coroutine]struct{}
}

// thread is what each coroutine has for itself.
type thread struct {
	stack []Value
	frame
	calls []*site // where each active call was made; nil if by a native function
	load  int     // the sum of their weights
}

// frame is the running Lua function. Its variables start at stack[base], and its varargs end there.
type frame struct {
	function      *Function
	base, varargs int
}

// Position is a line of a script.
type Position struct {
	Chunk string
	Line  int
}

// site is an operation in a script, with what an error there must say.
type site struct {
	Position
	operands []origin
}

// origin names the variable from which an operand came, if it came from one.
type origin struct{ kind, name string }

// prefix starts an error message.
func (at *site) prefix() string {
	if at == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", at.Chunk, at.Line)
}

// Error is what a script raised, with the innermost line that was running.
type Error struct {
	Value Value
	Position
}

func (e *Error) Error() string { return e.Value.String() }

// Run calls a function from outside any script, and returns its first result.
func (s *State) Run(function Value, args ...Value) (result Value, failure *Error) {
	s.startMeter()
	defer func() {
		if raised := recover(); raised != nil {
			failure = asError(raised)
		}
		s.closeCoroutines()
		s.thread, s.halted = thread{stack: s.stack[:0], calls: s.calls[:0]}, nil
		if s.polled {
			s.thread = thread{} // A long script may have left much behind.
		}
	}()
	return s.Apply(function, args...), nil
}

// asError lets a panic that no script raised go on.
func asError(raised any) *Error {
	failure, ok := raised.(*Error)
	if !ok {
		panic(raised)
	}
	return failure
}

// Protect runs body and catches what it raises, but for a Halt.
func (s *State) Protect(body func()) (failure *Error) {
	saved := s.thread
	defer func() {
		if s.halted != nil {
			return
		}
		if raised := recover(); raised != nil {
			failure = asError(raised)
			clear(s.stack[min(len(saved.stack), len(s.stack)):])
			saved.stack, saved.calls = s.stack[:len(saved.stack)], s.calls[:len(saved.calls)]
			s.thread = saved
		}
	}()
	body()
	return nil
}

// Raise is error(v, 0).
func (s *State) Raise(v Value) { panic(s.errorAt(nil, v)) }

// Halt raises an error that no script can catch.
func (s *State) Halt(v Value) {
	s.halted = s.errorAt(nil, v)
	panic(s.halted)
}

// Fail raises a message from a native function, with the line that called it.
func (s *State) Fail(format string, args ...any) { s.failAt(s.caller(1), format, args...) }

// Where is the prefix of error(message, level).
func (s *State) Where(level int) string { return s.caller(level).prefix() }

func (s *State) caller(level int) *site {
	if level < 1 || level > len(s.calls) {
		return nil
	}
	return s.calls[len(s.calls)-level]
}

func (s *State) failAt(at *site, format string, args ...any) {
	panic(s.errorAt(at, String(at.prefix()+fmt.Sprintf(format, args...))))
}

func (s *State) errorAt(at *site, v Value) *Error {
	s.fuel -= len(v.Text()) / bytesPerStep // A message is often a fresh copy, which pcall can keep.
	for level := 1; at == nil && level <= len(s.calls); level++ {
		at = s.caller(level)
	}
	if at == nil {
		return &Error{Value: v}
	}
	return &Error{v, at.Position}
}

// failOperand reports that an operation does not apply to one of its operands.
func (s *State) failOperand(at *site, operand int, action string, v Value) {
	if at != nil && uint(operand) < uint(len(at.operands)) && at.operands[operand].kind != "" {
		from := at.operands[operand]
		s.failAt(at, "attempt to %s %s '%s' (a %s value)", action, from.kind, from.name, v.Kind())
	}
	s.failAt(at, "attempt to %s a %s value", action, v.Kind())
}
