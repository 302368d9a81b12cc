package cluster

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/tools/process"
)

const (
	// Clients pause for up to longestPause between commands, which leaves the processors to other groups.
	// For rushTime on either side of a fault they do not, so that it meets writes at every stage.
	longestPause = 40 * time.Millisecond
	rushTime     = 30 * time.Millisecond
	warmUpWrites = 30
)

// crowd is the clients of one round. Each has a home: the machine that it asks for the primary, as long as that answers.
type crowd struct {
	machines []*machine
	ledger   *ledger
	history  history
	clients  sync.WaitGroup

	// named is the primary according to each machine, or nil.
	named     [groupSize]atomic.Pointer[machine]
	rushUntil atomic.Pointer[time.Time]

	operations, writes, sightings atomic.Int64
	// odd describes the first reply that no correct server gives.
	odd atomic.Pointer[string]
}

// start sets the clients to work until ctx ends.
func (c *crowd) start(ctx context.Context, sys system, timeout time.Duration, random *rand.Rand) {
	for _, home := range c.machines {
		c.clients.Go(func() { c.followGuide(ctx, home, sys.guide(home), timeout) })
		c.clients.Go(func() { c.readLedger(ctx, home) })
		c.clients.Go(func() { c.subscribe(ctx, home) })
		for _, step := range []func(*conn, *rand.Rand) outcome{c.appendToLedger, c.accessRegister} {
			// Some give up early and go to the new primary. Others stay, to hear whatever a deposed one says in the end.
			patience := []time.Duration{timeout, 3 * timeout, process.Patience}[random.IntN(3)]
			own := rand.New(rand.NewPCG(random.Uint64(), 0))
			c.clients.Go(func() { c.work(ctx, home, patience, own, step) })
		}
	}
}

// primaryFor returns the primary as a client at that home sees it, or nil.
func (c *crowd) primaryFor(home *machine) *machine {
	for i := range groupSize {
		if primary := c.named[(home.index+i)%groupSize].Load(); primary != nil {
			return primary
		}
	}
	return nil
}

// work is one client. Like those of Sentinel, it connects anew after an error, or when it hears of another primary.
func (c *crowd) work(ctx context.Context, home *machine, patience time.Duration, random *rand.Rand, step func(*conn, *rand.Rand) outcome) {
	for ; ctx.Err() == nil; sleep(ctx, pollInterval) {
		primary := c.primaryFor(home)
		if primary == nil {
			continue
		}
		server, err := dialPrimary(ctx, primary, patience)
		if err != nil {
			continue
		}
		for ctx.Err() == nil && c.primaryFor(home) == primary && step(server, random) == acknowledged {
			if until := c.rushUntil.Load(); until == nil || time.Now().After(*until) {
				sleep(ctx, upTo(random, longestPause))
			}
		}
		server.close()
	}
}

// awaitWork gives the clients time to find the primary and to write, since a fault in an idle group shows little.
func (c *crowd) awaitWork(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	for c.writes.Load() < warmUpWrites && ctx.Err() == nil {
		sleep(ctx, pollInterval)
	}
}

func (c *crowd) rush() { c.rushUntil.Store(new(time.Now().Add(2 * rushTime))) }
