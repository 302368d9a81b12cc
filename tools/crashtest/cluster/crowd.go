package cluster

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/tools/crashtest/register"
	"github.com/cairn/cairn/tools/process"
)

const (
	// ledgerKey is also the name of the channel on which its writes are announced.
	ledgerKey      = "ledger"
	announceScript = `redis.call('RPUSH', KEYS[1], ARGV[1]); return redis.call('PUBLISH', KEYS[1], ARGV[1])`
	// Clients pause for up to longestPause between commands, which leaves the processors to other groups.
	// For rushTime on either side of a fault they do not, so that it meets writes at every stage.
	longestPause = 40 * time.Millisecond
	rushTime     = 30 * time.Millisecond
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

func (c *crowd) rush() { c.rushUntil.Store(new(time.Now().Add(2 * rushTime))) }

func (c *crowd) appendToLedger(server *conn, random *rand.Rand) outcome {
	id := c.ledger.begin(server.machine.name)
	args := []string{"RPUSH", ledgerKey, strconv.Itoa(id)}
	if random.IntN(2) == 0 {
		args = []string{"EVAL", announceScript, "1", ledgerKey, strconv.Itoa(id)}
	}
	_, result := c.send(server, args)
	c.ledger.finish(id, result)
	if result == acknowledged {
		c.writes.Add(1)
	}
	return result
}

func (c *crowd) accessRegister(server *conn, random *rand.Rand) outcome {
	return c.access(server, c.history.current(), register.Random(random))
}

func (c *crowd) access(server *conn, w *window, a register.Access) outcome {
	op := operation{Access: a, machine: server.machine.name, call: time.Now()}
	reply, result := c.send(server, a.Args(w.key))
	op.end = time.Now()
	if result == acknowledged {
		var err error
		if op.Answer, err = register.Parse(reply); err != nil {
			c.noteOdd(server, a.Args(w.key), reply)
		}
	}
	if result != refused {
		c.history.record(w, op)
	}
	return result
}

func (c *crowd) send(server *conn, args []string) (resp.Reply, outcome) {
	reply, err := server.Do(args...)
	switch {
	case err != nil:
		return reply, unknown
	case isRefusal(reply):
		return reply, refused
	case reply.Type == '-':
		c.noteOdd(server, args, reply)
		return reply, unknown
	}
	c.operations.Add(1)
	return reply, acknowledged
}

func (c *crowd) noteOdd(server *conn, args []string, reply resp.Reply) {
	c.odd.CompareAndSwap(nil, new(fmt.Sprintf("%s answered %.100q with %.200q.", server.machine.name, args, reply)))
}
