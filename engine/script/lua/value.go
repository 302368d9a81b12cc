// Package lua runs Lua 5.1, with the results that Redis's gives even where the language leaves them open.
// A source is compiled to instructions and Go closures, and a script's time and memory are bounded.
package lua

import (
	"fmt"
	"math"
	"strconv"
	"unsafe"
)

// Kind is a Lua type.
type Kind uint8

// The kinds.
const (
	NilKind Kind = iota
	BoolKind
	NumberKind
	StringKind
	TableKind
	FunctionKind
	CoroutineKind
	UserdataKind
)

// String is the name that type() gives.
func (k Kind) String() string { return kindNames[k] }

var kindNames = [...]string{"nil", "boolean", "number", "string", "table", "function", "thread", "userdata"}

// Value is any Lua value, in two words, so that making a number or a string
// allocates nothing. The zero Value is nil.
//
//	number   &numberMark   the float's bits
//	string   its bytes     kind<<56 | length
//	boolean  nil           kind<<56 | 0 or 1
//	others   the object    kind<<56
type Value struct {
	pointer unsafe.Pointer
	bits    uint64
}

const (
	kindShift  = 56
	lengthMask = 1<<kindShift - 1
	falseBits  = uint64(BoolKind) << kindShift
)

var numberMark byte

var (
	// Nil is Lua's nil.
	Nil Value
	// Null is the only userdata. cjson uses it for JSON's null.
	Null = object(nil, UserdataKind)
)

func object(pointer unsafe.Pointer, kind Kind) Value {
	return Value{pointer, uint64(kind) << kindShift}
}

// Bool makes a boolean.
func Bool(b bool) Value {
	if b {
		return Value{bits: falseBits | 1}
	}
	return Value{bits: falseBits}
}

// Number makes a number.
func Number(f float64) Value { return Value{unsafe.Pointer(&numberMark), math.Float64bits(f)} }

// Int makes a number from an integer.
func Int(n int) Value { return Number(float64(n)) }

// String makes a string.
func String(s string) Value {
	return Value{unsafe.Pointer(unsafe.StringData(s)), uint64(StringKind)<<kindShift | uint64(len(s))}
}

// Value wraps the table.
func (t *Table) Value() Value { return object(unsafe.Pointer(t), TableKind) }

// Value wraps the function.
func (f *Function) Value() Value { return object(unsafe.Pointer(f), FunctionKind) }

// Value wraps the coroutine.
func (co *Coroutine) Value() Value { return object(unsafe.Pointer(co), CoroutineKind) }

// Kind is the value's type.
func (v Value) Kind() Kind {
	if v.isNumber() {
		return NumberKind
	}
	return Kind(v.bits >> kindShift)
}

func (v Value) isNumber() bool { return v.pointer == unsafe.Pointer(&numberMark) }

func (v Value) is(kind Kind) bool { return Kind(v.bits>>kindShift) == kind && !v.isNumber() }

// IsNil reports whether v is nil.
func (v Value) IsNil() bool { return v == Value{} }

// Truthy reports whether v is neither nil nor false.
func (v Value) Truthy() bool { return v.pointer != nil || v.bits&^falseBits != 0 }

// Float is the value of a number.
func (v Value) Float() float64 { return math.Float64frombits(v.bits) }

// Text is the bytes of a string, and empty for any other kind.
func (v Value) Text() string {
	if !v.is(StringKind) {
		return ""
	}
	return unsafe.String((*byte)(v.pointer), v.bits&lengthMask)
}

func (v Value) as(kind Kind) unsafe.Pointer {
	if v.bits == uint64(kind)<<kindShift && v.pointer != unsafe.Pointer(&numberMark) {
		return v.pointer
	}
	return nil
}

// Table is the table that v holds, or nil.
func (v Value) Table() *Table { return (*Table)(v.as(TableKind)) }

// Function is the function that v holds, or nil.
func (v Value) Function() *Function { return (*Function)(v.as(FunctionKind)) }

// Coroutine is the coroutine that v holds, or nil.
func (v Value) Coroutine() *Coroutine { return (*Coroutine)(v.as(CoroutineKind)) }

// RawEqual is == without metamethods.
func (v Value) RawEqual(w Value) bool {
	if v.isNumber() || w.isNumber() {
		return v.pointer == w.pointer && v.Float() == w.Float()
	}
	return v.bits == w.bits && (v.pointer == w.pointer || v.is(StringKind) && v.Text() == w.Text())
}

// String is tostring() without metamethods.
func (v Value) String() string {
	if text, ok := v.ToString(); ok {
		return text
	}
	switch kind := v.Kind(); kind {
	case NilKind:
		return "nil"
	case BoolKind:
		return strconv.FormatBool(v.Truthy())
	case UserdataKind:
		return "userdata: (nil)"
	default:
		return fmt.Sprintf("%s: %p", kind, v.pointer)
	}
}
