package arena

import (
	"fmt"
	"os"
	"testing"
)

func residentBytes(t *testing.T) int {
	t.Helper()
	text, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		t.Fatal(err)
	}
	var total, resident int
	if _, err := fmt.Sscan(string(text), &total, &resident); err != nil {
		t.Fatal(err)
	}
	return resident * os.Getpagesize()
}

func TestNearlyEmptyArenasTakeOnlyTheMemoryThatTheyTouch(t *testing.T) {
	arenas := make([]Arena, 1000)
	before := residentBytes(t)
	for i := range arenas {
		a := &arenas[i]
		a.Bytes(a.Alloc(20))[0] = 1
		t.Cleanup(a.Drop)
	}
	// Each also has a few kilobytes of its own.
	if grown := residentBytes(t) - before; grown > len(arenas)*(os.Getpagesize()+pageSize/4) {
		t.Errorf("%d arenas of one small block each took %d bytes", len(arenas), grown)
	}
}
