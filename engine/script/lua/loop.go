package lua

// loop is the body of a loop.
type loop struct {
	body statement
	at   *site
}

// loop reads a body in the current scope, which its caller ends.
func (c *compiler) loop(at *site) *loop {
	c.loops++
	body := c.statements()
	c.loops--
	c.code.bytes += statementBytes
	return &loop{body, at}
}

// turn runs the body once. If that ends the loop, outcome is how the loop ends.
func (l *loop) turn(s *State) (outcome flow, ended bool) {
	s.step(l.at)
	outcome = l.body(s)
	return outcome.outsideLoop(), outcome != onward
}

// outsideLoop is how a loop ends whose body ended so.
func (f flow) outsideLoop() flow {
	if f == breaking {
		return onward
	}
	return f
}

func (c *compiler) whileLoop(line int) statement {
	defer c.scope()()
	condition := c.condition()
	c.expect("do")
	l := c.loop(c.siteOn(line))
	c.expectClosing("end", "while", line)
	return func(s *State) flow {
		for condition(s).Truthy() {
			if outcome, ended := l.turn(s); ended {
				return outcome
			}
		}
		return onward
	}
}

func (c *compiler) repeatLoop(line int) statement {
	defer c.scope()()
	l := c.loop(c.siteOn(line))
	c.expectClosing("until", "repeat", line)
	condition := c.condition()
	return func(s *State) flow {
		for {
			if outcome, ended := l.turn(s); ended || condition(s).Truthy() {
				return outcome
			}
		}
	}
}

// hiddenLocals is how many variables of a for loop no script can name.
const hiddenLocals = 3

func (c *compiler) forLoop(line int) statement {
	defer c.scope()()
	first := c.expectName()
	var read func(names []string) statement
	switch c.token.kind {
	case "=":
		read = c.countingLoop
	case ",", "in":
		read = c.iteratingLoop
	default:
		c.refuse("'=' or 'in' expected")
	}
	c.code.bytes += listBytes
	compiled := read(c.withLocal(make([]string, hiddenLocals), first))
	c.expectClosing("end", "for", line)
	return compiled
}

func (c *compiler) countingLoop(names []string) statement {
	c.expect("=")
	initial := c.stacked(c.expression())
	c.expect(",")
	limit := c.stacked(c.expression())
	step := constantTerm(Int(1))
	if c.accept(",") {
		step = c.expression()
	}
	bounds := list{singles: []expression{initial, limit, c.stacked(step)}}
	c.expect("do")
	c.locals += hiddenLocals // They are Go's variables, and need no slots.
	counter := c.declare(names[hiddenLocals])[0]
	l := c.loop(c.site())
	return func(s *State) flow {
		given := s.Release(bounds.push(s))
		i := l.bound(s, given[0], "initial value")
		end := l.bound(s, given[1], "limit")
		by := l.bound(s, given[2], "step")
		// Lua steps back before its first turn, which shows in the rounding.
		for i = i - by + by; by > 0 && i <= end || by <= 0 && i >= end; i += by {
			counter.declare(s, Number(i))
			// This is turn, which is too large for Go to inline in the commonest loop.
			s.step(l.at)
			if outcome := l.body(s); outcome != onward {
				return outcome.outsideLoop()
			}
		}
		return onward
	}
}

func (l *loop) bound(s *State, v Value, role string) float64 {
	f, ok := v.ToNumber()
	if !ok {
		s.failAt(l.at, "'for' %s must be a number", role)
	}
	return f
}

func (c *compiler) iteratingLoop(names []string) statement {
	for c.accept(",") {
		names = c.withLocal(names, c.expectName())
	}
	c.expect("in")
	line := c.line
	values := c.ended(c.leading())
	c.expect("do")
	declared := c.declare(names...)
	// The hidden variables keep the iterator alive.
	hidden := declared[:hiddenLocals]
	locals := declared[hiddenLocals:]
	l := c.loop(c.siteOn(line, origin{generator, "(for generator)"}))
	return func(s *State) flow {
		from := values.push(s)
		s.declareAll(hidden, from)
		it := iterator{slot: s.base + hidden[0].slot}
		it.begin(s)
		for it.advance(s, l.at) {
			s.declareAll(locals, from)
			if outcome, ended := l.turn(s); ended {
				return outcome
			}
		}
		s.stack = s.stack[:from]
		return onward
	}
}

// iterator is the state of a generic for loop.
type iterator struct {
	// slot is where the function, its subject and the control value are on the stack.
	slot int
	// table is set if the loop is a plain pairs, which sets pairs too, or ipairs.
	table *Table
	pairs bool
	// place is how far the table has been gone through.
	place int
}

func (it *iterator) begin(s *State) {
	function := s.stack[it.slot]
	subject := s.stack[it.slot+1]
	control := s.stack[it.slot+2]
	it.pairs = function == Next && control.IsNil()
	if it.pairs || function == NextItem && control == Int(0) {
		it.table = subject.Table()
	}
}

// advance pushes the values of the next turn.
func (it *iterator) advance(s *State, at *site) (more bool) {
	from := len(s.stack)
	switch {
	case it.table == nil:
		s.stack = append(s.stack, s.stack[it.slot:it.slot+3]...)
		s.callForAll(from, at)
		control := Call{s, s.stack[from:]}.Arg(1)
		s.stack[it.slot+2] = control
		return !control.IsNil()
	case it.pairs:
		key, v, place := s.next(it.table, s.stack[it.slot+2], it.place, at)
		it.place = place
		s.stack[it.slot+2] = key
		s.stack = append(s.stack, key, v)
	default:
		it.place++
		s.stack = append(s.stack, Int(it.place), it.table.At(it.place))
	}
	return !s.stack[from+1].IsNil()
}
