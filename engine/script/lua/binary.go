package lua

import "github.com/yuin/gopher-lua/ast"

// operand is one side of an operator. Most are locals or numerals, which are read without a call.
type operand struct {
	compute expression // nil for a numeral
	local   *local
	numeral float64
}

func (c *compiler) operand(node ast.Expr) operand {
	c.code.bytes += granule
	switch node := node.(type) {
	case *ast.NumberExpr:
		return operand{numeral: c.numeral(node)}
	case *ast.IdentExpr:
		if found, _ := c.resolve(node.Value); found.local != nil {
			return operand{compute: c.expression(node), local: found.local}
		}
	}
	return operand{compute: c.expression(node)}
}

// known gives the value if that takes no call. It is small enough to be inlined.
func (o *operand) known(s *State) (v Value, ok bool) {
	if o.local != nil {
		return *o.local.place(s), true
	}
	return Number(o.numeral), o.compute == nil
}

// binary is an operator with its operands.
type binary struct {
	left, right operand
	at          *site
}

func (c *compiler) comparison(node *ast.RelationalOpExpr) expression {
	b := &binary{c.operand(node.Lhs), c.operand(node.Rhs), c.site(node)}
	op := node.Operator
	isEquality := op == "==" || op == "~="
	wanted := op == "=="
	swapped := op[0] == '>'
	orEqual := len(op) == 2
	plain := c.isPlain(node.Rhs)
	return func(s *State) Value {
		x, ok := b.left.known(s)
		if !ok {
			x = b.left.compute(s)
		}
		y, ok := b.right.known(s)
		if !ok && (plain || x.isNumber()) {
			y = b.right.compute(s)
		} else if !ok {
			y = s.beside(x, b.right.compute)
		}
		if isEquality {
			return Bool(s.equal(x, y, b.at) == wanted)
		}
		if swapped {
			x, y = y, x
		}
		if x.isNumber() && y.isNumber() {
			return Bool(x.Float() < y.Float() || orEqual && x.Float() == y.Float())
		}
		return Bool(s.ordered(x, y, orEqual, b.at))
	}
}

func (c *compiler) arithmetic(node *ast.ArithmeticOpExpr) expression {
	b := &binary{c.operand(node.Lhs), c.operand(node.Rhs), c.site(node, node.Lhs, node.Rhs)}
	op := operators[node.Operator]
	return func(s *State) Value {
		x, ok := b.left.known(s)
		if !ok {
			x = b.left.compute(s)
		}
		y, ok := b.right.known(s)
		if !ok && x.isNumber() {
			y = b.right.compute(s)
		} else if !ok {
			y = s.beside(x, b.right.compute)
		}
		if !x.isNumber() || !y.isNumber() {
			return s.arithmetic(op, x, y, b.at)
		}
		switch op {
		case addition:
			return Number(x.Float() + y.Float())
		case subtraction:
			return Number(x.Float() - y.Float())
		case multiplication:
			return Number(x.Float() * y.Float())
		case remainder:
			return Number(modulo(x.Float(), y.Float()))
		}
		return Number(op.apply(x.Float(), y.Float()))
	}
}
