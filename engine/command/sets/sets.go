// Package sets has the commands of Redis's set group.
package sets

import (
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/elements"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/set"
)

// Commands are the rows of this family.
var Commands = slices.Concat(memberCommands, wholeCommands, algebraCommands)

const (
	quickRead  = engine.ReadOnly | engine.Fast
	quickWrite = engine.Write | engine.Fast
)

var (
	readKey  = engine.KeyAt(1, engine.RO|engine.Access)
	takeKey  = engine.KeyAt(1, engine.RW|engine.Access|engine.Delete)
	anyOrder = []string{"nondeterministic_output_order"}
	anyReply = []string{"nondeterministic_output"}
)

func warm(v *value.Value, run [][][]byte) { elements.Warm(set.Of(v).Table(), run) }

// open finds the set that is a command's first argument.
func open(c *engine.Call) (*engine.Key, *set.Set, error) {
	k, err := c.FindAs(c.Args[1], value.Set)
	return k, set.Of(&k.Value), err
}
