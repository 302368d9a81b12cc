package lua

import "github.com/yuin/gopher-lua/ast"

// list is expressions of which the last may give any number of values.
type list struct {
	singles []expression
	// The last expression, if it is a call or "..." outside parentheses.
	call    *callSite
	varargs bool
}

func (c *compiler) expressions(nodes []ast.Expr) []expression {
	compiled := make([]expression, len(nodes))
	for i, node := range nodes {
		compiled[i] = c.expression(node)
	}
	return compiled
}

func (c *compiler) list(nodes []ast.Expr) list {
	if len(nodes) == 0 {
		return list{}
	}
	last := len(nodes) - 1
	if call, ok := nodes[last].(*ast.FuncCallExpr); ok && !call.AdjustRet {
		return list{singles: c.expressions(nodes[:last]), call: c.call(call)}
	}
	if dots, ok := nodes[last].(*ast.Comma3Expr); ok && !dots.AdjustRet {
		c.checkVariadic(dots)
		return list{singles: c.expressions(nodes[:last]), varargs: true}
	}
	return list{singles: c.expressions(nodes)}
}

func (c *compiler) checkVariadic(node ast.Expr) {
	if !c.code.variadic {
		c.fail(node.Line(), "cannot use '...' outside a vararg function near '...'")
	}
}

// push leaves the values in stack[from:].
func (l *list) push(s *State) (from int) {
	from = len(s.stack)
	for _, single := range l.singles {
		s.push(single(s))
	}
	if l.call != nil {
		callee, args := l.call.prepare(s)
		s.callForAll(callee, args, l.call.at)
	} else if l.varargs {
		s.fuel -= s.varargs
		s.stack = append(s.stack, s.extraArgs()...)
	}
	return from
}

// callSite is a call in a script.
type callSite struct {
	callee expression // or the receiver, if there is a method
	method *field
	args   list
	at     *site
}

func (c *compiler) call(node *ast.FuncCallExpr) *callSite {
	defer c.descend(node)()
	if node.Func != nil {
		return &callSite{callee: c.expression(node.Func), args: c.list(node.Args), at: c.site(node, node.Func)}
	}
	at := c.site(node)
	at.operands = []origin{{"method", node.Method}}
	method := &field{key: String(node.Method), at: c.site(node, node.Receiver)}
	return &callSite{callee: c.expression(node.Receiver), method: method, args: c.list(node.Args), at: at}
}

// prepare finds the function, and leaves its arguments in stack[from:].
func (call *callSite) prepare(s *State) (callee Value, from int) {
	callee, from = call.callee(s), len(s.stack)
	if call.method != nil {
		s.push(callee)
		callee = call.method.of(s, callee)
	}
	call.args.push(s)
	return callee, from
}
