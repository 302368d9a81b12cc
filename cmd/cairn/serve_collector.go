package main

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/cairn/cairn/aof/bell"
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

	// A ceiling squeezes the headroom to one part in squeezedPart of the heap and squeezedHeadroom, and no
	// further. Collecting without pause would not make the data fit, and would leave no time to evict any.
	squeezedPart     = 32
	squeezedHeadroom = 3 << 20
	// The runtime aims about this share below its limit.
	runtimeReserve = 0.03
	// programMemory is about what the program's code and constants keep resident.
	programMemory = 24 << 20
)

// collector tunes Go's collector, of which the process has one, after each collection.
// What the operator has set in GOGC or GOMEMLIMIT stays.
type collector struct {
	tunesPercent, tunesLimit bool
	// ran is signalled after each collection.
	ran bell.Bell

	mu      sync.Mutex
	percent int
	hurried bool
	ranAt   time.Time
	// ceiling is the resident memory to stay below, or 0. limit is what the runtime has been given for that.
	ceiling, limit int64
}

var theCollector = sync.OnceValue(func() *collector {
	c := &collector{tunesPercent: os.Getenv("GOGC") == "", tunesLimit: os.Getenv("GOMEMLIMIT") == "", limit: math.MaxInt64}
	c.ran = bell.New()
	c.afterCollection()
	return c
})

// heapState is the memory that the runtime holds.
type heapState struct {
	// live is the objects that the last collection kept.
	// gaps is the free places in their spans, but for those that will be filled before the next one.
	live, gaps int64
	// overhead is all free places in spans, stacks and metadata.
	overhead int64
}

func readHeapState() heapState {
	samples := [...]metrics.Sample{
		{Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/heap/unused:bytes"},
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/gc/heap/goal:bytes"},
	}
	metrics.Read(samples[:])
	size := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	toCome := max(size(6)-size(5), 0)
	return heapState{live: size(0), gaps: max(size(1)-toCome, 0), overhead: size(2) - size(3) - size(4) - size(5)}
}

func (c *collector) afterCollection() {
	c.mu.Lock()
	defer c.mu.Unlock()
	heap := readHeapState()
	if c.tunesPercent {
		c.tunePercent(heap.live)
	}
	c.tuneLimit(heap)
	c.ran.Ring()
	// Nothing points to this object, so its cleanup follows the next collection.
	runtime.AddCleanup(new(*byte), (*collector).afterCollection, c)
}

func (c *collector) tunePercent(live int64) {
	now := time.Now()
	took := now.Sub(c.ranAt)
	c.ranAt = now
	c.hurried = took < hurriedInterval/hurriedFactor || c.hurried && took < hurriedInterval
	percent := int(min(minHeadroom*100/max(live, 1), maxPercent))
	if c.hurried {
		percent *= hurriedFactor
	}
	percent = max(percent, headroomPercent)
	// Setting it stops the world, so small changes wait.
	if percent > c.percent*5/4 || percent < c.percent*4/5 || percent == headroomPercent && c.percent != percent {
		debug.SetGCPercent(percent)
		c.percent = percent
	}
}

// stayBelow sets the ceiling. It is called on every tick, since the arenas grow without a collection.
func (c *collector) stayBelow(ceiling int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ceiling != 0 || c.ceiling != 0 {
		c.ceiling = ceiling
		c.tuneLimit(readHeapState())
	}
}

func (c *collector) tuneLimit(heap heapState) {
	if !c.tunesLimit {
		return
	}
	limit := runtimeLimit(c.ceiling, arena.Resident()+programMemory, heap)
	// This stops the world too.
	if change := max(limit-c.limit, c.limit-limit); change > max(limit/128, squeezedHeadroom/4) {
		debug.SetMemoryLimit(limit)
		c.limit = limit
	}
}

// runtimeLimit is what a ceiling leaves for the runtime, beside the memory that is outside it.
func runtimeLimit(ceiling, outside int64, heap heapState) int64 {
	if ceiling == 0 {
		return math.MaxInt64
	}
	leastHeap := heap.live + heap.live/squeezedPart + squeezedHeadroom
	return max(ceiling-outside, heap.overhead+int64(float64(leastHeap)/(1-runtimeReserve)))
}
