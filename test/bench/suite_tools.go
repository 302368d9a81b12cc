//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/cairn/cairn/test/harness"
)

func toolSuites() []suite {
	withoutValkey := without("Valkey") // it cannot read Redis's newest format
	const against = " beside redis-check-rdb, on both cores"
	return []suite{
		{name: "analyze", title: "cairn analyze" + against, goal: goal{floor: 1}, unpinned: true, contenders: withoutValkey,
			rows: []row{toolRow("analyze")}},
		{name: "dump", title: "cairn dump to JSON Lines" + against, goal: goal{floor: 0.4}, unpinned: true, contenders: withoutValkey,
			rows: []row{toolRow("dump", "--format", "jsonl")}},
	}
}

// writeRDB has Redis write the file, and leaves it running, idle, until the trial ends.
func (t *trial) writeRDB() (path string, err error) {
	own := t.contender
	defer func() { t.contender = own }()
	redis, err := harness.FindTool("redis", "redis-server")
	if err != nil {
		return "", err
	}
	t.contender = contender{command: []string{redis}}
	if err := t.startSaved(mixedKeys(2_400_000)); err != nil {
		return "", err
	}
	return filepath.Join(t.server.Dir, "dump.rdb"), nil
}

func toolRow(args ...string) row {
	return row{"an RDB file of 2.4 M mixed keys", func(t *trial) error {
		checker, err1 := harness.FindTool("redis", "redis-check-rdb")
		path, err2 := t.writeRDB()
		if err := errors.Join(err1, err2); err != nil {
			return err
		}
		tool := exec.Command(checker, path)
		if t.contender.isCairn() {
			tool = exec.Command(t.contender.command[0], append(args, path)...)
		}
		var complaints bytes.Buffer
		tool.Stderr = &complaints
		elapsed, err := timed(tool.Run)
		if err != nil {
			return fmt.Errorf("%w: %s", err, &complaints)
		}
		busy := tool.ProcessState.UserTime() + tool.ProcessState.SystemTime()
		t.report(inMilliseconds(elapsed), milliseconds, note{"CPU ms", inMilliseconds(busy)})
		return nil
	}}
}
