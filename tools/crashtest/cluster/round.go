package cluster

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/cairn/cairn/tools/crashtest/network"
)

// round takes a whole group through some faults, and back.
type round struct {
	*story
	plan  plan
	crowd crowd
	tally tally
	// former is the primary as the round began.
	former *machine
	// switching says that a switchover was asked for, so that the next new primary is not counted as a failover.
	switching bool
	probe     probe
	audit     audit
}

func newRound(s *story, number int) *round {
	r := &round{story: s, plan: drawPlan(s.random, s.group.machines[0].disk.mounted), former: s.primary}
	r.crowd.machines = s.group.machines
	r.crowd.ledger = &s.ledger
	r.crowd.history.round = number
	r.probe.window = r.crowd.history.open()
	r.tally.Rounds = 1
	s.diary.note(fmt.Sprintf("round %d: %s", number, r.plan))
	return r
}

func (r *round) play(ctx context.Context) error {
	working, stop := context.WithCancel(ctx)
	r.crowd.start(working, r.group.system, r.NodeTimeout, rand.New(rand.NewPCG(r.random.Uint64(), 0)))
	err := r.harm(working)
	if err == nil {
		err = r.restore(working)
	}
	stop()
	r.crowd.clients.Wait()
	r.tally.Operations = r.crowd.operations.Load()
	r.tally.Writes = r.crowd.writes.Load()
	r.tally.Sightings = r.crowd.sightings.Load()
	if err != nil {
		return err
	}
	return r.check(ctx)
}

func (r *round) harm(ctx context.Context) error {
	r.stayBehind(ctx)
	for i, link := range r.linksFrom(r.former) {
		r.group.network.Set(network.Condition{Delay: r.plan.lags[i]}, link)
	}
	r.crowd.awaitWork(ctx)
	if err := r.strike(ctx, r.plan.first); err != nil {
		return err
	}
	if second := r.plan.second; second != nil {
		if err := r.strike(ctx, *second); err != nil {
			return err
		}
	}
	if !r.plan.brief {
		if err := r.awaitReaction(ctx); err != nil {
			return err
		}
	}
	if r.plan.ballast {
		r.writeBallast(ctx)
	}
	sleep(ctx, scale(r.NodeTimeout, r.plan.linger))
	return nil
}

func (r *round) victim(b blow) *machine { return r.group.machines[(r.former.index+b.seat)%groupSize] }

func (r *round) strike(ctx context.Context, b blow) error {
	wait := scale(r.NodeTimeout, b.after)
	sleep(ctx, wait-rushTime)
	r.crowd.rush()
	sleep(ctx, min(wait, rushTime))
	// A kill would hide that the process had ended before.
	if err := r.group.checkAlive(); err != nil {
		return err
	}
	victim := r.victim(b)
	r.diary.note(fmt.Sprintf("%s at %s (heads %t, strength %.2f)", b.name, victim.name, b.heads, b.strength))
	r.tally.faults = append(r.tally.faults, b.name)
	return b.strike(r, ctx, victim, b)
}

// awaitReaction keeps the faults up until the group has dealt with them, or has had time to where it need not.
func (r *round) awaitReaction(ctx context.Context) error {
	first := r.plan.first
	others := r.group.others(r.victim(first))
	duty := first.duty
	if r.plan.second != nil {
		duty = mayWait
	}
	if duty == mustDoWithout {
		began := time.Now()
		err := r.insist(ctx, "The other two nodes acknowledged no write", func() error { return r.writeAt(ctx, others) })
		if err == nil && first.seat == 0 {
			r.tally.outages = append(r.tally.outages, time.Since(began))
		}
		return err
	}
	if first.name == powerFault {
		return nil
	}
	// Sentinel takes a second or two beyond the timeout, however short that is.
	deadline := time.Now().Add(3*r.NodeTimeout + 2*time.Second)
	for r.writeAt(ctx, others) != nil && time.Now().Before(deadline) && ctx.Err() == nil {
		sleep(ctx, pollInterval)
	}
	if duty == mustWrite {
		return r.insist(ctx, "The group acknowledged no write", func() error { return r.writeAt(ctx, r.group.machines) })
	}
	return nil
}

func (r *round) restore(ctx context.Context) error {
	if err := r.group.heal(ctx); err != nil {
		return err
	}
	if relapse := r.plan.relapse; relapse != nil {
		if err := r.strike(ctx, *relapse); err != nil {
			return err
		}
		sleep(ctx, scale(r.NodeTimeout, 2*relapse.strength))
		if err := r.group.heal(ctx); err != nil {
			return err
		}
	}
	return r.insist(ctx, "After healing, the group did not become whole", func() error {
		primary, err := r.group.system.whole(ctx, r.group.machines)
		if err != nil {
			return err
		}
		return r.writeAt(ctx, []*machine{primary})
	})
}
