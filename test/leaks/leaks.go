// Package leaks checks that some work leaves no goroutine, descriptor or memory in the process.
package leaks

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/engine/arena"
)

const (
	// heapNoise is what the runtime and the libraries keep for themselves. An empty engine is larger.
	heapNoise = 200 << 10
	// patience is for goroutines that have been told to end. It is shorter than any timer that could hide a leak.
	patience = 5 * time.Second
)

// usage is what the process has at one moment.
type usage struct {
	goroutines, descriptors int
	heap, arenas            int64
}

// Check runs work once, to fill caches, and then so many rounds more. No other test may run beside it.
func Check(t *testing.T, rounds int, work func()) {
	t.Helper()
	goroutines := runtime.NumGoroutine()
	work()
	before := measure(t)
	before.goroutines = goroutines
	before.arenas = 0
	for range rounds {
		// A collection would close the descriptors that were forgotten.
		percent := debug.SetGCPercent(-1)
		work()
		open := countDescriptors(t)
		debug.SetGCPercent(percent)
		if open > before.descriptors {
			t.Fatalf("the process had %d descriptors, and now has %d", before.descriptors, open)
		}
		runtime.GC()
	}
	deadline := time.Now().Add(patience)
	for after := measure(t); after.exceeds(before); after = measure(t) {
		if time.Now().After(deadline) {
			var stacks strings.Builder
			_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1) // a Builder cannot fail
			t.Fatalf("the process had %+v, and now has %+v\n%s", before, after, &stacks)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (u usage) exceeds(before usage) bool {
	return u.goroutines > before.goroutines || u.heap > before.heap+heapNoise || u.arenas > before.arenas
}

func measure(t *testing.T) usage {
	t.Helper()
	// Pooled buffers outlive one collection.
	runtime.GC()
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return usage{runtime.NumGoroutine(), countDescriptors(t), int64(memory.HeapAlloc), arena.Resident()}
}

func countDescriptors(t *testing.T) int {
	t.Helper()
	descriptors, err := os.ReadDir("/dev/fd")
	if err != nil {
		t.Fatal(err)
	}
	return len(descriptors)
}
