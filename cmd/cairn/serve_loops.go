package main

import (
	"cmp"
	"runtime"

	"github.com/cairn/cairn/engine/config"
)

// provideForLoops returns how many event loops the server gets, and raises GOMAXPROCS to what they need.
func provideForLoops(c *config.Config) int {
	if runtime.GOOS != "linux" {
		return 0
	}
	// The engine lock gives more loops little to do, and clients need cores as well.
	count := cmp.Or(c.IOThreads, min(max(runtime.GOMAXPROCS(0)/2, 1), 4))
	// A loop and its committer sit in system calls, each on a processor of Go's
	// that nothing else could use for a while. Even on one core, keep one spare.
	if needed := 2*count + 1; runtime.GOMAXPROCS(0) < needed {
		runtime.GOMAXPROCS(needed)
	}
	return count
}
