//go:build linux

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/test/harness"
)

// cores are CPU numbers.
type cores []int

// findCores returns the first two cores that this process may use.
func findCores() (found cores, err error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return nil, err
	}
	if allowed.Count() < 2 {
		return nil, errors.New("the benchmark needs two cores")
	}
	for cpu := 0; len(found) < 2; cpu++ {
		if allowed.IsSet(cpu) {
			found = append(found, cpu)
		}
	}
	return found, nil
}

// command returns a command line that runs on these cores from its first instruction.
func (c cores) command(args ...string) []string {
	list := strings.Trim(strings.ReplaceAll(fmt.Sprint([]int(c)), " ", ","), "[]")
	return append([]string{"taskset", "-c", list}, args...)
}

// pinSelf moves every thread of this process. New threads inherit the setting.
func (c cores) pinSelf() error {
	runtime.GOMAXPROCS(4) // a sampler must not wait behind the load generator for a processor
	var set unix.CPUSet
	for _, cpu := range c {
		set.Set(cpu)
	}
	threads, err := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		id, parseErr := strconv.Atoi(thread.Name())
		err = errors.Join(err, parseErr, unix.SchedSetaffinity(id, &set))
	}
	return err
}

// cpuTime returns the time that a process has run, all its threads together.
func cpuTime(pid int) (time.Duration, error) {
	const schedulerClock = 2 // as clock_getcpuclockid(3) builds the id
	var now unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &now)
	return time.Duration(now.Nano()), err
}

func (t *trial) resident() (float64, error) {
	return harness.MemoryField(t.server.Pid(), "status", "VmRSS")
}

// footprint is the memory of the server and its forked children, with shared pages counted once.
func (t *trial) footprint() (float64, error) {
	pid := t.server.Pid()
	total, err := harness.MemoryField(pid, "smaps_rollup", "Pss")
	if err != nil {
		return 0, err
	}
	children, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	for child := range strings.FieldsSeq(string(children)) {
		id, _ := strconv.Atoi(child)
		size, _ := harness.MemoryField(id, "smaps_rollup", "Pss") // a child that has just ended takes nothing
		total += size
	}
	return total, err
}

// diskUse counts a file once, however many links it has.
func (t *trial) diskUse() (float64, error) {
	seen := map[uint64]bool{}
	total := 0.0
	err := filepath.WalkDir(t.server.Dir, func(path string, _ fs.DirEntry, err error) error {
		var stat unix.Stat_t
		if err == nil {
			err = unix.Lstat(path, &stat)
		}
		if err == nil && !seen[stat.Ino] {
			seen[stat.Ino] = true
			total += float64(stat.Blocks) * 512
		}
		if errors.Is(err, fs.ErrNotExist) { // pruned meanwhile
			return nil
		}
		return err
	})
	return total, err
}
