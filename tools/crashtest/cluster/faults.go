package cluster

import (
	"context"
	"fmt"
	"slices"
	"syscall"

	"github.com/cairn/cairn/tools/crashtest/network"
)

// duty is what a group must do while one fault lasts.
type duty int

const (
	// mayWait lets it wait for the fault to end.
	mayWait duty = iota
	// mustWrite has it acknowledge writes, on any machine.
	mustWrite
	// mustDoWithout has the other machines acknowledge writes.
	mustDoWithout
)

type fault struct {
	name   string
	weight int
	duty   duty
	strike func(r *round, ctx context.Context, victim *machine, b blow) error
}

// The faults that a plan treats apart.
const (
	wipeFault       = "wipe"
	fillFault       = "fill"
	powerFault      = "power"
	switchoverFault = "switchover"
)

var faults = []fault{
	{"kill", 4, mustDoWithout, (*round).kill},
	{"freeze", 3, mustDoWithout, (*round).freeze},
	{wipeFault, 2, mustDoWithout, (*round).wipe},
	{fillFault, 2, mustWrite, (*round).fill},
	{"cut", 2, mustDoWithout, (*round).cut},
	{"isolate", 3, mustDoWithout, (*round).isolate},
	{"one-way", 2, mayWait, (*round).blockOneWay},
	{"one-link", 1, mayWait, (*round).blockOneLink},
	{"delay", 1, mayWait, (*round).delay},
	{powerFault, 2, mayWait, (*round).cutPower},
	{switchoverFault, 2, mayWait, (*round).switchover},
}

// kill ends a machine's processes. Either the others hear their connections close, or the machine just falls silent.
func (r *round) kill(_ context.Context, victim *machine, b blow) error {
	if b.heads {
		r.group.network.Set(network.Condition{Blocked: true}, bothWays(r.linksFrom(victim))...)
	}
	kill(victim)
	return nil
}

// freeze spares a Sentinel, which would answer a pause by doing nothing for half a minute.
func (r *round) freeze(_ context.Context, victim *machine, _ blow) error {
	victim.server.Signal(syscall.SIGSTOP)
	return nil
}

func (r *round) wipe(_ context.Context, victim *machine, _ blow) error {
	kill(victim)
	victim.wiped = true
	return victim.disk.wipe()
}

// fill also writes until the space that the server has set aside is likely to be gone.
func (r *round) fill(ctx context.Context, victim *machine, _ blow) error {
	for range fillBatches {
		if err := victim.disk.fill(); err != nil {
			return err
		}
		if !r.writeBallast(ctx) {
			break
		}
	}
	return nil
}

func (r *round) cut(_ context.Context, victim *machine, _ blow) error {
	r.group.network.Set(network.Condition{Cut: true}, r.linksFrom(victim)...)
	return nil
}

func (r *round) isolate(_ context.Context, victim *machine, _ blow) error {
	r.group.network.Set(network.Condition{Blocked: true}, bothWays(r.linksFrom(victim))...)
	return nil
}

// blockOneWay leaves a machine either unheard or deaf.
func (r *round) blockOneWay(_ context.Context, victim *machine, b blow) error {
	for _, link := range r.linksFrom(victim) {
		if !b.heads {
			link = link.Reverse()
		}
		r.group.network.Set(network.Condition{Blocked: true}, link)
	}
	return nil
}

// blockOneLink parts two machines, which both still reach the third.
func (r *round) blockOneLink(_ context.Context, victim *machine, b blow) error {
	links := r.linksFrom(victim)
	if b.heads {
		slices.Reverse(links)
	}
	r.group.network.Set(network.Condition{Blocked: true}, bothWays(links[:1])...)
	return nil
}

// delay makes a round trip take up to twice the node timeout.
func (r *round) delay(_ context.Context, victim *machine, b blow) error {
	r.group.network.Set(network.Condition{Delay: scale(r.NodeTimeout, b.strength)}, bothWays(r.linksFrom(victim))...)
	return nil
}

func (r *round) cutPower(context.Context, *machine, blow) error {
	kill(r.group.machines...)
	return nil
}

// switchover does not wait for the answer, so that the next fault can strike in the middle of it. Nor does the
// answer matter: the primary may close the connection first, or refuse because of another fault.
func (r *round) switchover(ctx context.Context, victim *machine, _ blow) error {
	r.switching = true
	r.crowd.clients.Go(func() {
		r.diary.note(fmt.Sprint("the request for a switchover ended with the error ", r.group.system.switchover(ctx, victim)))
	})
	return nil
}

func (r *round) linksFrom(m *machine) (links []network.Link) {
	for _, other := range r.group.others(m) {
		links = append(links, network.Link{From: m.index, To: other.index})
	}
	return links
}

func bothWays(links []network.Link) (both []network.Link) {
	for _, link := range links {
		both = append(both, link, link.Reverse())
	}
	return both
}
