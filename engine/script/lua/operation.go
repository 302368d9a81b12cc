package lua

import "unsafe"

// operation is what is done with two operands.
type operation uint8

const (
	addition operation = iota
	subtraction
	multiplication
	division
	remainder
	power
	less
	atMost
	greater
	atLeast
	equality
	inequality
	indexing
	negation
)

// The sorts of operand.
const (
	isComputed = iota
	isLocal
	isConstant
)

// pair is the operands of an operation.
type pair struct {
	left, right operand
	at          *site
}

// specialize has the makers of closures. There is a closure for each operation and each two sorts of operand, which
// decides nothing as it runs but what the values are. All come from the one function below: a choice is passed as
// the size of a type, since Go compiles a generic function anew for each size, and drops the branches not taken.
var specialize = [...]func(pair) expression{
	addition: byLeft[[addition]byte], subtraction: byLeft[[subtraction]byte], multiplication: byLeft[[multiplication]byte],
	division: byLeft[[division]byte], remainder: byLeft[[remainder]byte], power: byLeft[[power]byte],
	less: byLeft[[less]byte], atMost: byLeft[[atMost]byte], greater: byLeft[[greater]byte], atLeast: byLeft[[atLeast]byte],
	equality: byLeft[[equality]byte], inequality: byLeft[[inequality]byte], indexing: byLeft[[indexing]byte],
}

// choice is an array of bytes, whose size stands for a constant.
type choice comparable

func byLeft[Op choice](p pair) expression {
	switch {
	case p.left.compute != nil:
		return byRight[Op, [isComputed]byte](p)
	case p.left.isLocal:
		return byRight[Op, [isLocal]byte](p)
	}
	return byRight[Op, [isConstant]byte](p)
}

func byRight[Op, Left choice](p pair) expression {
	switch {
	case p.right.compute != nil:
		return specialized[Op, Left, [isComputed]byte](p)
	case p.right.isLocal:
		return specialized[Op, Left, [isLocal]byte](p)
	}
	return specialized[Op, Left, [isConstant]byte](p)
}

//go:noinline
func specialized[Op, Left, Right choice](p pair) expression {
	return func(s *State) Value {
		op := operation(unsafe.Sizeof(*new(Op)))
		left := unsafe.Sizeof(*new(Left))
		right := unsafe.Sizeof(*new(Right))
		var x, y Value
		if left == isComputed {
			x = p.left.compute(s)
		}
		if right == isComputed && left == isComputed && !x.isNumber() {
			mark := s.Hold(x)
			y = p.right.compute(s)
			s.Release(mark)
		} else if right == isComputed {
			y = p.right.compute(s)
		}
		switch left {
		case isLocal:
			x = s.local(p.left.slot)
		case isConstant:
			x = p.left.constant
		}
		switch right {
		case isLocal:
			y = s.local(p.right.slot)
		case isConstant:
			y = p.right.constant
		}
		switch {
		case op == indexing:
			if t, i := x.Table(), arraySlot(y); t != nil && i < uint(len(t.array)) && !t.array[i].IsNil() {
				return t.array[i]
			}
			return s.index(x, y, p.at)
		case x.isNumber() && y.isNumber() && op < power:
			return Number(op.basic(x.Float(), y.Float()))
		case x.isNumber() && y.isNumber() && op > power:
			return Bool(op.holds(x.Float(), y.Float()))
		case (op == equality || op == inequality) && (x.bits != y.bits || x.pointer == y.pointer):
			return Bool((x == y) == (op == equality))
		}
		return s.operate(op, x, y, p.at)
	}
}

// basic applies one of the operations before power.
func (op operation) basic(a, b float64) float64 {
	switch op {
	case addition:
		return a + b
	case subtraction:
		return a - b
	case multiplication:
		return a * b
	case division:
		return a / b
	default:
		return modulo(a, b)
	}
}

// holds applies a comparison.
func (op operation) holds(a, b float64) bool {
	switch op {
	case less:
		return a < b
	case atMost:
		return a <= b
	case greater:
		return a > b
	case atLeast:
		return a >= b
	default:
		return (a == b) == (op == equality)
	}
}

// operate applies arithmetic or a comparison to any values.
func (s *State) operate(op operation, x, y Value, at *site) Value {
	switch op {
	case less, atMost:
		return Bool(s.ordered(x, y, op == atMost, at))
	case greater, atLeast:
		return Bool(s.ordered(y, x, op == atLeast, at))
	case equality, inequality:
		return Bool(s.equal(x, y, at) == (op == equality))
	default:
		return s.arithmetic(op, x, y, at)
	}
}
