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
	patience = 10 * time.Second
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
	// If some are left for good, the end of the check says so.
	settles(func() bool { return runtime.NumGoroutine() <= goroutines })
	before := measure(t)
	before.goroutines = goroutines
	before.arenas = 0
	for range rounds {
		checkDescriptors(t, before.descriptors, work)
		runtime.GC()
	}
	if !settles(func() bool { return !measure(t).exceeds(before) }) {
		var stacks strings.Builder
		_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1) // a Builder cannot fail
		t.Fatalf("the process had %+v, and now has %+v\n%s", before, measure(t), &stacks)
	}
}

// checkDescriptors runs work with the collector off, which would close the descriptors that were forgotten.
func checkDescriptors(t *testing.T, most int, work func()) {
	t.Helper()
	percent := debug.SetGCPercent(-1)
	defer debug.SetGCPercent(percent)
	work()
	if !settles(func() bool { return countDescriptors(t) <= most }) {
		t.Fatalf("the process had %d descriptors, and now has %d", most, countDescriptors(t))
	}
}

func settles(isSettled func() bool) bool {
	for began := time.Now(); !isSettled(); time.Sleep(time.Millisecond) {
		if time.Since(began) > patience {
			return false
		}
	}
	return true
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
