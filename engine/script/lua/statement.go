package lua

import (
	"slices"

	"github.com/yuin/gopher-lua/ast"
)

// statement starts with nothing on the stack above the frame. It leaves there
// only the results of a return, or the function and the arguments of a tail call.
type statement func(*State) flow

// flow is how a statement ended.
type flow uint8

const (
	onward flow = iota
	breaking
	returning
	tailCalling
)

func (c *compiler) block(nodes []ast.Stmt) statement {
	defer c.scope()()
	return c.statements(nodes)
}

func (c *compiler) statements(nodes []ast.Stmt) statement {
	return sequence(c.appendStatements(nil, nodes))
}

func (c *compiler) appendStatements(all []statement, nodes []ast.Stmt) []statement {
	all = slices.Grow(all, len(nodes))
	for i, node := range nodes {
		all = append(all, c.statement(node))
		nodes[i] = nil // The tree shrinks as the code grows.
	}
	return all
}

func sequence(all []statement) statement {
	switch len(all) {
	case 0:
		return func(*State) flow { return onward }
	case 1:
		return all[0]
	}
	return func(s *State) flow {
		for _, each := range all {
			if outcome := each(s); outcome != onward {
				return outcome
			}
		}
		return onward
	}
}

func (c *compiler) statement(node ast.Stmt) statement {
	defer c.descend(node)()
	c.code.bytes += statementBytes
	switch node := node.(type) {
	case *ast.LocalAssignStmt:
		return c.declaration(node)
	case *ast.AssignStmt:
		return c.assignment(node)
	case *ast.FuncDefStmt:
		return c.definition(node)
	case *ast.FuncCallStmt:
		call := c.expression(node.Expr)
		return func(s *State) flow {
			call(s)
			return onward
		}
	case *ast.DoBlockStmt:
		return c.block(node.Stmts)
	case *ast.IfStmt:
		return c.branch(node)
	case *ast.WhileStmt:
		return c.whileLoop(node)
	case *ast.RepeatStmt:
		return c.repeatLoop(node)
	case *ast.NumberForStmt:
		return c.countingLoop(node)
	case *ast.GenericForStmt:
		return c.iteratingLoop(node)
	case *ast.ReturnStmt:
		return c.exit(node)
	case *ast.BreakStmt:
		if c.loops == 0 {
			c.fail(node.Line(), "no loop to break")
		}
		return func(*State) flow { return breaking }
	default:
		c.fail(node.Line(), "Lua 5.1 has no goto and no labels")
		return nil
	}
}

func (c *compiler) branch(node *ast.IfStmt) statement {
	condition := c.expression(node.Condition)
	then := c.block(node.Then)
	otherwise := c.block(node.Else)
	return func(s *State) flow {
		if condition(s).Truthy() {
			return then(s)
		}
		return otherwise(s)
	}
}

func (c *compiler) exit(node *ast.ReturnStmt) statement {
	results := c.list(node.Exprs)
	if call := results.call; call != nil && len(results.singles) == 0 {
		return func(s *State) flow {
			callee := call.prepare(s)
			if f := s.stack[callee].Function(); f != nil && f.native == nil {
				return tailCalling
			}
			s.callForAll(callee, call.at)
			return returning
		}
	}
	return func(s *State) flow {
		results.push(s)
		return returning
	}
}

func (c *compiler) declaration(node *ast.LocalAssignStmt) statement {
	// The parser sets a last line only for `local function`, whose body sees its own name.
	if node.LastLine() != 0 {
		l := c.declare(node.Line(), node.Names...)[0]
		function := c.expression(node.Exprs[0])
		return func(s *State) flow {
			l.declare(s, Nil)
			f := function(s)
			*l.place(s) = f
			return onward
		}
	}
	if len(node.Names) == 1 && len(node.Exprs) == 1 {
		value := c.expression(node.Exprs[0])
		l := c.declare(node.Line(), node.Names...)[0]
		return func(s *State) flow {
			l.declare(s, value(s))
			return onward
		}
	}
	values := c.list(node.Exprs)
	locals := c.declare(node.Line(), node.Names...)
	return func(s *State) flow {
		s.declareAll(locals, values.push(s))
		return onward
	}
}

// declareAll moves stack[from:] into new variables.
func (s *State) declareAll(locals []*local, from int) {
	s.resize(from + len(locals))
	for i, l := range locals {
		l.declare(s, s.stack[from+i])
	}
	s.stack = s.stack[:from]
}

// target is the left side of an assignment: a variable, or else a key of an object.
type target struct {
	variable    capture
	object, key expression
	at          *site
}

func (c *compiler) target(node ast.Expr) *target {
	if index, ok := node.(*ast.AttrGetExpr); ok {
		return &target{object: c.expression(index.Object), key: c.expression(index.Key), at: c.site(node, index.Object)}
	}
	name := c.origin(node).name
	if found, ok := c.resolve(name); ok {
		return &target{variable: found}
	}
	return &target{object: func(s *State) Value { return s.Globals.Value() }, key: c.constant(String(name)), at: c.site(node)}
}

// locate pushes the object and the key.
func (t *target) locate(s *State) {
	if t.object == nil {
		s.stack = append(s.stack, Nil, Nil)
		return
	}
	s.push(t.object(s))
	s.push(t.key(s))
}

func (t *target) set(s *State, object, key, v Value) {
	switch {
	case t.variable.local != nil:
		*t.variable.local.place(s) = v
	case t.object == nil:
		*s.function.upvalues[t.variable.upvalue] = v
	default:
		s.assign(object, key, v, t.at)
	}
}

func (c *compiler) assigned(t *target, value expression) statement {
	if l := t.variable.local; l != nil {
		return func(s *State) flow {
			v := value(s)
			*l.place(s) = v
			return onward
		}
	}
	c.code.bytes += targetBytes
	if t.object == nil {
		return func(s *State) flow {
			t.set(s, Nil, Nil, value(s))
			return onward
		}
	}
	return func(s *State) flow {
		place := s.Hold(t.object(s))
		s.push(t.key(s))
		v := value(s)
		object := s.stack[place]
		key := s.stack[place+1]
		s.stack = s.stack[:place]
		s.assign(object, key, v, t.at)
		return onward
	}
}

func (c *compiler) definition(node *ast.FuncDefStmt) statement {
	name := node.Name.Func
	if name == nil {
		name = &ast.AttrGetExpr{Object: node.Name.Receiver, Key: &ast.StringExpr{Value: node.Name.Method}}
		name.SetLine(node.Line())
	}
	return c.assigned(c.target(name), c.closure(node.Func, node.Name.Func == nil))
}

// assignment evaluates everything on both sides before it stores anything.
func (c *compiler) assignment(node *ast.AssignStmt) statement {
	if len(node.Lhs) == 1 && len(node.Rhs) == 1 {
		return c.assigned(c.target(node.Lhs[0]), c.expression(node.Rhs[0]))
	}
	c.code.bytes += (1 + len(node.Lhs)) * targetBytes
	targets := make([]*target, len(node.Lhs))
	for i, left := range node.Lhs {
		targets[i] = c.target(left)
	}
	values := c.list(node.Rhs)
	return func(s *State) flow {
		places := len(s.stack)
		for _, t := range targets {
			t.locate(s)
		}
		from := values.push(s)
		s.resize(from + len(targets))
		for i, t := range slices.Backward(targets) {
			t.set(s, s.stack[places+2*i], s.stack[places+2*i+1], s.stack[from+i])
		}
		s.stack = s.stack[:places]
		return onward
	}
}
