package lua

import (
	"fmt"
)

// Native is a function written in Go. It returns its one result, or Pushed.
type Native func(Call) Value

// Pushed is what a native function returns when its results are those that it gave to Push.
var Pushed = Value{bits: 1}

// MaxResults is the most values that a native function may return.
const MaxResults = 8000

// NewNative wraps a Go function that refers to no values.
func NewNative(f Native) Value { return (&Function{native: f}).Value() }

// Call is one call of a native function. Arguments are numbered from 1, and
// the methods that read them raise Lua's errors.
type Call struct {
	*State
	Args []Value
}

// Push adds a result.
func (c Call) Push(v Value) { c.push(v) }

// Hold puts a value where a census sees it, until Release is given the mark.
func (s *State) Hold(v Value) (mark int) {
	s.push(v)
	return len(s.stack) - 1
}

// Mark is the place of the next value that is pushed or held.
func (s *State) Mark() int { return len(s.stack) }

// Release takes back all that was pushed or held from a mark on. The result is valid until the next push or Spend.
func (s *State) Release(mark int) []Value {
	released := s.stack[mark:]
	s.stack = s.stack[:mark]
	return released
}

// ReleaseAsArray makes the table that results from setting one by one the items that it releases.
func (s *State) ReleaseAsArray(mark int) *Table {
	items := s.Release(mark)
	t := s.NewTable(len(items), 0)
	for i, item := range items {
		s.StoreAt(t, i+1, item)
	}
	return t
}

// Return adds the last results.
func (c Call) Return(results ...Value) Value {
	c.pushAll(results)
	return Pushed
}

// Arg is an argument, or nil if it is missing.
func (c Call) Arg(n int) Value {
	if n > len(c.Args) {
		return Nil
	}
	return c.Args[n-1]
}

// Any is an argument that must be there.
func (c Call) Any(n int) Value {
	if n > len(c.Args) {
		c.Blame(n, "value expected")
	}
	return c.Args[n-1]
}

// Number is an argument that must be a number, or spell one.
func (c Call) Number(n int) float64 {
	if v := c.Arg(n); v.isNumber() {
		return v.Float()
	}
	f, ok := c.Arg(n).ToNumber()
	if !ok {
		c.WrongKind(n, NumberKind)
	}
	return f
}

// Int is Number without its fraction.
func (c Call) Int(n int) int { return int(Truncate(c.Number(n))) }

// IntOr is Int for an argument that may be left out.
func (c Call) IntOr(n, otherwise int) int {
	if c.Arg(n).IsNil() {
		return otherwise
	}
	return c.Int(n)
}

// Text is an argument that must be a string or a number.
func (c Call) Text(n int) string {
	text := c.TextToSample(n)
	c.fuel -= len(text) / bytesPerStep // The function is about to read it.
	return text
}

// TextToSample is Text for a function that counts for itself how much of it is read.
func (c Call) TextToSample(n int) string {
	v := c.Arg(n)
	if v.isNumber() {
		v = c.Spell(v.Float())
	} else if !v.is(StringKind) {
		c.WrongKind(n, StringKind)
	}
	return v.Text()
}

// TextOr is Text for an argument that may be left out.
func (c Call) TextOr(n int, otherwise string) string {
	if c.Arg(n).IsNil() {
		return otherwise
	}
	return c.Text(n)
}

// Of is an argument that must be of one kind.
func (c Call) Of(n int, kind Kind) Value {
	if c.Arg(n).Kind() != kind {
		c.WrongKind(n, kind)
	}
	return c.Arg(n)
}

// Table is an argument that must be a table.
func (c Call) Table(n int) *Table {
	t := c.Arg(n).Table()
	if t == nil {
		c.WrongKind(n, TableKind)
	}
	return t
}

// Writable is an argument that must be a table that scripts may change.
func (c Call) Writable(n int) *Table {
	t := c.Table(n)
	c.checkWritable(t, nil)
	return t
}

// WrongKind blames an argument for its type.
func (c Call) WrongKind(n int, wanted Kind) {
	got := "no value"
	if n <= len(c.Args) {
		got = c.Arg(n).Kind().String()
	}
	c.Blame(n, fmt.Sprintf("%s expected, got %s", wanted, got))
}

// Check blames an argument unless ok.
func (c Call) Check(ok bool, n int, why string) {
	if !ok {
		c.Blame(n, why)
	}
}

// Blame raises the error for a bad argument.
func (c Call) Blame(n int, why string) {
	called := c.caller(1).origin(0)
	if called.kind == "" {
		called.name = "?"
	}
	if called.kind == "method" {
		n--
		if n == 0 {
			c.Fail("calling '%s' on bad self (%s)", called.name, why)
		}
	}
	c.Fail("bad argument #%d to '%s' (%s)", n, called.name, why)
}
