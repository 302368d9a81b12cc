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
	return &loop{c.statements(body), c.site(node)}
}

// turn runs the body once. If that ends the loop, outcome is how the loop ends.
func (l *loop) turn(s *State) (outcome flow, ended bool) {
	s.step(l.at)
	if outcome = l.body(s); outcome == breaking {
		return onward, true
	}
	return outcome, outcome != onward
}

func (c *compiler) whileLoop(node *ast.WhileStmt) statement {
	defer c.scope()()
	condition, l := c.expression(node.Condition), c.loop(node, node.Stmts)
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
	l, condition := c.loop(node, node.Stmts), c.expression(node.Condition)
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
	start, limit, step := c.expression(node.Init), c.expression(node.Limit), constant(Int(1))
	if node.Step != nil {
		step = c.expression(node.Step)
	}
	counter, l := c.declare(node.Line(), node.Name)[0], c.loop(node, node.Stmts)
	return func(s *State) flow {
		first, second, third := start(s), limit(s), step(s)
		i, end, by := l.bound(s, first, "initial value"), l.bound(s, second, "limit"), l.bound(s, third, "step")
		// Lua steps back before its first turn, which shows in the rounding.
		for i = i - by + by; by > 0 && i <= end || by <= 0 && i >= end; i += by {
			counter.declare(s, Number(i))
			if outcome, ended := l.turn(s); ended {
				return outcome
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
	values, locals, l := c.list(node.Exprs), c.declare(node.Line(), node.Names...), c.loop(node, node.Stmts)
	return func(s *State) flow {
		from := values.push(s)
		s.resize(from + 3)
		it := iterator{function: s.stack[from], subject: s.stack[from+1], control: s.stack[from+2]}
		it.begin()
		for s.stack = s.stack[:from]; it.advance(s, l.at); {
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
	function, subject, control Value
	table                      *Table // set if the loop is a plain pairs or ipairs
	place                      cursor
}

func (it *iterator) begin() {
	if it.function == Next && it.control.IsNil() || it.function == NextItem && it.control == Int(0) {
		it.table = it.subject.Table()
	}
}

// advance pushes the values of the next turn.
func (it *iterator) advance(s *State, at *site) (more bool) {
	from := len(s.stack)
	switch {
	case it.table == nil:
		s.stack = append(s.stack, it.subject, it.control)
		s.callForAll(it.function, from, at)
		it.control = Call{s, s.stack[from:]}.Arg(1)
		return !it.control.IsNil()
	case it.function == Next:
		key, v := it.place.next(it.table)
		s.stack = append(s.stack, key, v)
	default:
		it.place.item++
		s.stack = append(s.stack, Int(it.place.item), it.table.At(it.place.item))
	}
	return !s.stack[from+1].IsNil()
}
