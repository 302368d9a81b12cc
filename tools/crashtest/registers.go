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

	"github.com/cairn/cairn/tools/crashtest/register"
)

const (
	registerClients = 3
	registerCount   = 2
)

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
		known = r.do(server, id, random.IntN(registerCount), register.Random(random)).Known
	}
}

func (r *registers) do(server client, id, key int, a register.Access) (out register.Answer) {
	args := a.Args("shared:" + strconv.Itoa(key))
	// Without a reply it may have happened at any time, or never: that is, after all else.
	op := porcupine.Operation{ClientId: id, Input: a, Call: r.clock.Add(1), Return: math.MaxInt64}
	replies, err := server.exchange(args)
	var odd error
	if err == nil {
		op.Return = r.clock.Add(1)
		if out, err = register.Parse(replies[0]); err != nil {
			odd = fmt.Errorf("%q got the reply %.100q", args, replies[0])
		}
	}
	op.Output = out
	r.mu.Lock()
	defer r.mu.Unlock()
	r.history[key] = append(r.history[key], op)
	r.odd = cmp.Or(r.odd, odd)
	return out
}

// check reads the recovered values, and requires that one order of all accesses explains them and every reply before the crash.
func (r *registers) check(server client) error {
	if _, err := ask(server, "SELECT", strconv.Itoa(sharedDB)); err != nil {
		return err
	}
	for i := range registerCount {
		recovered := r.do(server, registerClients, i, register.Read)
		if !recovered.Known || r.odd != nil {
			return cmp.Or(r.odd, fmt.Errorf("the server did not answer GET shared:%d", i))
		}
		if !porcupine.CheckOperations(register.Model(r.initial[i]), r.history[i]) {
			return failf("After a crash, key shared:%d holds %d. No order of the %d commands that clients sent it explains both that and their replies.",
				i, recovered.Value, len(r.history[i])-1)
		}
		r.initial[i], r.history[i] = recovered.Value, nil
	}
	return nil
}
