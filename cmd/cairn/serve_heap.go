package main

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/cairn/cairn/engine"
)

const (
	// minSurplus is the least unused heap that is worth a collection of its own.
	minSurplus = 4 << 20
	// releaseInterval is how often the heap is compared with the data.
	releaseInterval = 500 * time.Millisecond
)

// tendMemory keeps the memory of the process close to what its one engine needs.
func tendMemory(e *engine.Engine) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	limits := &container{engine: e}
	limits.follow()
	go keepCeiling(ctx, limits)
	go releaseHeap(ctx, e)
	return stop
}

// keepCeiling never takes the engine lock, since a long script may have it, and may be what fills the memory.
func keepCeiling(ctx context.Context, c *container) {
	ticker := time.NewTicker(engine.TickInterval)
	defer ticker.Stop()
	collector := theCollector()
	defer collector.stayBelow(0)
	for {
		// Gaps can open within a tick, so with maxmemory they are also looked at after each collection.
		var (
			gaps      int64
			collected <-chan struct{}
		)
		if c.maxMemory > 0 {
			gaps = readHeapState().gaps
			collected = collector.ran
		}
		c.engine.Memory.NoteHeapGaps(gaps)
		// An operator who sets GOGC has chosen the headroom, and only the kernel's limit goes before that.
		collector.stayBelow(c.ceiling(collector.tunesPercent))
		select {
		case <-ctx.Done():
			return
		case <-collected:
		case <-ticker.C:
			c.follow()
		}
	}
}

func releaseHeap(ctx context.Context, e *engine.Engine) {
	ticker := time.NewTicker(releaseInterval)
	defer ticker.Stop()
	var heap heapKeeper
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		var data int64
		e.Interject(func() { data = e.Memory.HeapBytes() })
		heap.release(data)
	}
}

// heapKeeper keeps Go's heap close to the size of what is in it.
type heapKeeper struct {
	retained, allocated int64
	// lastAllocated is allocated at the last call of release.
	lastAllocated int64
	// overhead is what the heap retained beyond the data after it was last released.
	overhead  int64
	notBefore time.Time
}

func (h *heapKeeper) read() {
	samples := [...]metrics.Sample{
		{Name: "/gc/heap/allocs:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/unused:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples[:])
	h.allocated = int64(samples[0].Value.Uint64())
	h.retained = 0
	for _, sample := range samples[1:] {
		h.retained += int64(sample.Value.Uint64())
	}
}

// release returns unused heap to the system. Deleting allocates nothing, so the collector would not run by itself.
func (h *heapKeeper) release(data int64) {
	h.read()
	quiet := h.allocated-h.lastAllocated < minSurplus/4
	h.lastAllocated = h.allocated
	h.overhead = max(min(h.overhead, h.retained-data), 0)
	worthwhile := max(minSurplus, data/50)
	if !quiet {
		worthwhile = 8*minSurplus + data/2
	}
	started := time.Now()
	if h.retained-data-h.overhead < worthwhile || started.Before(h.notBefore) {
		return
	}
	debug.FreeOSMemory()
	// Pooled buffers outlive one collection.
	debug.FreeOSMemory()
	h.read()
	h.overhead, h.notBefore = h.retained-data, time.Now().Add(20*time.Since(started))
}
