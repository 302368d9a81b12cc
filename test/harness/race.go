package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// raceLauncher takes the place of the binary. The detector writes each report to a file as soon as it has
// one. The exit status would not do, because most servers are killed, and some programs are run by shell scripts.
const raceLauncher = `#!/bin/sh
GORACE="log_path='%s' atexit_sleep_ms=0" exec '%s' "$@"
`

// watchForRaces returns a program that runs binary. The test fails at its end if any
// process of that program has reported a race. Those that were started later have been killed by then.
func watchForRaces(t testing.TB, binary string) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "cairn-race-") //nolint:usetesting // a test's own folder may have signs that a shell takes for its own
	Check(t, err)
	reports := filepath.Join(dir, "report")
	t.Cleanup(func() {
		defer os.RemoveAll(dir)
		paths, err := filepath.Glob(reports + ".*")
		Check(t, err)
		for _, path := range paths {
			report, err := os.ReadFile(path)
			Check(t, err)
			t.Errorf("the race detector of Cairn's process %s reports:\n%s", filepath.Ext(path)[1:], report)
		}
	})
	launcher := filepath.Join(dir, "cairn")
	// A child that another test forked meanwhile would have the file open for writing, and then it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	Check(t, os.WriteFile(launcher, fmt.Appendf(nil, raceLauncher, reports, binary), 0o700))
	return launcher
}
