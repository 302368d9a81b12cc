package server

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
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
	// A small heap that fills with garbage again within hurriedInterval gets hurriedFactor times as much room.
	hurriedInterval = 100 * time.Millisecond
	hurriedFactor   = 4
	// minSurplus is the least unused heap that is worth a collection of its own.
	minSurplus = 4 << 20
)

func (s *Server) keepHouse() {
	ticker := time.NewTicker(engine.TickInterval)
	defer ticker.Stop()
	startTuning()
	var heap heapKeeper
	for tick := 0; ; tick++ {
		select {
		case <-s.closed:
			return
		case <-ticker.C:
		}
		s.engine.Tick()
		if tick%5 == 0 {
			arena.Trim()
			heap.release(s.engine.HeapBytes())
		}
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
	h.allocated, h.retained = int64(samples[0].Value.Uint64()), 0
	for _, sample := range samples[1:] {
		h.retained += int64(sample.Value.Uint64())
	}
}

// startTuning sets the collector's headroom after each collection, unless the operator has set GOGC.
var startTuning = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		tune(tuning{})
	}
})

// tuning is the collector's setting, and when it last ran.
type tuning struct {
	percent int
	hurried bool
	at      time.Time
}

func tune(last tuning) {
	live := [...]metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live[:])
	next := tuning{percent: last.percent, at: time.Now()}
	took := next.at.Sub(last.at)
	next.hurried = took < hurriedInterval/hurriedFactor || last.hurried && took < hurriedInterval
	percent := int(min(minHeadroom*100/max(live[0].Value.Uint64(), 1), maxPercent))
	if next.hurried {
		percent *= hurriedFactor
	}
	// Setting it stops the world, so small changes wait.
	if percent = max(percent, headroomPercent); percent > last.percent*5/4 || percent < last.percent*4/5 || percent == headroomPercent && last.percent != percent {
		debug.SetGCPercent(percent)
		next.percent = percent
	}
	// Nothing points to this object, so its cleanup follows the next collection.
	runtime.AddCleanup(new(*byte), tune, next)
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
