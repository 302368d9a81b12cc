package lua

import (
	"math"
	"slices"

	"github.com/cairn/cairn/engine/script/rounded"
)

// maxChain bounds a chain of __index or __newindex tables.
const maxChain = 100

// Metatable is v's metatable, or nil.
func (s *State) Metatable(v Value) *Table {
	if t := v.Table(); t != nil {
		return t.Meta
	}
	if v.is(StringKind) {
		return s.StringMeta
	}
	return nil
}

// Metamethod is a field of v's metatable.
func (s *State) Metamethod(v Value, event string) Value {
	if meta := s.Metatable(v); meta != nil {
		return meta.Field(event)
	}
	return Nil
}

func (s *State) callHandler(handler Value, at *site, args ...Value) Value {
	return s.call(s.pushCall(handler, args...), at, firstResult)
}

// Index is object[key].
func (s *State) Index(object, key Value) Value { return s.index(object, key, nil) }

func (s *State) index(object, key Value, at *site) Value {
	s.read(key)
	for hops := range maxChain {
		t := object.Table()
		if t != nil {
			if v := t.Get(key); !v.IsNil() || t.Meta == nil {
				return v
			}
		}
		handler := s.Metamethod(object, "__index")
		switch {
		case handler.is(FunctionKind):
			return s.callHandler(handler, at, object, key)
		case handler.IsNil() && t != nil:
			return Nil
		case handler.IsNil():
			s.failOperand(at, hops, "index", object)
		}
		object = handler
	}
	s.failAt(at, "loop in gettable")
	return Nil
}

func (s *State) assign(object, key, v Value, at *site) {
	if t := object.Table(); t != nil && t.Meta == nil {
		s.store(t, key, v, at)
		return
	}
	for hops := range maxChain {
		t := object.Table()
		handler := s.Metamethod(object, "__newindex")
		switch {
		case t != nil && (handler.IsNil() || t.ReadOnly || !t.Get(key).IsNil()):
			s.store(t, key, v, at)
			return
		case t != nil:
			s.store(t, key, Nil, at) // Lua makes room for the key before it looks for a handler.
		case handler.IsNil():
			s.failOperand(at, hops, "index", object)
		}
		if handler.is(FunctionKind) {
			s.callHandler(handler, at, object, key, v)
			return
		}
		object = handler
	}
	s.failAt(at, "loop in settable")
}

// Store is rawset.
func (s *State) Store(t *Table, key, v Value) { s.store(t, key, v, nil) }

// StoreAt is rawset for an item of a table that is known to be writable.
func (s *State) StoreAt(t *Table, i int, v Value) {
	if i == int(t.size)+1 && len(t.nodes) == 0 {
		t.extend()
	}
	if !t.setDense(uint(i-1), v) {
		s.fuel -= t.Set(Int(i), v)
	}
}

func (s *State) store(t *Table, key, v Value, at *site) {
	s.checkWritable(t, at)
	if !key.isNumber() || math.IsNaN(key.Float()) {
		s.checkKey(key, at)
		s.read(key)
	}
	s.fuel -= t.Set(key, v)
}

// CheckKey raises the error for a value that cannot be a key.
func (s *State) CheckKey(key Value) { s.checkKey(key, nil) }

func (s *State) checkKey(key Value, at *site) {
	if key.IsNil() {
		s.failAt(at, "table index is nil")
	} else if key.isNumber() && math.IsNaN(key.Float()) {
		s.failAt(at, "table index is NaN")
	}
}

func (s *State) checkWritable(t *Table, at *site) {
	if t.ReadOnly {
		s.failAt(at, "Attempt to modify a readonly table")
	}
}

// either is the metamethod of the first operand that has it.
func (s *State) either(a, b Value, event string) Value {
	if handler := s.Metamethod(a, event); !handler.IsNil() {
		return handler
	}
	return s.Metamethod(b, event)
}

// both is the metamethod that the operands share.
func (s *State) both(a, b Value, event string) Value {
	if handler := s.Metamethod(a, event); handler.RawEqual(s.Metamethod(b, event)) {
		return handler
	}
	return Nil
}

// events names the metamethods of arithmetic.
var events = [...]string{
	addition: "__add", subtraction: "__sub", multiplication: "__mul", division: "__div", remainder: "__mod", power: "__pow", negation: "__unm",
}

// apply does arithmetic.
func (op operation) apply(a, b float64) float64 {
	switch op {
	case power:
		return rounded.Pow(a, b)
	case negation:
		return -a
	default:
		return op.basic(a, b)
	}
}

// modulo has a conversion to stop a fused multiply-add, which would round otherwise.
func modulo(a, b float64) float64 { return a - float64(math.Floor(a/b)*b) }

// arithmetic applies an operator to operands that may not be numbers.
func (s *State) arithmetic(op operation, a, b Value, at *site) Value {
	x, firstOK := a.ToNumber()
	y, secondOK := b.ToNumber()
	if firstOK && secondOK {
		return Number(op.apply(x, y))
	}
	handler := s.either(a, b, events[op])
	if handler.IsNil() && !firstOK {
		s.failOperand(at, 0, "perform arithmetic on", a)
	} else if handler.IsNil() {
		s.failOperand(at, 1, "perform arithmetic on", b)
	}
	return s.callHandler(handler, at, a, b)
}

func (s *State) equal(a, b Value, at *site) bool {
	if a.RawEqual(b) {
		return true
	}
	if !a.is(TableKind) || !b.is(TableKind) {
		return false
	}
	handler := s.both(a, b, "__eq")
	return !handler.IsNil() && s.callHandler(handler, at, a, b).Truthy()
}

// Less is a < b.
func (s *State) Less(a, b Value) bool { return s.ordered(a, b, false, nil) }

// ordered is a < b, or a <= b.
func (s *State) ordered(a, b Value, orEqual bool, at *site) bool {
	switch kind := a.Kind(); {
	case kind != b.Kind():
		s.failAt(at, "attempt to compare %s with %s", kind, b.Kind())
	case kind == NumberKind:
		return a.Float() < b.Float() || orEqual && a.Float() == b.Float()
	case kind == StringKind:
		s.read(a)
		return a.Text() < b.Text() || orEqual && a.Text() == b.Text()
	}
	if handler := s.both(a, b, "__le"); orEqual && !handler.IsNil() {
		return s.callHandler(handler, at, a, b).Truthy()
	}
	handler := s.both(a, b, "__lt")
	if handler.IsNil() {
		s.failAt(at, "attempt to compare two %s values", a.Kind())
	}
	if orEqual {
		return !s.callHandler(handler, at, b, a).Truthy()
	}
	return s.callHandler(handler, at, a, b).Truthy()
}

func (s *State) length(v Value, at *site) Value {
	if t := v.Table(); t != nil {
		return Int(t.Len())
	}
	if !v.is(StringKind) {
		s.failOperand(at, 0, "get length of", v)
	}
	return Int(len(v.Text()))
}

func joinable(v Value) bool { return v.isNumber() || v.is(StringKind) }

// concatenate replaces stack[from:] with nothing, working from the right as Lua does.
func (s *State) concatenate(from int, at *site) Value {
	for last := len(s.stack) - 1; last > from; last = len(s.stack) - 1 {
		first := last + 1
		for first > from && joinable(s.stack[first-1]) {
			first--
		}
		var joined Value
		if first < last {
			joined = s.join(s.stack[first:], "", at)
		} else {
			first = last - 1
			joined = s.concatByHandler(s.stack[first], s.stack[last], first-from, at)
		}
		s.stack[first] = joined
		s.stack = s.stack[:first+1]
	}
	result := s.stack[from]
	s.stack = s.stack[:from]
	return result
}

func (s *State) concatByHandler(a, b Value, operand int, at *site) Value {
	handler := s.either(a, b, "__concat")
	if handler.IsNil() && !joinable(a) {
		s.failOperand(at, operand, "concatenate", a)
	} else if handler.IsNil() {
		s.failOperand(at, operand+1, "concatenate", b)
	}
	return s.callHandler(handler, at, a, b)
}

// Join concatenates strings and numbers.
func (s *State) Join(parts []Value, separator string) Value { return s.join(parts, separator, nil) }

func (s *State) join(parts []Value, separator string, at *site) Value {
	const typicalNumber = 14
	size := len(separator) * len(parts)
	for _, part := range parts {
		size += len(part.Text())
		if part.isNumber() {
			size += typicalNumber
		}
	}
	s.afford(at, size)
	joined := slices.Grow(s.Buffer(), size)
	for i, part := range parts {
		if i > 0 && separator != "" {
			joined = append(joined, separator...)
		}
		if part.isNumber() {
			joined = AppendNumber(joined, part.Float())
		} else {
			joined = append(joined, part.Text()...)
		}
	}
	return s.Finish(joined)
}
