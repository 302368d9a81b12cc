package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/cairn/cairn/tools/crashtest"
)

const (
	roundsPerStory = 25
	pollInterval   = 20 * time.Millisecond
)

// story is the life of one group. Its first failure ends it.
type story struct {
	*run
	name   crashtest.Story
	dir    string
	random *rand.Rand
	diary  diary
	group  *group
	ledger ledger
	// primary is the machine that last acknowledged a write to the story itself.
	primary *machine
	latest  *round
}

func newStory(r *run, name crashtest.Story) *story {
	return &story{run: r, name: name, dir: filepath.Join(r.scratch, name.String()), random: rand.New(rand.NewPCG(name.Seed, 1))}
}

// tell returns a *crashtest.Failure if the group broke a promise.
func (s *story) tell(ctx context.Context, subnet int) error {
	// A disk that can be filled is in memory, where a sync takes no time. So half of the stories use the real one.
	fillable := s.random.IntN(2) == 0 && s.canFill
	s.group = &group{system: s.chooseSystem(), diary: &s.diary}
	err := s.group.build(s.dir, subnet, fillable)
	if err == nil {
		err = s.live(ctx)
	}
	s.group.halt()
	if ctx.Err() != nil {
		err = nil // whatever went wrong may be the interruption's doing
	}
	failure, failed := errors.AsType[*crashtest.Failure](err)
	if !failed {
		return errors.Join(err, s.group.release(), os.RemoveAll(s.dir))
	}
	failure.Story = s.name
	failure.Evidence = s.dir
	if err := errors.Join(s.keepEvidence(), s.group.release()); err != nil {
		failure.Problem += fmt.Sprintf("\n  The evidence is not complete: %v", err)
	}
	return failure
}

func (s *story) chooseSystem() system {
	announces := s.random.IntN(2) == 0
	if s.Server != "" {
		return newSentinelSystem(s.Server, s.NodeTimeout)
	}
	return newCairnSystem(s.Cairn, s.NodeTimeout, announces)
}

func (s *story) live(ctx context.Context) error {
	if err := s.found(ctx); err != nil {
		return err
	}
	for number := 1; number <= roundsPerStory && s.goesOn(ctx); number++ {
		s.latest = newRound(s, number)
		err := s.latest.play(ctx)
		if ctx.Err() == nil {
			s.count(s.latest.tally)
		}
		if failure, failed := errors.AsType[*crashtest.Failure](err); failed {
			failure.Problem = fmt.Sprintf("Round %d (%s): %s", number, s.latest.plan, failure.Problem)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *story) found(ctx context.Context) error {
	if err := s.group.heal(ctx); err != nil {
		return err
	}
	return s.insist(ctx, "The group did not form", func() (err error) {
		s.primary, err = s.group.system.whole(ctx, s.group.machines)
		return err
	})
}

// insist repeats an attempt until it succeeds. It is a failure if that takes too long, or if a server ends meanwhile.
func (s *story) insist(ctx context.Context, complaint string, attempt func() error) error {
	began := time.Now()
	for ctx.Err() == nil {
		if err := errors.Join(s.group.network.Err(), s.group.checkAlive()); err != nil {
			return err
		}
		// The last attempt begins after the deadline, in case it was the tester that stood still.
		isLast := time.Since(began) > s.Patience
		err := attempt()
		if err == nil {
			return nil
		}
		if isLast {
			return failure(fmt.Sprintf("%s within %v: %v.", complaint, s.Patience, err))
		}
		sleep(ctx, pollInterval+time.Since(began)/20)
	}
	return ctx.Err()
}

func failure(problem string) error { return &crashtest.Failure{Problem: problem} }

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}

func upTo(random *rand.Rand, longest time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(longest)))
}
