package etcd

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cairn/cairn/aof/bell"
)

// routes reads and watches the record at all servers at once. One client for them all would take them
// in turn, and wait for a frozen one just when a failover is in a hurry.
type routes struct {
	key     string
	timing  timing
	changed bell.Bell
	// announced is the revision for which changed rang last, since every server reports each.
	announced atomic.Int64

	life    context.Context
	running sync.WaitGroup

	mu sync.Mutex
	// byName is replaced, never changed.
	byName map[string]*route
}

func newRoutes(life context.Context, key string, times timing) *routes {
	return &routes{key: key, timing: times, changed: bell.New(), life: life}
}

// set makes the routes those to the servers.
func (r *routes) set(servers []server) {
	r.mu.Lock()
	defer r.mu.Unlock()
	wanted := map[string]*route{}
	for _, to := range servers {
		wanted[to.name] = r.byName[to.name]
		if wanted[to.name] == nil {
			wanted[to.name] = r.open(to)
		}
	}
	for name, old := range r.byName {
		if wanted[name] == nil {
			old.end()
		}
	}
	r.byName = wanted
}

func (r *routes) all() map[string]*route {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byName
}

func (r *routes) open(to server) *route {
	ctx, end := context.WithCancel(r.life)
	opened := &route{end: end}
	r.running.Go(func() {
		client := opened.connect(ctx, to, r.timing)
		if client == nil {
			return
		}
		defer client.Close()
		r.watch(ctx, client)
		for sleep(ctx, r.timing.beat) {
			r.watch(ctx, client)
		}
	})
	return opened
}

// watch returns when the watch breaks. It also rings when the watch begins, for what was missed before.
func (r *routes) watch(ctx context.Context, client *clientv3.Client) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for news := range client.Watch(ctx, r.key, clientv3.WithCreatedNotify()) {
		if news.Created {
			r.changed.Ring()
		}
		for _, event := range news.Events {
			if before := r.announced.Swap(event.Kv.ModRevision); before != event.Kv.ModRevision {
				r.changed.Ring()
			}
		}
	}
}

// read returns the first answer of any server, also of one that becomes known meanwhile. It fails when the context ends.
func (r *routes) read(ctx context.Context) (reading, bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var first atomic.Pointer[reading]
	asked := map[*route]bool{}
	for ctx.Err() == nil {
		for _, through := range r.all() {
			if asked[through] {
				continue
			}
			asked[through] = true
			go func() {
				if found, ok := r.insist(ctx, through); ok {
					first.Store(&found)
					cancel()
				}
			}()
		}
		sleep(ctx, retryPause)
	}
	if found := first.Load(); found != nil {
		return *found, true
	}
	return reading{}, false
}

// insist reads through one route until that succeeds or the context ends.
func (r *routes) insist(ctx context.Context, through *route) (reading, bool) {
	for pause := retryPause; ; pause = min(2*pause, r.timing.beat) {
		found, ok := through.read(ctx, r.key)
		if ok || !sleep(ctx, pause) {
			return found, ok
		}
	}
}

// troubles says what is wrong with each server.
func (r *routes) troubles() string {
	all := r.all()
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		parts = append(parts, fmt.Sprintf("%s: %v", name, all[name].lastTrouble()))
	}
	return strings.Join(parts, "; ")
}
