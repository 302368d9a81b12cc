package lua

import (
	"fmt"
	"slices"

	"github.com/yuin/gopher-lua/ast"
)

// expression computes one value, and leaves the stack as long as it was.
type expression func(*State) Value

func constant(v Value) expression { return func(*State) Value { return v } }

func (c *compiler) expression(node ast.Expr) expression {
	defer c.descend(node)()
	c.code.bytes += operandBytes
	switch node := node.(type) {
	case *ast.NilExpr:
		return c.constant(Nil)
	case *ast.TrueExpr:
		return c.constant(Bool(true))
	case *ast.FalseExpr:
		return c.constant(Bool(false))
	case *ast.StringExpr:
		return c.constant(String(node.Value))
	case *ast.NumberExpr:
		return c.constant(Number(c.numeral(node)))
	case *ast.IdentExpr:
		return c.variable(node)
	default:
		return c.operation(node)
	}
}

func (c *compiler) operation(node ast.Expr) expression {
	c.code.bytes += operationBytes
	switch node := node.(type) {
	case *ast.Comma3Expr:
		c.checkVariadic(node)
		return func(s *State) Value { return Call{s, s.extraArgs()}.Arg(1) }
	case *ast.AttrGetExpr:
		return c.indexing(node)
	case *ast.TableExpr:
		return c.constructor(node)
	case *ast.FunctionExpr:
		return c.closure(node, false)
	case *ast.FuncCallExpr:
		call := c.call(node)
		return func(s *State) Value { return s.callForOne(call.prepare(s), call.at) }
	case *ast.LogicalOpExpr:
		return c.logical(node)
	case *ast.RelationalOpExpr:
		return c.comparison(node)
	case *ast.ArithmeticOpExpr:
		return c.arithmetic(node)
	case *ast.StringConcatOpExpr:
		return c.concatenation(node)
	case *ast.UnaryMinusOpExpr:
		operand := c.expression(node.Expr)
		at := c.site(node, node.Expr)
		return func(s *State) Value {
			v := operand(s)
			return s.arithmetic(negation, v, v, at)
		}
	case *ast.UnaryNotOpExpr:
		operand := c.expression(node.Expr)
		return func(s *State) Value { return Bool(!operand(s).Truthy()) }
	case *ast.UnaryLenOpExpr:
		operand := c.expression(node.Expr)
		at := c.site(node, node.Expr)
		return func(s *State) Value { return s.length(operand(s), at) }
	default:
		panic(fmt.Sprintf("the parser gave an unknown %T", node))
	}
}

func (c *compiler) numeral(node *ast.NumberExpr) float64 {
	f, ok := ParseNumber(node.Value)
	if !ok {
		c.fail(node.Line(), "malformed number near '"+node.Value+"'")
	}
	return f
}

func (c *compiler) variable(node *ast.IdentExpr) expression {
	found, ok := c.resolve(node.Value)
	switch l, upvalue := found.local, found.upvalue; {
	case l != nil:
		if l.read == nil {
			l.read = func(s *State) Value { return *l.place(s) }
		}
		return l.read
	case ok:
		c.code.bytes += granule
		return func(s *State) Value { return *s.function.upvalues[upvalue] }
	}
	c.code.bytes += granule
	name := c.field(node.Value, c.site(node))
	return func(s *State) Value { return name.of(s, s.Globals.Value()) }
}

// field reads a key that is a constant string.
type field struct {
	key  Value
	hint int
	at   *site
}

func (f *field) of(s *State, object Value) Value {
	if t := object.Table(); t != nil {
		if v := t.lookup(f.key, &f.hint); !v.IsNil() {
			return v
		}
	}
	return s.index(object, f.key, f.at)
}

func (c *compiler) indexing(node *ast.AttrGetExpr) expression {
	object := c.expression(node.Object)
	at := c.site(node, node.Object)
	if key, isConstant := node.Key.(*ast.StringExpr); isConstant {
		name := c.field(key.Value, at)
		return func(s *State) Value { return name.of(s, object(s)) }
	}
	key := c.expression(node.Key)
	if c.isPlain(node.Key) {
		return func(s *State) Value { return s.index(object(s), key(s), at) }
	}
	return func(s *State) Value {
		indexed := object(s)
		return s.index(indexed, s.beside(indexed, key), at)
	}
}

// isPlain reports whether an expression surely runs no code, so that nothing need wait for it on the stack.
func (c *compiler) isPlain(node ast.Expr) bool {
	switch node := node.(type) {
	case *ast.NilExpr, *ast.TrueExpr, *ast.FalseExpr, *ast.NumberExpr, *ast.StringExpr:
		return true
	case *ast.IdentExpr:
		_, isVariable := c.resolve(node.Value)
		return isVariable
	}
	return false
}

func (c *compiler) logical(node *ast.LogicalOpExpr) expression {
	left := c.expression(node.Lhs)
	right := c.expression(node.Rhs)
	decisive := node.Operator == "or"
	return func(s *State) Value {
		if v := left(s); v.Truthy() == decisive {
			return v
		}
		return right(s)
	}
}

// concatenation joins a whole chain at once, without the strings in between.
func (c *compiler) concatenation(node *ast.StringConcatOpExpr) expression {
	var nodes []ast.Expr
	var rest ast.Expr = node
	for link, more := node, true; more; link, more = rest.(*ast.StringConcatOpExpr) {
		nodes = append(nodes, link.Lhs)
		rest = link.Rhs
	}
	nodes = append(nodes, rest)
	at := c.site(node, nodes...)
	parts := list{singles: c.expressions(nodes)}
	return func(s *State) Value { return s.concatenate(parts.push(s), at) }
}

// constructor collects the positional fields on the stack, so that they become the array in one piece.
func (c *compiler) constructor(node *ast.TableExpr) expression {
	type keyed struct{ key, value expression }
	fields := make([]keyed, 0, len(node.Fields))
	c.code.bytes += operationBytes + operandBytes*len(node.Fields)
	var last list
	named := 0
	for i, f := range node.Fields {
		switch {
		case f.Key != nil:
			fields = append(fields, keyed{c.expression(f.Key), c.expression(f.Value)})
			named = named + 1
		case i < len(node.Fields)-1:
			fields = append(fields, keyed{value: c.expression(f.Value)})
		default:
			last = c.list([]ast.Expr{f.Value})
		}
		node.Fields[i] = nil
	}
	at := c.site(node)
	return func(s *State) Value {
		t := NewTable(named)
		from := s.Hold(t.Value()) + 1
		for _, f := range fields {
			if f.key == nil {
				s.push(f.value(s))
			} else {
				key := f.key(s)
				s.store(t, key, s.beside(key, f.value), at)
			}
		}
		last.push(s)
		s.fuel -= 1 + len(s.stack) - from + named
		t.setItems(s.stack[from:])
		s.stack = s.stack[:from-1]
		return t.Value()
	}
}

// setItems gives a new table its positional fields, which win over keyed ones.
func (t *Table) setItems(items []Value) {
	if len(items) == 0 {
		return
	}
	if len(t.array) == 0 && !slices.ContainsFunc(t.entries, func(e entry) bool { return e.key.isNumber() }) {
		t.array = slices.Clone(items)
		t.trim()
		return
	}
	for i, item := range items {
		t.Set(Int(i+1), item)
	}
}
