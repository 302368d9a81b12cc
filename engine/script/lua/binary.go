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
	}
	op := operations[symbol]
	if op >= less {
		return c.comparison(op, left, limit)
	}
	return c.arithmetic(op, left, limit)
}

var operations = map[string]operation{
	"+": addition, "-": subtraction, "*": multiplication, "/": division, "%": remainder, "^": power,
	"<": less, "<=": atMost, ">": greater, ">=": atLeast, "==": equality, "~=": inequality,
}

func (c *compiler) pair(op operation, left, right operand, at *site) term {
	c.code.bytes += pairBytes
	return computed(specialize[op](pair{left, right, at}))
}

func (c *compiler) comparison(op operation, left term, limit int) term {
	first := c.held(left)
	second := c.held(c.operation(limit))
	return c.pair(op, first, second, c.site())
}

func (c *compiler) arithmetic(op operation, left term, limit int) term {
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
	return c.pair(op, x, y, c.site(left.from, right.from))
}

// fold applies an operator while compiling, where Lua does. That shows in the sign of a zero.
func (op operation) fold(a, b float64) (result float64, ok bool) {
	result = op.apply(a, b)
	return result, !math.IsNaN(result) && (op != division || b != 0)
}

// logical compiles `or`, for which a true left side is decisive, or `and`.
//
// To name a value in an error, Lua goes through the code and takes every jump. So
// `a or b` has no name, since its jump passes b, but `a and b or c` is named c.
func (c *compiler) logical(decisive bool, first term, limit int) term {
	if first.isConstant() && first.constant.Truthy() != decisive {
		return c.fetched(c.operation(limit))
	}
	c.code.bytes += logicBytes
	left := c.input(first)
	second := c.operation(limit)
	right := c.input(second)
	result := computed(func(s *State) Value {
		if v := s.input(left.compute, left.slot); v.Truthy() == decisive {
			return v
		}
		return s.input(right.compute, right.slot)
	})
	result.test = &test{left: first.testOf(left), right: second.testOf(right), decisive: decisive}
	result.shortcut = Bool(decisive)
	if first.shortcut == Bool(!decisive) {
		result.shortcut = second.shortcut
		result.from = second.from
	}
	return result
}

// chain is the parts of a concatenation, from the last to the first.
type chain struct {
	parts   list
	origins []origin
	line    int
}

func (ch *chain) prepend(part operand, from origin) {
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
	parts := c.kept(ch.parts)
	c.code.bytes += listBytes
	return func(s *State) Value { return s.concatenate(parts.push(s), at) }
}
