package server

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/arena"
)

const (
	// The heap is mostly pointer-free nodes, so collecting often is cheap. The
	// headroom is a tenth of it, or minHeadroom where that would mean constant collection.
	headroomPercent = 10
	minHeadroom     = 4 << 20
	maxPercent      = 200
	// minSurplus is the least unused heap that is worth a collection of its own.
	minSurplus = 4 << 20
)

func (s *Server) keepHouse() {
	ticker := time.NewTicker(engine.TickInterval)
	defer ticker.Stop()
	heap := heapKeeper{tunes: os.Getenv("GOGC") == ""}
	for tick := 0; ; tick++ {
		select {
		case <-s.closed:
			return
		case <-ticker.C:
		}
		s.engine.Tick()
		heap.read()
		heap.tune()
		if tick%5 == 0 {
			arena.Trim()
			heap.release(s.engine.HeapBytes())
		}
	}
}

// heapKeeper keeps Go's heap close to the size of what is in it.
type heapKeeper struct {
	tunes   bool
	percent int

	live, retained, allocated int64
	// lastAllocated is allocated at the last call of release.
	lastAllocated int64
	// overhead is what the heap retained beyond the data after it was last released.
	overhead  int64
	notBefore time.Time
}

func (h *heapKeeper) read() {
	samples := [...]metrics.Sample{
		{Name: "/gc/heap/live:bytes"},
		{Name: "/gc/heap/allocs:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/unused:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples[:])
	h.live, h.allocated, h.retained = int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64()), 0
	for _, sample := range samples[2:] {
		h.retained += int64(sample.Value.Uint64())
	}
}

func (h *heapKeeper) tune() {
	percent := int(min(max(minHeadroom*100/max(h.live, 1), headroomPercent), maxPercent))
	// Setting it stops the world, so small changes wait.
	if h.tunes && (percent > h.percent*5/4 || percent < h.percent*4/5 || percent == headroomPercent && h.percent != percent) {
		debug.SetGCPercent(percent)
		h.percent = percent
	}
}

// release returns unused heap to the system. Deleting allocates nothing, so the collector would not run by itself.
func (h *heapKeeper) release(data int64) {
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
