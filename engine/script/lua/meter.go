package lua

import (
	"runtime"
	"runtime/metrics"
)

// Supervisor bounds a running script. A script that ends quickly never calls it.
type Supervisor interface {
	// Poll is called every few tens of microseconds, and may Halt the script.
	Poll()
	// Memory returns how much a script may hold, and the size of something
	// whose growth does not count against it, such as the keys that it writes.
	Memory() (limit, exempt int64)
}

// meter counts a script's work, to know when to look at the clock and the heap.
type meter struct {
	Supervisor Supervisor
	fuel       int
	polled     bool
	// The heap, and the supervisor's exempt memory, at the first poll.
	firstHeap, firstExempt int64
}

const (
	stepsPerPoll = 4096
	bytesPerStep = 64
)

func (m *meter) startMeter() { m.fuel, m.polled = stepsPerPoll, false }

// step counts a call or one turn of a loop.
func (s *State) step(at *site) {
	if s.fuel--; s.fuel < 0 {
		s.poll(at, 0)
	}
}

// Spend counts work on size bytes, before they are allocated. It raises an
// error if the script cannot have them.
func (s *State) Spend(size int) {
	if s.fuel -= 1 + size/bytesPerStep; s.fuel < 0 {
		s.poll(nil, int64(size))
	}
}

func (s *State) poll(at *site, wanted int64) {
	s.fuel = stepsPerPoll
	s.calls = append(s.calls, at) // so that an error has the line
	s.Supervisor.Poll()
	s.checkMemory(wanted)
	s.calls = s.calls[:len(s.calls)-1]
}

// checkMemory measures the growth of Go's heap, which sees every way in which
// a script can hold memory, and costs nothing when values are made.
func (s *State) checkMemory(wanted int64) {
	limit, exempt := s.Supervisor.Memory()
	if !s.polled {
		s.polled, s.firstHeap, s.firstExempt = true, heapInUse(), exempt
	}
	// The slack keeps a script that is close to the limit from collecting at every poll.
	if wanted <= limit && s.Held()+wanted-limit/8 <= limit {
		return
	}
	if wanted <= limit {
		runtime.GC()
		if s.Held()+wanted <= limit {
			return
		}
	}
	s.Halt(String("not enough memory: the script needs more than script-max-memory"))
}

func heapInUse() int64 {
	samples := [...]metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples[:])
	return int64(samples[0].Value.Uint64() + samples[1].Value.Uint64())
}

// Held is the memory, in bytes, that the running script is known to have taken.
func (s *State) Held() int64 {
	if !s.polled {
		return 0
	}
	_, exempt := s.Supervisor.Memory()
	return max(0, heapInUse()-s.firstHeap-max(0, exempt-s.firstExempt))
}
