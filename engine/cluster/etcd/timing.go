package etcd

import (
	"context"
	"time"

	"github.com/cairn/cairn/aof/bell"
)

const (
	// shortestTimeout keeps elections from being quicker than a busy machine can sync a vote.
	shortestTimeout = 500 * time.Millisecond
	// electionTicks is half of what etcd has by default, which halves the heartbeats of an idle group.
	electionTicks = 5
	retryPause    = 20 * time.Millisecond
)

// timing is all that follows from cluster-node-timeout.
type timing struct {
	// election is the silence after which a voter may stand. Each adds up to as much again, at random.
	election time.Duration
	// beat is the time between two rounds of anything that is done regularly.
	beat time.Duration
	// answer is how long another node may take to show its card.
	answer time.Duration
	// request bounds a request to etcd.
	request time.Duration
	// absence is how long a voter may be away before another node takes its seat.
	absence time.Duration
}

func timingFor(timeout time.Duration) timing {
	timeout = max(timeout, shortestTimeout)
	return timing{
		election: timeout / 4,
		beat:     min(timeout/4, time.Second),
		answer:   max(timeout, time.Second),
		request:  max(2*timeout, 5*time.Second),
		absence:  10 * timeout,
	}
}

// sleep reports whether the time has passed before the context ended.
func sleep(ctx context.Context, duration time.Duration) bool { return doze(ctx, duration, nil) }

// doze is a sleep that a bell cuts short.
func doze(ctx context.Context, duration time.Duration, wake bell.Bell) bool {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(duration):
	}
	return ctx.Err() == nil
}
