package clients

import (
	"context"
	"testing"
	"time"

	"github.com/redis/rueidis"

	"github.com/cairn/cairn/test/harness"
)

func TestRueidisCachesOnTheClientSide(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{server.Addr()}})
	harness.Check(t, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 2*harness.Patience)
	defer cancel()

	// Only an invalidation can end an entry that is kept for an hour.
	get := func() rueidis.RedisResult {
		return client.DoCache(ctx, client.B().Get().Key("price").Cache(), time.Hour)
	}
	awaitCached := func(want string) {
		t.Helper()
		harness.Eventually(t, "the cache holds "+want, func() bool {
			result := get()
			got, err := result.ToString()
			if rueidis.IsRedisNil(err) {
				got = "nothing"
			}
			return got == want && result.IsCacheHit()
		})
	}

	awaitCached("nothing")
	expect(t, "OK", client.Do(ctx, client.B().Set().Key("price").Value("1").Build()).ToString)
	awaitCached("1")
	server.Client().Must("INCR", "price")
	awaitCached("2")
	add := rueidis.NewLuaScript(`return redis.call("INCRBY", KEYS[1], ARGV[1])`)
	expect(t, "12", add.Exec(ctx, client, []string{"price"}, []string{"10"}).AsInt64)
	awaitCached("12")

	server.Crash()

	other := server.Client()
	other.Expect(":13", "INCR", "price")
	awaitCached("13")
	// rueidis has several connections, and does not repeat a write that finds one of them dead.
	harness.Eventually(t, "a write gets through", func() bool {
		return add.Exec(ctx, client, []string{"price"}, []string{"10"}).Error() == nil
	})
	awaitCached("23")
	other.Must("FLUSHALL")
	awaitCached("nothing")
}
