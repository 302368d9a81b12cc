package group

import (
	"context"
	"errors"
	"time"

	"github.com/cairn/cairn/tools/live"
)

const (
	// Each question takes a connection, so a long wait asks less and less often.
	shortestPause = 5 * time.Millisecond
	longestPause  = 500 * time.Millisecond
	// pollPatience is how long one of many questions may take.
	pollPatience = 5 * time.Second
)

// AwaitWhole is Look, again and again until the group is whole. When the context ends, it returns the last outcome.
func AwaitWhole(ctx context.Context, node *live.Server) (*Status, error) {
	return poll(ctx, node, (*Status).IsWhole)
}

// awaitPrimary returns the status of the first node that serves as the primary of an epoch after the one given.
// It asks them side by side, since any may be silent.
func awaitPrimary(ctx context.Context, nodes []*live.Server, after uint64) (*Status, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	isNew := func(s *Status) bool { return s.Leads() && s.Epoch > after }
	found := make(chan *Status, len(nodes))
	for _, node := range nodes {
		go func() {
			s, _ := poll(ctx, node, isNew) // another node may do better
			found <- s
		}()
	}
	for range nodes {
		if s := <-found; s != nil && isNew(s) {
			return s, nil
		}
	}
	return nil, errors.New("no new primary serves yet, though one still may: see `cairn cluster status`")
}

// poll returns the first status that is wanted, or else the last outcome before the context ended.
func poll(ctx context.Context, node *live.Server, isWanted func(*Status) bool) (last *Status, lastErr error) {
	for pause := shortestPause; ; pause = min(pause+pause/4, longestPause) {
		once, cancel := context.WithTimeout(ctx, pollPatience)
		s, err := Look(once, node)
		cancel()
		if err == nil && isWanted(s) {
			return s, nil
		}
		// A question that the end has cut short says less than the one before.
		if ctx.Err() == nil || last == nil && lastErr == nil {
			last = s
			lastErr = err
		}
		select {
		case <-ctx.Done():
			return last, lastErr
		case <-time.After(pause):
		}
	}
}
