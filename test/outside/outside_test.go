// Package outside checks that another module can use the public packages.
package outside

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	// The other module needs these in the module cache, and a change to them must run this test again.
	_ "github.com/redis/go-redis/v9"

	_ "github.com/cairn/cairn/test/cairntest"
	"github.com/cairn/cairn/test/harness"
)

const module = "github.com/cairn/cairn"

func TestAnotherModuleRunsTheManualsExamples(t *testing.T) {
	harness.Slow(t)
	checkout, err := harness.Root()
	harness.Check(t, err)
	dir := t.TempDir()
	examples := harness.CodeBlocks(t, "embedding.md", "go")
	for i, name := range []string{"main.go", "main_test.go"} {
		harness.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(examples[i]), 0o600))
	}
	// Cairn's own requirements stand in for those that `go mod tidy` would fetch.
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(filepath.Join(checkout, name))
		harness.Check(t, err)
		harness.Check(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	runGo(t, dir, "mod", "edit", "-module", "example.com/program", "-require", module+"@v0.0.0", "-replace", module+"="+checkout)

	if output := runGo(t, dir, "run", "."); output != "1 <nil>\nget starts: 1\n" {
		t.Errorf("the program prints %q", output)
	}
	if output := runGo(t, dir, "test", "-v", "-vet=off", "."); !strings.Contains(output, "--- PASS") {
		t.Errorf("no test has run:\n%s", output)
	}
}

// claimsProcess matches the calls that only the owner of a process may make.
var claimsProcess = regexp.MustCompile(
	`"os/signal"|\b(os\.(Exit|Chdir|Setenv)|log\.Fatal\w*|slog\.SetDefault|debug\.Set\w+|runtime\.SetDefaultGOMAXPROCS)\(|runtime\.GOMAXPROCS\([^0]`)

func TestNothingThatANodeImportsClaimsTheProcess(t *testing.T) {
	const ownFiles = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`
	for path := range strings.Lines(runGo(t, ".", "list", "-deps", "-f", ownFiles, module+"/test/cairntest")) {
		path = strings.TrimSpace(path)
		source, err := os.ReadFile(path)
		harness.Check(t, err)
		if call := claimsProcess.Find(source); call != nil {
			t.Errorf("%s has %s, which belongs in cmd/cairn", path, call)
		}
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
