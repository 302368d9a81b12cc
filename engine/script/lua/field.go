package lua

// field is a key that is a constant string.
type field struct {
	key  Value
	hash uint32
	// guess is the node in which the key was last found. Tables that are built alike have it in the same one.
	guess int32
	at    *site
}

var indexEvent = String("__index")

var indexEventHash = hashText(indexEvent.Text())

// guessed is the field's value if the guess is right, and otherwise nil.
func (f *field) guessed(t *Table) Value {
	if t != nil && uint(f.guess) < uint(len(t.nodes)) {
		if n := &t.nodes[f.guess]; n.key == f.key {
			return n.value
		}
	}
	return Nil
}

// find is rawget, and mends the guess.
func (f *field) find(t *Table) Value {
	at := t.search(f.key, f.hash)
	if at == nowhere {
		return Nil
	}
	f.guess = int32(at)
	if t.ReadOnly {
		f.key = t.nodes[at].key // A guess compares addresses, and a library has its own copy of each name.
	}
	return t.nodes[at].value
}

// of is object.name. It knows the commonest metatables, which lead straight to a class or to the string library.
func (f *field) of(s *State, object Value) Value {
	if t := object.Table(); t != nil {
		if v := f.find(t); !v.IsNil() || t.Meta == nil {
			return v
		}
	}
	if meta := s.Metatable(object); meta != nil {
		class := meta.valueAt(meta.search(indexEvent, indexEventHash)).Table()
		v := f.guessed(class)
		if v.IsNil() && class != nil {
			v = f.find(class)
		}
		if !v.IsNil() {
			return v
		}
	}
	return s.index(object, f.key, f.at)
}

// set is object.name = v.
func (f *field) set(s *State, object, v Value) {
	switch t := object.Table(); {
	case t == nil || t.ReadOnly:
		s.assign(object, f.key, v, f.at)
	case !f.guessed(t).IsNil() || !f.find(t).IsNil():
		t.nodes[f.guess].value = v
	case t.Meta == nil:
		s.fuel -= t.put(f.key, f.hash, v)
	default:
		s.assign(object, f.key, v, f.at)
	}
}

func (f *field) ofGlobals(s *State) Value {
	if v := f.guessed(s.Globals); !v.IsNil() {
		return v
	}
	return f.of(s, s.Globals.Value())
}

//go:noinline
func (f *field) ofInput(object input) expression {
	return func(s *State) Value {
		given := s.input(object.compute, object.slot)
		if v := f.guessed(given.Table()); !v.IsNil() {
			return v
		}
		return f.of(s, given)
	}
}

// ofLibrary is ofInput for an object that is a global, as in redis.call.
//
//go:noinline
func (f *field) ofLibrary(library *field) expression {
	return func(s *State) Value {
		if v := f.guessed(library.guessed(s.Globals).Table()); !v.IsNil() {
			return v
		}
		return f.of(s, library.ofGlobals(s))
	}
}
