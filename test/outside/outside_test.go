// Package outside checks that another module can use the public packages.
package outside

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	// The other module's test needs these in the module cache, and a change to them must run it again.
	_ "github.com/redis/go-redis/v9"

	_ "github.com/cairn/cairn/test/cairntest"
	"github.com/cairn/cairn/test/harness"
)

const module = "github.com/cairn/cairn"

func TestAnotherModuleUsesThePublicPackages(t *testing.T) {
	checkout, err := filepath.Abs("../..")
	harness.Check(t, err)
	dir := t.TempDir()
	harness.Check(t, os.CopyFS(dir, os.DirFS("testdata")))
	// Cairn's own requirements stand in for those that `go mod tidy` would fetch.
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(filepath.Join(checkout, name))
		harness.Check(t, err)
		harness.Check(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	runGo(t, dir, "mod", "edit", "-module", "example.com/program", "-require", module+"@v0.0.0", "-replace", module+"="+checkout)

	output := runGo(t, dir, "test", "-v", "-vet=off", ".")
	if passed := strings.Count(output, "--- PASS"); passed != 2 {
		t.Errorf("%d of its tests have passed:\n%s", passed, output)
	}
}

func runGo(t *testing.T, dir string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Dir = dir
	command.Env = append(os.Environ(), "GOPROXY=off", "GOWORK=off", "GOTOOLCHAIN=local")
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", args[0], err, output)
	}
	return string(output)
}
