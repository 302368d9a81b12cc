package lua

import (
	"iter"
	"slices"
)

// maxNested bounds coroutines that resume one another.
const maxNested = 200

// Coroutine runs a function on a goroutine of its own, which ends with the script at the latest.
type Coroutine struct {
	// Status is suspended, running, normal or dead.
	Status string

	body     Value
	transfer []Value // the values on their way in or out
	failure  *Error
	nested   int
	resume   func() (struct{}, bool)
	yield    func(struct{}) bool
	stop     func()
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
	resumer, own := s.running, s.thread
	if co.nested = 0; resumer != nil {
		if co.nested = resumer.nested + 1; co.nested >= maxNested {
			return nil, &Error{Value: String("C stack overflow")}
		}
		resumer.Status = "normal"
	}
	if co.resume == nil {
		s.start(co)
	}
	co.Status, co.transfer, s.running = "running", args, co
	if _, yielded := co.resume(); yielded {
		co.Status = "suspended"
	} else {
		co.Status = "dead"
		delete(s.unfinished, co)
	}
	if s.thread, s.running = own, resumer; resumer != nil {
		resumer.Status = "running"
	}
	if s.halted != nil {
		panic(s.halted)
	}
	return co.transfer, co.failure
}

func (s *State) start(co *Coroutine) {
	if s.unfinished == nil {
		s.unfinished = map[*Coroutine]struct{}{}
	}
	s.unfinished[co] = struct{}{}
	co.resume, co.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if s.halted != nil {
				_ = asError(recover()) // Resume raises it again.
			}
		}()
		co.yield, s.thread = yield, thread{}
		co.failure = s.Protect(func() { co.transfer = s.ApplyAll(co.body, co.transfer...) })
	})
}

// Yield suspends the running coroutine, and returns what it is resumed with.
func (s *State) Yield(values []Value) []Value {
	co, own := s.running, s.thread
	if co == nil {
		s.Raise(String("attempt to yield across metamethod/C-call boundary"))
	}
	co.transfer = slices.Clone(values)
	if !co.yield(struct{}{}) {
		s.Halt(Nil)
	}
	s.thread = own
	return co.transfer
}

func (s *State) closeCoroutines() {
	for co := range s.unfinished {
		co.stop()
		co.Status = "dead"
	}
	s.unfinished = nil
}
