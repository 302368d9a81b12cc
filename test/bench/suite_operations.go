//go:build linux

package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/cairn/cairn/test/harness"
)

const operationKeys = million

// An operation is one of Cairn's offline commands, beside the nearest that Redis has.
// In args, SOURCE stands for the input and OUT for a path that does not exist.
type operation struct {
	name, args string
	peer       func(t *trial, source string) (time.Duration, error)
}

var fileOperations = []operation{
	{"inspect, beside redis-check-rdb", "inspect SOURCE", checkRDB},
	{"verify, beside redis-check-rdb", "verify SOURCE", checkRDB},
	{"get, beside redis-check-rdb", "get SOURCE user:0", checkRDB},
	{"dump as CSV, beside redis-check-rdb", "dump SOURCE --format csv", checkRDB},
	{"dump as RESP, beside redis-check-rdb", "dump SOURCE --format resp", checkRDB},
	{"diff, beside redis-check-rdb of each", "diff SOURCE SOURCE", func(t *trial, path string) (time.Duration, error) {
		first, err1 := checkRDB(t, path)
		second, err2 := checkRDB(t, path)
		return first + second, errors.Join(err1, err2)
	}},
	{"export, beside a start and SAVE", "export SOURCE --out OUT", startAndSave},
	{"restore, beside a start and SAVE", "restore SOURCE --to OUT", startAndSave},
}

var directoryOperations = []operation{
	{"verify, beside redis-check-aof", "verify SOURCE", checkAOF},
	{"log of one key, beside redis-check-aof", "log SOURCE --key user:0", checkAOF},
	{"backup, beside SAVE", "backup SOURCE --out OUT", func(t *trial, _ string) (time.Duration, error) {
		return timed(func() error { return t.do("SAVE") })
	}},
	{"inspect, beside a start", "inspect SOURCE", func(t *trial, _ string) (time.Duration, error) { return t.restart() }},
	{"export, beside a start and SAVE", "export SOURCE --out OUT", restartAndSave},
	{"restore, beside a start and SAVE", "restore SOURCE --to OUT", restartAndSave},
}

func operationSuites() []suite {
	return []suite{{name: "operations", title: "The other offline commands on 1 M mixed keys, on both cores",
		unpinned: true, contenders: without("Valkey"), rows: []row{
			{"RDB file", func(t *trial) error {
				return t.withFile(mixedFile(operationKeys), func(path string) error { return t.operate(fileOperations, path) })
			}},
			{"log", func(t *trial) error {
				if err := t.start(logging("everysec"), mixedKeys(operationKeys)...); err != nil {
					return err
				}
				return t.operate(directoryOperations, t.server.Dir)
			}},
		}}}
}

// operate reports a sample for each operation.
func (t *trial) operate(operations []operation, source string) error {
	row := t.rowName
	for _, o := range operations {
		run := o.peer
		if t.contender.isCairn() {
			run = o.run
		}
		elapsed, err := run(t, source)
		if err != nil {
			return err
		}
		t.rowName = row + ": " + o.name
		t.report(inMilliseconds(elapsed), milliseconds)
	}
	return nil
}

func (o operation) run(t *trial, source string) (time.Duration, error) {
	dir, err := os.MkdirTemp(t.dir, "cairn-bench-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	args := strings.Fields(o.args)
	paths := strings.NewReplacer("SOURCE", source, "OUT", filepath.Join(dir, "out"))
	for i := range args {
		args[i] = paths.Replace(args[i])
	}
	c, err := runTool(exec.Command(t.contender.command[0], args...))
	return c.elapsed, err
}

func runChecker(name, path string) (cost, error) {
	checker, err := harness.FindTool("redis", name)
	if err != nil {
		return cost{}, err
	}
	return runTool(exec.Command(checker, path))
}

func checkRDB(_ *trial, path string) (time.Duration, error) {
	c, err := runChecker("redis-check-rdb", path)
	return c.elapsed, err
}

func checkAOF(_ *trial, dir string) (time.Duration, error) {
	c, err := runChecker("redis-check-aof", filepath.Join(dir, "appendonlydir", "appendonly.aof.manifest"))
	return c.elapsed, err
}

// startAndSave has Redis load an RDB file and write another.
func startAndSave(t *trial, path string) (time.Duration, error) {
	if err := t.start(snapshotsOnly); err != nil {
		return 0, err
	}
	if err := errors.Join(t.control.Close(), t.server.Stop(), os.Link(path, filepath.Join(t.server.Dir, "dump.rdb"))); err != nil {
		return 0, err
	}
	return timed(func() error {
		if err := t.launch(); err != nil {
			return err
		}
		return t.do("SAVE")
	})
}

func restartAndSave(t *trial, _ string) (time.Duration, error) {
	starting, err := t.restart()
	if err != nil {
		return 0, err
	}
	saving, err := timed(func() error { return t.do("SAVE") })
	return starting + saving, err
}
