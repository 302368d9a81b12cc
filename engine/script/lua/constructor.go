package lua

import "math/bits"

// itemsPerBatch is how many positional fields Lua collects before it stores
// them. They replace keyed fields that were set meanwhile, but not later ones.
const itemsPerBatch = 50

// constructor is a table's literal.
type constructor struct {
	fields []tableField
	// last is a final call or "...".
	last list
	// items and keyed count the fields of each sort, and then become the sizes of the table's parts.
	items, keyed int
}

// tableField is positional unless it has a constant name or a key.
type tableField struct {
	value expression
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
	c.code.bytes += constructorBytes + cap(k.fields)*tableFieldBytes
	k.items = roundedSize(k.items)
	k.keyed = roundedSize(k.keyed)
	return computed(k.build)
}

func (k *constructor) addItem(value expression) {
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
	f := tableField{value: c.closureOf(c.held(c.expression()))}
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
	t := NewTable(k.keyed)
	t.size = int32(k.items)
	from := s.Hold(t.Value()) + 1
	stored := 0
	for i := range k.fields {
		switch f := &k.fields[i]; {
		case f.name != nil:
			t.put(f.name.key, f.name.hash, f.value(s))
		case f.key != nil:
			f.key.key.start(s)
			v := f.value(s)
			s.store(t, f.key.key.take(s), v, f.key.at)
		default:
			s.push(f.value(s))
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
