package protocol_test

import (
	"errors"
	"time"

	"github.com/cairn/cairn/engine/cluster/protocol"
)

// order is an operator's request, as a call of a machine.
type order func(m *protocol.Machine, finish func(error))

var promote order = (*protocol.Machine).Promote

var errCancelled = errors.New("the operator has given up")

// ask makes an operator's request, and waits for its outcome.
func (n *node) ask(give order) (outcome error) {
	isDone := false
	n.request(give, 2*timeout, func(err error) {
		outcome = err
		isDone = true
	})
	n.w.await(3*timeout, "the request ends", func() bool { return isDone })
	return outcome
}

// request cancels the order once the patience has run out.
func (n *node) request(give order, patience time.Duration, finish func(error)) {
	p := n.process
	if p == nil {
		return
	}
	p.do(func() {
		isDone := false
		give(p.machine, func(err error) {
			n.w.expect(!isDone, "a request ends only once")
			isDone = true
			finish(err)
		})
		p.wake()
		p.after(patience, func() {
			if !isDone {
				p.machine.Cancel(errCancelled)
				p.wake()
			}
		})
	})
}

func switchover(to protocol.ID) order {
	return func(m *protocol.Machine, finish func(error)) { m.Switchover(to, finish) }
}

func remove(id protocol.ID) order {
	return func(m *protocol.Machine, finish func(error)) { m.Remove(id, finish) }
}
