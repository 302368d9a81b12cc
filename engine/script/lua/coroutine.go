package lua

import (
	"iter"
	"slices"
)

// maxNested bounds coroutines that resume one another.
const maxNested = 200

// Coroutine runs a function on a goroutine of its own, which ends when
// a census finds it abandoned, and with the script at the latest.
type Coroutine struct {
	// Status is suspended, running, normal or dead.
	Status string

	body     Value
	transfer []Value // the values on their way in or out
	failure  *Error
	nested   int
	// suspended is its thread while it is suspended.
	suspended thread
	// While it is active, resumer is the coroutine that waits for it, or nil, and resumerThread is that one's thread.
	resumer       *Coroutine
	resumerThread thread

	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	stop   func()
}

// NewCoroutine makes a coroutine that has not started.
func NewCoroutine(body Value) *Coroutine { return &Coroutine{Status: "suspended", body: body} }

// Running is the coroutine that is running, or nil.
func (s *State) Running() *Coroutine { return s.running }

// Resume runs a coroutine until it yields, returns or fails.
func (s *State) Resume(co *Coroutine, args []Value) ([]Value, *Error) {
	if co.Status != "suspended" {
		return nil, &Error{Value: String("cannot resume " + co.Status + " coroutine")}
	}
	resumer := s.running
	co.nested = 0
	if resumer != nil {
		co.nested = resumer.nested + 1
		if co.nested >= maxNested {
			return nil, &Error{Value: String("C stack overflow")}
		}
		resumer.Status = "normal"
	}
	if co.resume == nil {
		s.start(co)
	}
	co.Status = "running"
	co.transfer = args
	co.resumer = resumer
	co.resumerThread = s.thread
	s.running = co
	_, yielded := co.resume()
	s.running = resumer
	s.thread = co.resumerThread
	co.resumer = nil
	co.resumerThread = thread{}
	results := co.takeTransfer()
	failure := co.failure
	if yielded {
		co.Status = "suspended"
	} else {
		s.bury(co)
	}
	if resumer != nil {
		resumer.Status = "running"
	}
	if s.halted != nil {
		panic(s.halted)
	}
	return results, failure
}

func (co *Coroutine) takeTransfer() []Value {
	values := co.transfer
	co.transfer = nil
	return values
}

// bury leaves a coroutine that has ended with nothing to keep alive.
func (s *State) bury(co *Coroutine) {
	*co = Coroutine{Status: "dead"}
	delete(s.unfinished, co)
}

func (s *State) start(co *Coroutine) {
	if s.unfinished == nil {
		s.unfinished = map[*Coroutine]struct{}{}
	}
	s.unfinished[co] = struct{}{}
	s.fuel -= stackBytes / bytesPerStep
	co.resume, co.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if s.halted != nil {
				_ = asError(recover()) // Resume raises it again.
			}
		}()
		co.yield = yield
		s.thread = thread{}
		co.failure = s.Protect(func() { co.transfer = s.ApplyAll(co.body, co.takeTransfer()...) })
	})
}

// Yield takes the values, suspends the running coroutine, and returns what it is resumed with.
func (s *State) Yield(values []Value) []Value {
	co := s.running
	if co == nil {
		s.Raise(String("attempt to yield across metamethod/C-call boundary"))
	}
	co.transfer = slices.Clone(values)
	clear(values) // They are on the coroutine's stack, which must not keep them.
	co.suspended = s.thread
	if !co.yield(struct{}{}) {
		s.Halt(Nil)
	}
	s.thread, co.suspended = co.suspended, thread{}
	return co.takeTransfer()
}

// closeCoroutines ends the goroutines of all that are not spared. Each unwinds by a Halt, which ends with it.
func (s *State) closeCoroutines(spared func(*Coroutine) bool) {
	if s.unfinished == nil {
		return
	}
	halted := s.halted
	for co := range s.unfinished {
		if !spared(co) {
			co.stop()
			s.bury(co)
		}
	}
	s.halted = halted
	if len(s.unfinished) == 0 {
		s.unfinished = nil
	}
}
