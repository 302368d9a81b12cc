package clients

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/test/harness"
)

func TestGoRedis(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()

	unlock := redis.NewScript(`if redis.call("GET", KEYS[1]) == ARGV[1] then return redis.call("DEL", KEYS[1]) end return 0`)
	expect(t, "true", client.SetNX(ctx, "lock", "mine", time.Hour).Result)
	expect(t, "0", unlock.Run(ctx, client, []string{"lock"}, "theirs").Result)
	_, err := client.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.HSet(ctx, "user", "name", "Ada", "token", "\x00\xff")
		pipe.HExpire(ctx, "user", time.Hour, "token")
		pipe.ZAdd(ctx, "board", redis.Z{Score: 1.5, Member: "a"}, redis.Z{Score: 1e21, Member: "b"})
		pipe.XAdd(ctx, &redis.XAddArgs{Stream: "events", ID: "1-1", Values: []string{"kind", "login"}})
		pipe.XGroupCreate(ctx, "events", "workers", "0")
		return nil
	})
	harness.Check(t, err)
	read := &redis.XReadGroupArgs{Group: "workers", Consumer: "first", Streams: []string{"events", ">"}}
	harness.Check(t, client.XReadGroup(ctx, read).Err())
	var counters errgroup.Group
	for range 4 {
		counters.Go(func() error { return countOptimistically(ctx, client, 10) })
	}
	harness.Check(t, counters.Wait())

	server.Crash()

	expect(t, "40", client.Get(ctx, "counter").Result)
	expect(t, "map[name:Ada token:\x00\xff]", client.HGetAll(ctx, "user").Result)
	expect(t, "[-1 1]", client.HPersist(ctx, "user", "name", "token").Result)
	expect(t, "[{1.5 a} {1e+21 b}]", client.ZRangeWithScores(ctx, "board", 0, -1).Result)
	expect(t, "&{1 1-1 1-1 map[first:1]}", client.XPending(ctx, "events", "workers").Result)
	expect(t, "1", client.XAck(ctx, "events", "workers", "1-1").Result)
	if left, err := client.TTL(ctx, "lock").Result(); err != nil || left < time.Minute || left > time.Hour {
		t.Errorf("the lock has %v left: %v", left, err)
	}
	expect(t, "1", unlock.Run(ctx, client, []string{"lock"}, "mine").Result)
	expect(t, "error: redis: nil", client.Get(ctx, "lock").Result)

	// These parsers refuse a reply with a field that they do not know.
	harness.Check(t, client.ClientInfo(ctx).Err())
	harness.Check(t, client.Command(ctx).Err())
	harness.Check(t, client.SlowLogGet(ctx, 10).Err())
	harness.Check(t, client.XInfoStream(ctx, "events").Err())
	harness.Check(t, client.XInfoStreamFull(ctx, "events", 10).Err())
	harness.Check(t, client.XInfoGroups(ctx, "events").Err())

	subscription := client.Subscribe(ctx, "news")
	defer subscription.Close()
	expect(t, "subscribe: news", func() (any, error) { return subscription.Receive(ctx) })
	expect(t, "1", client.Publish(ctx, "news", "hello").Result)
	expect(t, "Message<news: hello>", func() (any, error) { return subscription.Receive(ctx) })
}

// countOptimistically adds to the counter with WATCH, and tries again when another got in between.
func countOptimistically(ctx context.Context, client *redis.Client, times int) error {
	for times > 0 {
		err := client.Watch(ctx, func(tx *redis.Tx) error {
			count, err := tx.Get(ctx, "counter").Int()
			if err != nil && !errors.Is(err, redis.Nil) {
				return err
			}
			_, err = tx.TxPipelined(ctx, func(pipe redis.Pipeliner) error { return pipe.Set(ctx, "counter", count+1, 0).Err() })
			return err
		}, "counter")
		if err == nil {
			times--
		} else if !errors.Is(err, redis.TxFailedErr) {
			return err
		}
	}
	return nil
}
