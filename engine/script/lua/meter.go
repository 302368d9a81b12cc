package lua

import "runtime/metrics"

// Supervisor bounds a running script. A script that ends quickly never calls it.
type Supervisor interface {
	// Poll is called every few tens of microseconds, and may Halt the script.
	Poll()
	// Memory returns how many bytes a script may keep.
	Memory() int64
}

// meter counts a script's work, to know when to look at the clock and at memory.
//
// A script is judged only by a census of what it can reach. A census is due once the script may
// have grown enough to matter, and the bound on that growth is all that the process has allocated
// since. That bound costs nothing when values are made. What others allocate only brings a census forward.
type meter struct {
	Supervisor Supervisor
	// fuel is the steps until the next poll, and burnt is those before the last one.
	fuel, burnt int
	polled      bool
	// kept is the result of the last census. keptAt is the steps before it, and seen the process's memory after it.
	kept   Size
	keptAt int
	seen   allocations
}

const (
	stepsPerPoll = 4096
	bytesPerStep = 64
	// leastGrowth is what may be allocated between two censuses of a script that keeps little.
	leastGrowth = 4 << 20
)

// allocations are the bytes that the process has ever allocated on its heap, and the size of its stacks.
type allocations struct{ heap, stacks int64 }

func readAllocations() allocations {
	samples := [...]metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples[:])
	return allocations{heap: int64(samples[0].Value.Uint64()), stacks: int64(samples[1].Value.Uint64())}
}

func (a allocations) since(earlier allocations) int64 {
	return a.heap - earlier.heap + max(0, a.stacks-earlier.stacks)
}

// Steps is the work of the running script, or of the last one. A step takes some tens of nanoseconds.
func (s *State) Steps() int { return s.burnt + stepsPerPoll - s.fuel }

// step counts a call or one turn of a loop.
func (s *State) step(at *site) {
	s.fuel--
	if s.fuel < 0 {
		s.poll(at, 0)
	}
}

// read counts the work of hashing or comparing a value, which is little but for a long string.
func (s *State) read(v Value) { s.fuel -= len(v.Text()) / bytesPerStep }

// Count is Spend for a loop that will soon spend anyway. It does not poll.
func (s *State) Count(size int) { s.fuel -= size / bytesPerStep }

// Spend counts work on size bytes.
func (s *State) Spend(size int) {
	s.fuel -= 1 + size/bytesPerStep
	if s.fuel < 0 {
		s.poll(nil, 0)
	}
}

// Take is for a native function that is about to allocate size bytes outside the stack.
// They count as kept until it returns. Take halts the script if it cannot have them.
func (s *State) Take(size int) {
	s.Afford(size)
	s.calls[len(s.calls)-1].taken += size
}

// Afford is Take for a value that goes on the stack as soon as it is made.
func (s *State) Afford(size int) { s.afford(nil, size) }

func (s *State) afford(at *site, size int) {
	s.fuel -= 1 + size/bytesPerStep
	if s.fuel < 0 {
		s.poll(at, int64(size))
	}
}

func (s *State) poll(at *site, wanted int64) {
	s.burnt = s.Steps()
	s.fuel = stepsPerPoll
	// This entry gives an error its line, and a census the variables that are in scope.
	s.calls = append(s.calls, activeCall{at: at, base: s.base})
	s.Supervisor.Poll()
	s.checkMemory(wanted)
	s.calls = s.calls[:len(s.calls)-1]
}

func (s *State) checkMemory(wanted int64) {
	now := readAllocations()
	if !s.polled {
		s.polled = true
		s.seen = now
	}
	limit := s.Supervisor.Memory()
	// Censuses well below the limit free what only they can: abandoned coroutines and copies of
	// strings. The eighth keeps a script that is close to the limit from being counted at every poll.
	allowance := min(max(leastGrowth, 2*s.kept.Bytes), max(limit-s.kept.Bytes, limit/8))
	if now.since(s.seen)+wanted <= allowance {
		return
	}
	s.Collect()
	// The room that borrowed tables came with is not the script's doing.
	if s.kept.Bytes+wanted > limit+int64(s.spare.lentPartBytes) {
		s.Halt(String("not enough memory: the script needs more than script-max-memory"))
	}
}

// Collect counts what the running script keeps, and lets go of what it cannot reach.
func (s *State) Collect() {
	s.spare.stopLending()
	c := newCensus(s.Supervisor.Poll, &s.spare)
	c.thread(&s.thread)
	for co := s.running; co != nil; co = co.resumer {
		c.key(co.Value())
		c.thread(&co.resumerThread)
	}
	s.kept = c.finish()
	s.closeCoroutines(c.reached)
	s.keptAt = s.Steps()
	s.seen = readAllocations()
	s.polled = true
}

// Kept is about how many bytes the running script keeps. It is counted anew
// once the script has done as much work as that takes, so a loop may ask at every turn.
func (s *State) Kept() int64 {
	if s.Steps()-s.keptAt >= s.kept.Steps {
		s.Collect()
	}
	return s.kept.Bytes
}
