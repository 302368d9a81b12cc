package bitmaps

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/str"
)

var fieldCommands = []engine.Command{
	{Name: "BITFIELD", Arity: -2, Group: spec.BitmapGroup, Flags: spec.Write | spec.Grows, Run: bitfield,
		Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Update|spec.VariableFlags), FindKeys: bitfieldKeys,
		Since:   "3.2.0",
		Syntax:  "key [GET encoding offset | SET encoding offset value | INCRBY encoding offset increment | OVERFLOW <WRAP | SAT | FAIL> ...]",
		Summary: "Reads, writes and increments integers of any width at any bit offset."},
	{Name: "BITFIELD_RO", Arity: -2, Group: spec.BitmapGroup, Flags: spec.ReadOnly | spec.Fast, Keys: readKey, Run: bitfield,
		Since: "6.0.0", Syntax: "key [GET encoding offset ...]", Summary: "Reads integers of any width at any bit offset."},
}

var (
	fieldKeyRead    = []spec.KeyArg{{Index: 1, Flags: spec.RO | spec.Access}}
	fieldKeyUpdated = []spec.KeyArg{{Index: 1, Flags: spec.RW | spec.Access | spec.Update}}
)

type action uint8

const (
	unknownAction action = iota
	getField
	setField
	incrementField
	setOverflow
)

// step is one action on a field.
type step struct {
	field
	action  action
	operand int64
	policy  overflow
}

// nextAction recognises the action that args begin with, and counts its words.
func nextAction(args [][]byte) (_ action, words int) {
	switch word := args[0]; {
	case spec.Is(word, "GET") && len(args) >= 3:
		return getField, 3
	case spec.Is(word, "SET") && len(args) >= 4:
		return setField, 4
	case spec.Is(word, "INCRBY") && len(args) >= 4:
		return incrementField, 4
	case spec.Is(word, "OVERFLOW") && len(args) >= 2:
		return setOverflow, 2
	}
	return unknownAction, 1
}

// bitfieldKeys tells ACLs that a BITFIELD which only reads needs no leave to write.
func bitfieldKeys(args [][]byte) []spec.KeyArg {
	args = args[2:]
	for len(args) > 0 {
		action, words := nextAction(args)
		if action != getField && action != setOverflow {
			return fieldKeyUpdated
		}
		args = args[words:]
	}
	return fieldKeyRead
}

func parseOverflow(word []byte) (overflow, error) {
	switch {
	case spec.Is(word, "WRAP"):
		return wrap, nil
	case spec.Is(word, "SAT"):
		return saturate, nil
	case spec.Is(word, "FAIL"):
		return fail, nil
	}
	return wrap, spec.Error("ERR Invalid OVERFLOW type specified")
}

// appendSteps also returns the length that the string needs for the steps that write, or 0.
func appendSteps(steps []step, c *engine.Call) (_ []step, needed int, err error) {
	var next step
	var words int
	for args := c.Args[2:]; len(args) > 0 && err == nil; args = args[words:] {
		next.action, words = nextAction(args)
		switch next.action {
		case unknownAction:
			err = spec.ErrSyntax
		case setOverflow:
			next.policy, err = parseOverflow(args[1])
		default:
			if next.field, err = parseField(c, args[1], args[2]); err == nil && next.action != getField {
				next.operand, err = spec.Int(args[3])
				needed = max(needed, next.end())
			}
			steps = append(steps, next)
		}
	}
	return steps, needed, err
}

func bitfield(c *engine.Call) error {
	steps, needed, err := appendSteps(make([]step, 0, 8), c)
	if err != nil {
		return err
	}
	if needed > 0 && c.Command.Is(spec.ReadOnly) {
		return spec.Error("ERR BITFIELD_RO only supports the GET subcommand")
	}
	k, err := c.UseAs(c.Args[1], value.String)
	if needed == 0 && c.Command.Is(spec.Write) {
		c.CountRead(k)
	}
	if err != nil {
		return err
	}
	s := str.Of(&k.Value)
	grows := needed > s.Len()
	if needed > 0 {
		str.Of(c.Edit(k)).Grow(needed)
	}
	c.Out.Array(len(steps))
	changed := false
	for i := range steps {
		changed = steps[i].run(c, s, grows) || changed
	}
	switch {
	case changed:
		c.Store(k, "setbit")
	case grows:
		c.Store(k, "")
	case needed > 0:
		c.Recode(k)
	}
	return nil
}

// run replies, and reports a change. In a string that has grown, any write is one.
func (t *step) run(c *engine.Call, s *str.String, grown bool) (changed bool) {
	old := t.read(s)
	answer := old
	updated := old
	ok := true
	switch t.action {
	case setField:
		updated, ok = t.assign(t.operand, t.policy)
	case incrementField:
		updated, ok = t.add(old, t.operand, t.policy)
		answer = updated
	default:
		grown = false
	}
	if !ok {
		c.Out.Null()
		return false
	}
	if updated != old {
		t.flip(s, updated^old)
	}
	c.Out.Int(answer)
	return grown || updated != old
}
