package lua

// loop is a loop that is being compiled. Each has its test after its body, so that a turn takes one jump.
type loop struct {
	outer *loop
	// at is its site, and start the place of its body.
	at     *site
	start  int
	breaks []int
}

// loopBody reads a body in the current scope, which its caller ends.
func (c *compiler) loopBody(at *site) *loop {
	l := &loop{outer: c.loop, at: at, start: len(c.code.body)}
	c.loop = l
	c.statements()
	c.loop = l.outer
	return l
}

// guardedBody is loopBody for a loop that starts with its test.
func (c *compiler) guardedBody(at *site) *loop {
	entry := c.emit(instruction{action: jump})
	l := c.loopBody(at)
	c.land(entry)
	return l
}

// endLoop takes the jumps that start another turn.
func (c *compiler) endLoop(l *loop, jumps ...int) {
	for _, place := range jumps {
		c.code.body[place].to = int32(l.start)
		c.code.body[place].at = l.at
	}
	c.land(l.breaks...)
}

func (c *compiler) whileLoop(line int) {
	defer c.scope()()
	condition := c.condition()
	c.expect("do")
	l := c.guardedBody(c.siteOn(line))
	c.expectClosing("end", "while", line)
	c.endLoop(l, c.jumpsIf(condition, true, nil)...)
}

func (c *compiler) repeatLoop(line int) {
	defer c.scope()()
	l := c.loopBody(c.siteOn(line))
	c.expectClosing("until", "repeat", line)
	c.endLoop(l, c.jumpsIf(c.condition(), false, nil)...)
}

// hiddenLocals is how many variables of a for loop no script can name.
const hiddenLocals = 3

func (c *compiler) forLoop(line int) {
	defer c.scope()()
	first := c.expectName()
	var read func(names []string)
	switch c.token.kind {
	case "=":
		read = c.countingLoop
	case ",", "in":
		read = c.iteratingLoop
	default:
		c.refuse("'=' or 'in' expected")
	}
	read(c.withLocal(make([]string, hiddenLocals), first))
	c.expectClosing("end", "for", line)
}

// countingLoop has the counter, the limit and the step for its hidden variables.
func (c *compiler) countingLoop(names []string) {
	c.expect("=")
	initial := c.stacked(c.expression())
	c.expect(",")
	limit := c.stacked(c.expression())
	step := constantTerm(Int(1))
	if c.accept(",") {
		step = c.expression()
	}
	bounds := c.kept(list{initial, limit, c.stacked(step)})
	c.expect("do")
	slot := c.declare(names...)
	at := c.site()
	c.code.bytes += listBytes
	c.perform(func(s *State) Value {
		given := s.Release(bounds.push(s))
		i := s.bound(given[0], "initial value", at)
		end := s.bound(given[1], "limit", at)
		by := s.bound(given[2], "step", at)
		// Lua steps back before its first turn, which shows in the rounding.
		hidden := s.stack[s.base+int(slot):]
		hidden[0] = Number(i - by)
		hidden[1] = Number(end)
		hidden[2] = Number(by)
		return Nil
	})
	l := c.guardedBody(at)
	c.endLoop(l, c.emit(instruction{action: count, slot: slot}))
}

func (s *State) bound(v Value, role string, at *site) float64 {
	f, ok := v.ToNumber()
	if !ok {
		s.failAt(at, "'for' %s must be a number", role)
	}
	return f
}

// The slots of a generic for loop. Lua does not have iteratorPlace, which is where pairs last found its key.
const (
	iteratorFunction = iota
	iteratorSubject
	iteratorControl
	iteratorPlace
	iteratorNames
)

func (c *compiler) iteratingLoop(names []string) {
	for c.accept(",") {
		names = c.withLocal(names, c.expectName())
	}
	c.expect("in")
	line := c.line
	values := c.ended(c.leading(nil))
	c.expect("do")
	c.locals-- // The limit on locals leaves iteratorPlace out.
	slot := c.declare(append([]string{""}, names...)...)
	c.declareAll(values, slot, iteratorNames)
	l := c.guardedBody(c.siteOn(line, origin{generator, "(for generator)"}))
	c.endLoop(l, c.emit(instruction{action: iterate, slot: slot, names: uint8(len(names) - hiddenLocals)}))
}

// iterate sets the variables of a generic for loop, if it has another turn. It does the work of pairs and ipairs without calls.
func (s *State) iterate(in *instruction) (more bool) {
	slots := s.stack[s.base+int(in.slot):][:iteratorNames+int(in.names)]
	t := slots[iteratorSubject].Table()
	key := slots[iteratorControl]
	var v Value
	switch last := int(key.Float()); {
	case t != nil && slots[iteratorFunction] == NextItem && key == Int(last):
		key = Int(last + 1)
		v = t.At(last + 1)
	case t != nil && slots[iteratorFunction] == Next:
		var place int
		key, v, place = s.next(t, key, int(slots[iteratorPlace].Float()), in.at)
		slots[iteratorPlace] = Int(place)
	default:
		return s.callIterator(in)
	}
	slots[iteratorControl] = key
	slots[iteratorNames] = key
	more = !v.IsNil()
	for i := iteratorNames + 1; i < len(slots); i++ {
		slots[i] = v
		v = Nil
	}
	return more
}

func (s *State) callIterator(in *instruction) (more bool) {
	first := s.base + int(in.slot)
	callee := s.pushCall(s.stack[first+iteratorFunction], s.stack[first+iteratorSubject], s.stack[first+iteratorControl])
	s.pushResult(s.call(callee, in.at, allResults))
	s.declareAll(in.slot+iteratorNames, int(in.names), callee)
	control := s.stack[first+iteratorNames]
	s.stack[first+iteratorControl] = control
	return !control.IsNil()
}
