package crashtest

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/anishathalye/porcupine"
)

const (
	registerClients = 3
	registerCount   = 2
)

// access is one command on a shared key that holds a number. A missing key holds 0.
type access struct {
	command  string // GET, GETSET or INCRBY
	register int
	argument int64
}

// answer is the reply to an access, unless the crash came first.
type answer struct {
	known bool
	value int64
}

// registers records what several clients do to the same keys, from one recovery to the next.
type registers struct {
	initial [registerCount]int64
	clock   atomic.Int64 // orders calls and returns

	mu      sync.Mutex
	history [registerCount][]porcupine.Operation
	odd     error // a reply that is no number
}

func (r *registers) work(server client, id int, random *rand.Rand) {
	for known := true; known; {
		command := pick(random, []string{"GET", "GET", "GETSET", "INCRBY"})
		known = r.do(server, id, access{command, random.IntN(registerCount), 1 + random.Int64N(1<<30)}).known
	}
}

func (r *registers) do(server client, id int, a access) (out answer) {
	args := []string{a.command, "shared:" + strconv.Itoa(a.register)}
	if a.command != "GET" {
		args = append(args, strconv.FormatInt(a.argument, 10))
	}
	// Without a reply it may have happened at any time, or never: that is, after all else.
	op := porcupine.Operation{ClientId: id, Input: a, Call: r.clock.Add(1), Return: math.MaxInt64}
	replies, err := server.exchange(args)
	var odd error
	if err == nil {
		op.Return = r.clock.Add(1)
		out.known = true
		if out.value, err = strconv.ParseInt(string(replies[0].Text), 10, 64); err != nil && !replies[0].Null {
			odd = fmt.Errorf("%q got the reply %.100q", args, replies[0])
		}
	}
	op.Output = out
	r.mu.Lock()
	defer r.mu.Unlock()
	r.history[a.register], r.odd = append(r.history[a.register], op), cmp.Or(r.odd, odd)
	return out
}

// check reads the recovered values, and requires that one order of all accesses explains them and every reply before the crash.
func (r *registers) check(server client) error {
	if _, err := ask(server, "SELECT", strconv.Itoa(sharedDB)); err != nil {
		return err
	}
	for i := range registerCount {
		recovered := r.do(server, registerClients, access{command: "GET", register: i})
		if !recovered.known || r.odd != nil {
			return cmp.Or(r.odd, fmt.Errorf("the server did not answer GET shared:%d", i))
		}
		if !porcupine.CheckOperations(registerModel(r.initial[i]), r.history[i]) {
			return failf("After a crash, key shared:%d holds %d. No order of the %d commands that clients sent it explains both that and their replies.",
				i, recovered.value, len(r.history[i])-1)
		}
		r.initial[i], r.history[i] = recovered.value, nil
	}
	return nil
}

func registerModel(initial int64) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return initial },
		Step: func(state, input, output any) (bool, any) {
			before := state.(int64)
			a := input.(access)
			out := output.(answer)
			after, reply := before, before
			switch a.command {
			case "GETSET":
				after = a.argument
			case "INCRBY":
				after += a.argument
				reply = after
			}
			return !out.known || out.value == reply, after
		},
	}
}
