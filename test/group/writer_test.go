package group

import (
	"context"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/cairn/cairn/test/harness"
)

func TestMain(m *testing.M) {
	logging.Disable() // it reports each attempt to connect
	m.Run()
}

// A writer sets numbered keys through go-redis's failover client, each until it is acknowledged.
type writer struct {
	t      *testing.T
	client *redis.Client

	mu           sync.Mutex
	acknowledged []string
}

func startWriter(t *testing.T, g *harness.Group) *writer {
	options := &redis.FailoverOptions{MasterName: "cairn", Password: harness.GroupPassword, SentinelPassword: harness.GroupPassword}
	for _, m := range g.Members {
		options.SentinelAddrs = append(options.SentinelAddrs, m.Addr())
	}
	w := &writer{t: t, client: redis.NewFailoverClient(options)}
	var writing sync.WaitGroup
	writing.Go(func() { w.write(t.Context()) })
	t.Cleanup(func() {
		writing.Wait()
		w.client.Close()
	})
	w.carryOn()
	return w
}

func (w *writer) write(ctx context.Context) {
	for ctx.Err() == nil {
		key := "go-redis:" + strconv.Itoa(len(w.keys()))
		if w.client.Set(ctx, key, "v", 0).Err() == nil {
			w.mu.Lock()
			w.acknowledged = append(w.acknowledged, key)
			w.mu.Unlock()
		}
		time.Sleep(5 * time.Millisecond) // leaves the processor to other tests
	}
}

func (w *writer) keys() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.acknowledged
}

// carryOn waits for more writes, and checks that none is lost, nor any of the other keys.
func (w *writer) carryOn(others ...string) {
	w.t.Helper()
	before := len(w.keys())
	harness.Eventually(w.t, "writes are acknowledged", func() bool { return len(w.keys()) > before+10 })
	keys := append(others, w.keys()...)
	harness.Eventually(w.t, "the keys can be counted", func() bool {
		found, err := w.client.Exists(w.t.Context(), keys...).Result()
		if err == nil && found != int64(len(keys)) {
			w.t.Fatalf("%d of %d acknowledged keys are left", found, len(keys))
		}
		return err == nil
	})
}
