package lua

import (
	"slices"
	"unsafe"
)

// Size is the result of a census.
type Size struct {
	Bytes int64
	// Steps is the work that the census took, in the unit of State.Steps.
	Steps int
	// CanKeep is true if there is a table or a variable in which a script could leave a value.
	CanKeep bool
}

// Measure counts the memory that values keep alive, while no script runs.
func Measure(roots ...Value) Size {
	c := newCensus(func() {}, new(spare))
	c.values(roots)
	return c.finish()
}

// census adds up what can be reached from some roots. Go's collector cannot
// tell that, since it covers the whole server, and takes every goroutine for a root.
//
// The roots of a running script are its stacks, so two rules bind the rest of the package and all native functions:
//
//  1. A value that is needed after a call, a step or a Spend is on the stack meanwhile. Otherwise
//     its memory would be missed and, if it led to a coroutine, that would be ended.
//  2. A string is never a part of a long one, which it would keep alive unseen. See Part.
type census struct {
	poll  func()
	spare *spare
	bytes int64
	// visits counts the work, and polledAt is that count at the last poll.
	visits, polledAt int
	marks            marks
	// depth bounds the recursion. What lies deeper waits in postponed.
	depth     int
	postponed []Value
	twins     *twins
	canKeep   bool
}

const (
	// ValueBytes is the size of a Value, and TableBytes that of an empty table.
	ValueBytes = int(unsafe.Sizeof(Value{}))
	TableBytes = (int(unsafe.Sizeof(Table{})) + granule - 1) &^ (granule - 1)

	// granule is what Go's allocator rounds small sizes to.
	granule = 16
	// A coroutine's goroutine starts with stackBytes, and each unit of load takes about loadBytes more.
	stackBytes = 8 << 10
	loadBytes  = 160

	// worthTwins is the size of a census from which it looks for copies of strings.
	worthTwins = 1 << 20

	maxCensusDepth = 64
	visitsPerStep  = 2
)

func newCensus(poll func(), sp *spare) *census {
	return &census{poll: poll, spare: sp, marks: marks{regions: map[uintptr]*region{}}}
}

func (c *census) add(bytes int) { c.bytes += int64(bytes) }

func (c *census) reached(co *Coroutine) bool { return c.marks.has(unsafe.Pointer(co)) }

func (c *census) finish() Size {
	for len(c.postponed) > 0 {
		last := len(c.postponed) - 1
		v := c.postponed[last]
		c.postponed = c.postponed[:last]
		c.object(v)
	}
	return Size{Bytes: c.bytes, Steps: c.visits / visitsPerStep, CanKeep: c.canKeep}
}

func (c *census) values(values []Value) {
	for i := range values {
		c.value(&values[i])
	}
}

// value may replace a string by an equal one.
func (c *census) value(place *Value) {
	c.visits++
	if c.visits-c.polledAt >= stepsPerPoll*visitsPerStep {
		c.polledAt = c.visits
		c.poll()
	}
	v := *place
	if v.pointer == nil || v.isNumber() || c.marks.has(v.pointer) {
		return
	}
	if v.is(StringKind) {
		c.text(place)
		return
	}
	c.marks.set(v.pointer)
	if c.depth == maxCensusDepth {
		c.postponed = append(c.postponed, v)
		return
	}
	c.depth++
	c.object(v)
	c.depth--
}

func (c *census) object(v Value) {
	switch v.Kind() {
	case TableKind:
		// Read-only tables are the libraries, which belong to no script.
		if t := v.Table(); !t.ReadOnly {
			c.canKeep = true
			t.count(c)
		}
	case FunctionKind:
		c.function(v.Function())
	case CoroutineKind:
		c.coroutine(v.Coroutine())
	default:
		c.add(ValueBytes)
		c.value((*Value)(v.pointer))
	}
}

func (c *census) text(place *Value) {
	length := len(place.Text())
	// A borrowed string must not take the place of another. It may be a stale one of
	// an earlier script, and a library that kept it would see the next script's text.
	if length > blockBytes && c.bytes+int64(length) > worthTwins && !c.spare.holds(place.Text()) {
		c.visits += length / bytesPerStep
		if c.twins == nil {
			c.twins = &twins{replaced: map[Value]Value{}}
		}
		*place = c.twins.of(*place)
	}
	c.key(*place)
}

// key counts a value that must stay as it is.
func (c *census) key(v Value) {
	if !v.is(StringKind) {
		c.value(&v)
	} else if v.Text() != "" && !c.marks.has(v.pointer) {
		c.marks.set(v.pointer)
		// The extra granule stands for rounding, and for the rest of a block.
		c.add(len(v.Text()) + granule)
	}
}

func (c *census) function(f *Function) {
	c.add(int(unsafe.Sizeof(*f)) + len(f.upvalues)*int(unsafe.Sizeof(f)))
	for _, box := range f.upvalues {
		c.value(&Value{pointer: unsafe.Pointer(box)})
	}
	if f.code != nil {
		c.code(f.code)
	}
}

func (c *census) code(compiled *code) {
	if c.marks.has(unsafe.Pointer(compiled)) {
		return
	}
	c.marks.set(unsafe.Pointer(compiled))
	c.add(compiled.bytes)
	c.canKeep = c.canKeep || compiled.setsUpvalues
	for _, inner := range compiled.inner {
		c.code(inner)
	}
}

func (c *census) coroutine(co *Coroutine) {
	c.canKeep = true
	c.add(int(unsafe.Sizeof(*co)))
	c.value(&co.body)
	if co.stop != nil {
		c.add(stackBytes)
		c.thread(&co.suspended)
	}
}

// thread first wipes what is stale, which Go's collector would take for live too.
func (c *census) thread(t *thread) {
	if cap(t.stack) > 4*len(t.stack)+MaxResults {
		t.stack = slices.Clone(t.stack)
	}
	clear(t.stack[len(t.stack):cap(t.stack)])
	for _, call := range t.calls {
		c.add(call.taken)
		if call.at != nil {
			clear(t.stack[call.base:][call.at.inScope:call.at.code.slots])
		}
	}
	c.visits += cap(t.stack) / granule
	c.add(cap(t.stack)*ValueBytes + cap(t.calls)*int(unsafe.Sizeof(activeCall{})) + t.load*loadBytes)
	c.values(t.stack)
}
