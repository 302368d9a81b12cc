// Package harness runs Cairn, Redis and Valkey as real processes on free
// loopback ports, and talks to them over real sockets.
//
// Tests use Node and Client, which fail the test on an error:
//
//	node := harness.StartCairn(t, "--appendfsync", "always")
//	node.Client().Expect("+OK", "SET", "k", "v")
//	node.Crash()
//	node.Client().Expect(`"v"`, "GET", "k")
//
// The benchmark and goroutines use Server and Conn, which return errors.
package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/cairn/cairn/engine/invariants"
	"golang.org/x/sys/unix"
)

// Root returns the directory that holds go.mod.
var Root = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("go env GOMOD: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(out))), nil
})

// BuildCairn builds the binary, once per process, and returns its path. Test
// packages share the file, so that only the first of them pays for linking.
var BuildCairn = sync.OnceValues(func() (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "bin", "test")
	cgo := "CGO_ENABLED=0"
	if Race {
		dir = filepath.Join(dir, "race")
		cgo = "CGO_ENABLED=1"
	}
	tags := "-tags="
	if invariants.Enabled {
		dir = filepath.Join(dir, "invariants")
		tags += "invariants"
	}
	if err := errors.Join(dependOnSources(root), os.MkdirAll(dir, 0o755)); err != nil {
		return "", err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return "", err
	}
	binary := filepath.Join(dir, "cairn")
	build := exec.Command("go", "build", "-buildvcs=false", tags, fmt.Sprint("-race=", Race), "-o", binary, "./cmd/cairn")
	build.Dir = root
	build.Env = append(os.Environ(), cgo)
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building cairn: %w\n%s", err, out)
	}
	return binary, nil
})

// dependOnSources lists every source directory. `go test` reuses a result
// unless a directory that the test opened has changed, and it cannot see what
// a child process compiles.
func dependOnSources(root string) error {
	return filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		return err
	})
}

// FindTool returns the path of a program that `.ci/run tools` installs into the given folder.
// It does not search PATH: the tests need these very versions.
func FindTool(folder, program string) (string, error) {
	tools := os.Getenv("CAIRN_TOOLS")
	if tools == "" {
		tools = filepath.Join(os.Getenv("HOME"), ".cache", "cairn-tools")
	}
	path, err := exec.LookPath(filepath.Join(tools, folder, "bin", program))
	if err != nil {
		return "", fmt.Errorf("%s is missing; `.ci/run tools` installs it: %w", program, err)
	}
	return path, nil
}

// Tool is FindTool for a test, which is Missing the program if it is not there.
func Tool(t testing.TB, folder, program string) string {
	t.Helper()
	path, err := FindTool(folder, program)
	if err != nil {
		Missing(t, err)
	}
	return path
}

// Missing skips a test that lacks an outside program, or fails it under CI=true.
func Missing(t testing.TB, reason error) {
	t.Helper()
	if isCI() {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Slow skips a test except under CI=true, to keep `make test` short.
func Slow(t testing.TB) {
	t.Helper()
	if !isCI() {
		t.Skip("this test is slow; CI=true runs it")
	}
}

// Size is how much a test does: full under CI=true, and otherwise short, to keep `make test` so.
func Size(short, full int) int {
	if isCI() {
		return full
	}
	return short
}

func isCI() bool { return os.Getenv("CI") == "true" }

// Cairn returns the path of the built binary. Under Race, a race in any of its processes fails the test.
func Cairn(t testing.TB) string {
	t.Helper()
	binary, err := BuildCairn()
	Check(t, err)
	if Race {
		return watchForRaces(t, binary)
	}
	return binary
}

// Check ends the test if err is not nil.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
