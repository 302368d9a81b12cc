package lua

import (
	"math"
	"slices"
)

// binary compiles an operator that has just been taken, and reads its right side up to limit.
func (c *compiler) binary(symbol string, left term, limit int) term {
	switch symbol {
	case "and", "or":
		return c.logical(symbol == "or", left, limit)
	case "..":
		return c.chained(left, limit)
	case "==", "~=", "<", "<=", ">", ">=":
		return c.comparison(symbol, left, limit)
	}
	return c.arithmetic(operators[symbol], left, limit)
}

// pair is two operands, in the order in which they are evaluated.
type pair struct {
	first, second operand
	swapped       bool
	at            *site
}

func (c *compiler) pair(left, right operand, at *site) *pair {
	c.code.bytes += pairBytes
	if left.compute == nil && right.compute != nil {
		return &pair{first: right, second: left, swapped: true, at: at}
	}
	return &pair{first: left, second: right, at: at}
}

func (p *pair) values(s *State) (x, y Value) {
	x, ok := p.first.known(s)
	if !ok {
		x = p.first.compute(s)
	}
	y, ok = p.second.known(s)
	if !ok && x.isNumber() {
		y = p.second.compute(s)
	} else if !ok {
		y = s.beside(x, p.second.compute)
	}
	if p.swapped {
		return y, x
	}
	return x, y
}

func (c *compiler) comparison(symbol string, left term, limit int) term {
	first := c.held(left)
	second := c.held(c.operation(limit))
	p := c.pair(first, second, c.site())
	if symbol == "==" || symbol == "~=" {
		wanted := symbol == "=="
		return computed(func(s *State) Value {
			x, y := p.values(s)
			return Bool(s.equal(x, y, p.at) == wanted)
		})
	}
	p.swapped = p.swapped != (symbol[0] == '>')
	orEqual := len(symbol) == 2
	return computed(func(s *State) Value {
		x, y := p.values(s)
		if x.isNumber() && y.isNumber() {
			return Bool(x.Float() < y.Float() || orEqual && x.Float() == y.Float())
		}
		return Bool(s.ordered(x, y, orEqual, p.at))
	})
}

func (c *compiler) arithmetic(op *operator, left term, limit int) term {
	var x operand
	if !left.isNumeral() {
		x = c.held(left)
	}
	right := c.operation(limit)
	if left.isNumeral() && right.isNumeral() {
		if folded, ok := op.fold(left.constant.Float(), right.constant.Float()); ok {
			return constantTerm(Number(folded))
		}
	}
	y := c.held(right)
	if left.isNumeral() {
		x = c.operand(left)
	}
	return c.calculation(op, x, y, c.site(left.from, right.from))
}

// fold applies an operator while compiling, where Lua does. That shows in the sign of a zero.
func (op *operator) fold(a, b float64) (result float64, ok bool) {
	result = op.apply(a, b)
	return result, !math.IsNaN(result) && (op != division || b != 0)
}

func (c *compiler) calculation(op *operator, left, right operand, at *site) term {
	p := c.pair(left, right, at)
	return computed(func(s *State) Value {
		// This is values, which is too large for Go to inline in the commonest operation.
		x, ok := p.first.known(s)
		if !ok {
			x = p.first.compute(s)
		}
		y, ok := p.second.known(s)
		if !ok && x.isNumber() {
			y = p.second.compute(s)
		} else if !ok {
			y = s.beside(x, p.second.compute)
		}
		if p.swapped {
			x, y = y, x
		}
		if !x.isNumber() || !y.isNumber() {
			return s.arithmetic(op, x, y, p.at)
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
	})
}

// logical compiles `or`, for which a true left side is decisive, or `and`.
//
// To name a value in an error, Lua goes through the code and takes every jump. So
// `a or b` has no name, since its jump passes b, but `a and b or c` is named c.
func (c *compiler) logical(decisive bool, first term, limit int) term {
	if first.isConstant() && first.constant.Truthy() != decisive {
		return c.fetched(c.operation(limit))
	}
	c.code.bytes += operationBytes
	left := c.value(first)
	second := c.operation(limit)
	right := c.value(second)
	result := computed(func(s *State) Value {
		if v := left(s); v.Truthy() == decisive {
			return v
		}
		return right(s)
	})
	result.shortcut = Bool(decisive)
	if first.shortcut == Bool(!decisive) {
		result.shortcut = second.shortcut
		result.from = second.from
	}
	return result
}

// chain is the parts of a concatenation, from the last to the first.
type chain struct {
	parts   []expression
	origins []origin
	line    int
}

func (ch *chain) prepend(part expression, from origin) {
	ch.parts = append(ch.parts, part)
	ch.origins = append(ch.origins, from)
}

func (c *compiler) chained(left term, limit int) term {
	first := c.stacked(left)
	right := c.operation(limit)
	rest := right.chain
	if right.form != chainForm {
		rest = &chain{line: c.lastLine}
		rest.prepend(c.stacked(right), right.from)
	}
	rest.prepend(first, left.from)
	return term{form: chainForm, chain: rest}
}

// concatenation joins a whole chain at once, without the strings in between.
func (c *compiler) concatenation(ch *chain) expression {
	slices.Reverse(ch.parts)
	slices.Reverse(ch.origins)
	at := c.siteOn(ch.line, ch.origins...)
	parts := list{singles: ch.parts}
	c.code.bytes += listBytes
	return func(s *State) Value { return s.concatenate(parts.push(s), at) }
}
