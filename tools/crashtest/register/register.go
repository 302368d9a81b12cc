// Package register is the model against which histories are checked: a key that holds a number. A missing key holds 0.
package register

import (
	"math/rand/v2"
	"strconv"

	"github.com/anishathalye/porcupine"

	"github.com/cairn/cairn/engine/resp"
)

// Access is one command on a register.
type Access struct {
	Command  string // GET, GETSET or INCRBY
	Argument int64
}

// Read is the access that changes nothing.
var Read = Access{Command: "GET"}

// Random gives a read or, as often, a write.
func Random(random *rand.Rand) Access {
	if random.IntN(2) == 0 {
		return Read
	}
	return Access{[]string{"GETSET", "INCRBY"}[random.IntN(2)], 1 + random.Int64N(1<<30)}
}

// Args is the command for a key.
func (a Access) Args(key string) []string {
	if a == Read {
		return []string{a.Command, key}
	}
	return []string{a.Command, key, strconv.FormatInt(a.Argument, 10)}
}

// Answer is the reply to an access, if one came.
type Answer struct {
	Known bool
	Value int64
}

// Parse reads a reply. It fails for one that is no number.
func Parse(reply resp.Reply) (Answer, error) {
	if reply.Null {
		return Answer{Known: true}, nil
	}
	value, err := strconv.ParseInt(string(reply.Text), 10, 64)
	return Answer{Known: true, Value: value}, err
}

// Model takes operations from an Access to an Answer.
func Model(initial int64) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return initial },
		Step: func(state, input, output any) (bool, any) {
			before := state.(int64)
			a := input.(Access)
			out := output.(Answer)
			after, reply := before, before
			switch a.Command {
			case "GETSET":
				after = a.Argument
			case "INCRBY":
				after += a.Argument
				reply = after
			}
			return !out.Known || out.Value == reply, after
		},
	}
}
