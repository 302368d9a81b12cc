package lua

import (
	"math/bits"
	"slices"
)

// itemsPerBatch is how many positional fields Lua collects before it stores
// them. They replace keyed fields that were set meanwhile, but not later ones.
const itemsPerBatch = 50

// constructor is a table's literal.
type constructor struct {
	fields []tableField
	// last is a final call or "...", if there is one.
	last list
	// items and keyed count the fields of each sort, and then become the sizes of the table's parts.
	items, keyed int
}

// tableField is positional unless it has a constant name or a key.
type tableField struct {
	value operand
	name  *field
	key   *target
}

func (c *compiler) constructor() term {
	line := c.line
	registers := c.registers
	c.reserve(1)
	c.advance()
	k := new(constructor)
	// A positional field waits for what follows it, since only the last can give several values.
	var waiting *term
	for more := true; more && c.token.kind != "}"; more = c.accept(",") || c.accept(";") {
		if waiting != nil {
			k.addItem(c.stacked(*waiting))
			waiting = nil
			c.registers = registers + 1 + k.items%itemsPerBatch
		}
		if c.token.kind == "[" || c.token.kind == nameToken && c.following() == "=" {
			k.fields = append(k.fields, c.keyedField())
			k.keyed++
		} else {
			waiting = new(c.expression())
		}
	}
	c.expectClosing("}", "{", line)
	if waiting != nil && (waiting.form == callForm || waiting.form == varargsForm) {
		k.last = c.ended(nil, *waiting)
	} else if waiting != nil {
		k.addItem(c.stacked(*waiting))
	}
	c.registers = registers
	k.items = roundedSize(k.items)
	k.keyed = roundedSize(k.keyed)
	if k.keyed == 0 && k.items <= itemsPerBatch {
		return computed(c.array(k))
	}
	if shape, ok := k.layout(); ok {
		return computed(c.record(k, shape))
	}
	k.fields = slices.Clone(k.fields)
	c.code.bytes += constructorBytes + cap(k.fields)*tableFieldBytes
	return computed(k.build)
}

// array is build for a literal without keys.
//
//go:noinline
func (c *compiler) array(k *constructor) expression {
	var values list
	for _, f := range k.fields {
		values = append(values, f.value)
	}
	values = append(c.kept(values), k.last...)
	size := int32(k.items)
	c.code.bytes += listBytes
	return func(s *State) Value {
		items := s.Release(values.push(s))
		t := s.NewTable(len(items), 0)
		t.size = size
		s.fuel -= 1 + t.setItems(0, items)
		return t.Value()
	}
}

// layout is where the fields end up, if all have constant names and none is nil.
func (k *constructor) layout() (shape *layout, ok bool) {
	if k.items > 0 || k.last != nil || len(k.fields) > maxLaidOut {
		return nil, false
	}
	sample := NewTable(k.keyed)
	given := names{count: len(k.fields)}
	for i, f := range k.fields {
		if f.name == nil {
			return nil, false
		}
		sample.Set(f.name.key, Bool(true))
		given.hashes[i] = f.name.hash
	}
	shape = new(layout)
	shape.learn(given, sample)
	return shape, shape.count > 0
}

// record is build for a literal that has a layout.
//
//go:noinline
func (c *compiler) record(k *constructor, shape *layout) expression {
	var values list
	for _, f := range k.fields {
		values = append(values, operand{constant: f.name.key}, f.value)
		c.code.bytes -= fieldBytes
	}
	values = c.kept(values)
	c.code.bytes += listBytes + layoutBytes
	return func(s *State) Value {
		fields := s.Release(values.push(s))
		s.fuel -= 1 + shape.count
		if !slices.Contains(fields, Nil) {
			return shape.apply(s, fields).Value()
		}
		t := s.NewTable(0, shape.count)
		for i := range shape.count {
			t.put(fields[2*i], shape.hashes[i], fields[2*i+1])
		}
		return t.Value()
	}
}

func (k *constructor) addItem(value operand) {
	k.fields = append(k.fields, tableField{value: value})
	k.items++
}

func (c *compiler) keyedField() tableField {
	registers := c.registers
	var written term
	if c.token.kind == nameToken {
		written = constantTerm(String(c.expectName()))
	} else {
		written = c.bracketedKey()
	}
	c.expect("=")
	key := c.held(written)
	f := tableField{value: c.held(c.expression())}
	c.registers = registers
	if key.constant.is(StringKind) {
		f.name = c.field(key.constant.Text(), nil)
	} else {
		c.code.bytes += targetBytes
		f.key = &target{key: key, at: c.site()}
	}
	return f
}

// roundedSize rounds up to four significant bits, which is all that Lua's code has for a table's sizes.
func roundedSize(n int) int {
	unit := 1 << max(bits.Len(uint(n))-4, 0)
	return (n + unit - 1) / unit * unit
}

func (k *constructor) build(s *State) Value {
	t := s.NewTable(0, k.keyed)
	t.size = int32(k.items)
	from := s.Hold(t.Value()) + 1
	stored := 0
	for i := range k.fields {
		f := &k.fields[i]
		if f.key != nil {
			f.key.key.start(s)
		}
		f.value.start(s)
		switch v := f.value.take(s); {
		case f.name != nil:
			t.put(f.name.key, f.name.hash, v)
		case f.key != nil:
			s.store(t, f.key.key.take(s), v, f.key.at)
		default:
			s.push(v)
			if len(s.stack)-from == itemsPerBatch {
				stored = t.setItems(stored, s.Release(from))
			}
		}
	}
	k.last.push(s)
	stored = t.setItems(stored, s.Release(from))
	s.fuel -= 1 + stored + k.keyed
	s.stack = s.stack[:from-1]
	return t.Value()
}

// setItems stores positional fields after the first so many, and returns how many that makes.
func (t *Table) setItems(first int, items []Value) (total int) {
	total = first + len(items)
	if total > int(t.size) {
		t.resize(total, len(t.nodes))
	}
	for i, item := range items {
		t.setItem(first+i, item)
	}
	return total
}
