package lua

import "github.com/yuin/gopher-lua/ast"

// loop is the body of a loop.
type loop struct {
	body statement
	at   *site
}

// loop compiles a body in the current scope, which its caller ends.
func (c *compiler) loop(node ast.Stmt, body []ast.Stmt) *loop {
	c.loops++
	defer func() { c.loops-- }()
	c.code.bytes += statementBytes
	at := c.site(node) // The body's variables are not in scope between turns.
	return &loop{c.statements(body), at}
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

func (c *compiler) whileLoop(node *ast.WhileStmt) statement {
	defer c.scope()()
	condition := c.expression(node.Condition)
	l := c.loop(node, node.Stmts)
	return func(s *State) flow {
		for condition(s).Truthy() {
			if outcome, ended := l.turn(s); ended {
				return outcome
			}
		}
		return onward
	}
}

func (c *compiler) repeatLoop(node *ast.RepeatStmt) statement {
	defer c.scope()()
	l := c.loop(node, node.Stmts)
	condition := c.expression(node.Condition)
	return func(s *State) flow {
		for {
			if outcome, ended := l.turn(s); ended || condition(s).Truthy() {
				return outcome
			}
		}
	}
}

func (c *compiler) countingLoop(node *ast.NumberForStmt) statement {
	defer c.scope()()
	bounds := list{singles: []expression{c.expression(node.Init), c.expression(node.Limit), c.constant(Int(1))}}
	if node.Step != nil {
		bounds.singles[2] = c.expression(node.Step)
	}
	counter := c.declare(node.Line(), node.Name)[0]
	l := c.loop(node, node.Stmts)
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

func (c *compiler) iteratingLoop(node *ast.GenericForStmt) statement {
	defer c.scope()()
	values := c.list(node.Exprs)
	// As in Lua, variables that no script can name keep the iterator alive.
	hidden := c.declare(node.Line(), "(for generator)", "(for state)", "(for control)")
	locals := c.declare(node.Line(), node.Names...)
	l := c.loop(node, node.Stmts)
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
	place cursor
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
		key, v := it.place.next(it.table)
		s.stack = append(s.stack, key, v)
	default:
		it.place.item++
		s.stack = append(s.stack, Int(it.place.item), it.table.At(it.place.item))
	}
	return !s.stack[from+1].IsNil()
}
