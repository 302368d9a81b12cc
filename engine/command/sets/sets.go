// Package sets has the commands of Redis's set group.
package sets

import (
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/elements"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/set"
)

// Commands are the rows of this family.
var Commands = slices.Concat(memberCommands, wholeCommands, algebraCommands, countCommands)

const (
	quickRead  = spec.ReadOnly | spec.Fast
	quickWrite = spec.Write | spec.Fast
)

var (
	readKey  = spec.KeyAt(1, spec.RO|spec.Access)
	takeKey  = spec.KeyAt(1, spec.RW|spec.Access|spec.Delete)
	anyOrder = []string{"nondeterministic_output_order"}
	anyReply = []string{"nondeterministic_output"}
)

func warm(v *value.Value, run [][][]byte) { elements.Warm(set.Of(v).Table(), run) }

// open finds the set that is a command's first argument.
func open(c *engine.Call) (*engine.Key, *set.Set, error) {
	k, err := c.UseAs(c.Args[1], value.Set)
	return k, set.Of(&k.Value), err
}
