//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/cairn/cairn/test/harness"
)

func toolSuites() []suite {
	const (
		against = " beside redis-check-rdb, on both cores"
		keys    = 2_400_000
	)
	analyze := []string{"analyze"}
	dump := []string{"dump", "--format", "jsonl"}
	usual := []rdbFile{mixedFile(keys), uniquePrefixes(keys), hugeString, hugeHash, hugeElements}
	tenfold := []rdbFile{mixedFile(10 * keys), uniquePrefixes(10 * keys)}
	suites := []suite{
		{name: "analyze", title: "cairn analyze" + against, goal: goal{floor: 1}, rows: toolRows(reportTime, analyze, usual...)},
		{name: "analyze-memory", title: "Peak memory of cairn analyze" + against, goal: goal{ceiling: 200},
			rows: toolRows(reportPeak, analyze, usual...)},
		{name: "analyze-tenfold", title: "cairn analyze at ten times the keys" + against, goal: goal{floor: 1}, long: true,
			rows: toolRows(reportTime, analyze, tenfold...)},
		{name: "dump", title: "cairn dump to JSON Lines" + against, goal: goal{floor: 0.4}, rows: toolRows(reportTime, dump, usual[0])},
		{name: "dump-memory", title: "Peak memory of cairn dump" + against, goal: goal{ceiling: 200}, rows: toolRows(reportPeak, dump, usual...)},
	}
	for i := range suites {
		suites[i].unpinned, suites[i].contenders = true, without("Valkey") // it cannot read Redis's newest format
	}
	return suites
}

// cost is what one run of a tool took.
type cost struct {
	elapsed, busy time.Duration
	peakMB        float64
}

func reportTime(t *trial, c cost) {
	t.report(inMilliseconds(c.elapsed), milliseconds, note{"CPU ms", inMilliseconds(c.busy)}, note{"Peak MB", c.peakMB})
}

func reportPeak(t *trial, c cost) { t.report(c.peakMB, megabytes) }

func toolRows(report func(*trial, cost), args []string, files ...rdbFile) (rows []row) {
	for _, file := range files {
		rows = append(rows, row{file.name, func(t *trial) error {
			return t.withFile(file, func(path string) (err error) {
				var c cost
				if t.contender.isCairn() {
					c, err = runTool(exec.Command(t.contender.command[0], append(args, path)...))
				} else {
					c, err = runChecker("redis-check-rdb", path)
				}
				report(t, c)
				return err
			})
		}})
	}
	return rows
}

// withFile writes a file that lasts for as long as use runs.
func (t *trial) withFile(file rdbFile, use func(path string) error) error {
	dir, err := os.MkdirTemp(t.dir, "cairn-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := dir + "/dump.rdb"
	if err := file.write(t, path); err != nil {
		return err
	}
	return use(path)
}

// runTool watches the peak itself, since the one that wait4 gives starts at this process's own.
func runTool(tool *exec.Cmd) (c cost, err error) {
	var complaints bytes.Buffer
	tool.Stderr = &complaints
	start := time.Now()
	ended := make(chan error)
	if err := tool.Start(); err != nil {
		return c, err
	}
	go func() { ended <- tool.Wait() }()
	for poll := time.Tick(5 * time.Millisecond); ; {
		select {
		case <-poll:
			if peak, err := harness.MemoryField(tool.Process.Pid, "status", "VmHWM"); err == nil { // It may just have ended.
				c.peakMB = max(c.peakMB, peak/1e6)
			}
		case err := <-ended:
			if err != nil {
				return c, fmt.Errorf("%w: %s", err, &complaints)
			}
			c.elapsed, c.busy = time.Since(start), tool.ProcessState.UserTime()+tool.ProcessState.SystemTime()
			return c, nil
		}
	}
}
