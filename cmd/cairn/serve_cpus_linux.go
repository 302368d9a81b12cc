package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"
)

// confineToCPUs keeps every thread on the processors given, if there are any.
func confineToCPUs(cpus []int) error {
	if len(cpus) == 0 {
		return nil
	}
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	// A thread inherits its maker's set, so a pass that finds no new thread has reached them all.
	confined := map[int]bool{}
	for before := -1; len(confined) > before; {
		before = len(confined)
		threads, err := os.ReadDir("/proc/self/task")
		if err != nil {
			return err
		}
		for _, thread := range threads {
			id, _ := strconv.Atoi(thread.Name()) // every name there is a number
			err := unix.SchedSetaffinity(id, &set)
			if err != nil && !errors.Is(err, unix.ESRCH) {
				return fmt.Errorf("the process can use none of these processors: %w", err)
			}
			confined[id] = true
		}
	}
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.SetDefaultGOMAXPROCS()
	}
	return nil
}
