package lua

import (
	"fmt"
	"slices"
)

// State runs scripts, one at a time.
type State struct {
	thread
	meter
	// Globals is the table in which running code finds names.
	Globals *Table
	// StringMeta is the metatable of every string.
	StringMeta *Table

	spare spare
	// block takes the copies of short strings, and buffer is where the next string can be put together.
	block, buffer []byte
	layouts       layouts

	halted     *Error
	running    *Coroutine
	unfinished map[*Coroutine]struct{}
}

// thread is what each coroutine has for itself.
type thread struct {
	stack []Value
	frame
	calls []activeCall
	load  int // the sum of their weights
}

// activeCall is a call that has not returned.
type activeCall struct {
	// at is where it was made, or nil if by a native function. base is that of the frame there.
	at   *site
	base int
	// taken is the bytes that a native callee holds outside the stack.
	taken int
	// tailCalls counts the functions that have given the callee their place.
	tailCalls int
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
	code     *code
	operands *[]origin
	line     int32
	// inScope is how many slots of the frame hold variables there.
	inScope int32
}

func (at *site) position() Position { return Position{at.code.chunk, int(at.line)} }

// origin is where an operand came from. Its kind is empty if that is not known.
func (at *site) origin(operand int) origin {
	if at == nil || operand >= len(*at.operands) {
		return origin{}
	}
	return (*at.operands)[operand]
}

// origin names the variable from which an operand came, if it came from one.
type origin struct{ kind, name string }

// generator is the kind of a for loop's function, which Lua names only when it blames an argument.
const generator = "generator"

// prefix starts an error message.
func (at *site) prefix() string {
	if at == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", at.code.chunk, at.line)
}

// Error is what a script raised, with the innermost line that was running.
type Error struct {
	Value Value
	Position
}

func (e *Error) Error() string { return e.Value.String() }

// Run calls a function from outside any script, and returns its first result.
// inherited is about how many bytes earlier scripts have left for it to reach.
func (s *State) Run(inherited int64, function Value, args ...Value) (result Value, failure *Error) {
	s.meter = meter{Supervisor: s.Supervisor, fuel: stepsPerPoll, kept: Size{Bytes: inherited}}
	defer func() {
		if raised := recover(); raised != nil {
			failure = asError(raised)
		}
		s.closeCoroutines(func(*Coroutine) bool { return false })
		s.halted = nil
		s.thread = thread{stack: s.stack[:0], calls: s.calls[:0]}
		if s.RanLong() {
			s.wipe()
		}
	}()
	return s.Apply(function, args...), nil
}

// wipe keeps an idle thread from keeping much alive.
func (t *thread) wipe() {
	const mostKept = 256
	if cap(t.stack) > mostKept || cap(t.calls) > mostKept {
		*t = thread{}
	}
	clear(t.stack[:cap(t.stack)])
	clear(t.calls[:cap(t.calls)])
}

// RanLong reports whether the last script did enough to leave much behind.
func (s *State) RanLong() bool { return s.polled }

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
	height := len(s.stack)
	depth := len(s.calls)
	frame, load := s.frame, s.load
	defer func() {
		if s.halted != nil {
			return
		}
		if raised := recover(); raised != nil {
			failure = asError(raised)
			clear(s.stack[min(height, len(s.stack)):])
			s.thread = thread{stack: s.stack[:height], frame: frame, calls: s.calls[:depth], load: load}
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
// A function that has made a tail call still counts as a level, but has no line.
func (s *State) Where(level int) string {
	for _, call := range slices.Backward(s.calls) {
		level -= 1 + call.tailCalls
		if level == 0 {
			return call.at.prefix()
		} else if level < 0 {
			break
		}
	}
	return ""
}

func (s *State) caller(level int) *site {
	if level < 1 || level > len(s.calls) {
		return nil
	}
	return s.calls[len(s.calls)-level].at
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
	return &Error{v, at.position()}
}

// failOperand reports that an operation does not apply to one of its operands.
func (s *State) failOperand(at *site, operand int, action string, v Value) {
	if from := at.origin(operand); from.kind != "" && from.kind != generator {
		s.failAt(at, "attempt to %s %s '%s' (a %s value)", action, from.kind, from.name, v.Kind())
	}
	s.failAt(at, "attempt to %s a %s value", action, v.Kind())
}
