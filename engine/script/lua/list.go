package lua

import "github.com/yuin/gopher-lua/ast"

// list is expressions of which the last may give any number of values.
type list struct {
	singles []expression
	// The last expression, if it is a call or "..." outside parentheses.
	call    *callSite
	varargs bool
}

// expressions lets go of each node once it is compiled, so that the tree shrinks as the code grows.
func (c *compiler) expressions(nodes []ast.Expr) []expression {
	compiled := make([]expression, len(nodes))
	for i, node := range nodes {
		compiled[i] = c.expression(node)
		nodes[i] = nil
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
		s.callForAll(l.call.prepare(s), l.call.at)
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
	c.code.bytes += callBytes
	if node.Func != nil {
		return &callSite{callee: c.expression(node.Func), args: c.list(node.Args), at: c.site(node, node.Func)}
	}
	at := c.siteOf(node.Line(), origin{"method", node.Method})
	method := c.field(node.Method, c.site(node, node.Receiver))
	return &callSite{callee: c.expression(node.Receiver), method: method, args: c.list(node.Args), at: at}
}

// prepare leaves the function at stack[callee], and its arguments above.
func (call *callSite) prepare(s *State) (callee int) {
	first := call.callee(s)
	callee = s.Hold(first)
	if call.method != nil {
		s.push(first)
		method := call.method.of(s, first)
		s.stack[callee] = method
	}
	call.args.push(s)
	return callee
}
