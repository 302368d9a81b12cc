package tools

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

// outcome is how a run of cairn ended.
type outcome struct {
	stdout, stderr string
	status         int
}

func runWith(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(harness.Cairn(t), args...)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// cairn runs a subcommand that must succeed, and returns what it printed.
func cairn(t *testing.T, args ...string) string {
	t.Helper()
	o := runWith(t, "", args...)
	if o.status != 0 {
		t.Fatalf("cairn %q: status %d\n%.2000s%s", args, o.status, o.stdout, o.stderr)
	}
	return o.stdout
}

// refused runs a subcommand that must fail with a message that has the given words.
func refused(t *testing.T, words string, args ...string) {
	t.Helper()
	if o := runWith(t, "", args...); o.status == 0 || !strings.Contains(o.stderr, words) || strings.Contains(o.stderr, "goroutine") {
		t.Errorf("cairn %q: status %d and %q, want a failure with %q", args, o.status, o.stderr, words)
	}
}

func expectAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.3000s", part, text)
		}
	}
}

func newPath(t *testing.T, name string) string { return filepath.Join(t.TempDir(), name) }

func write(t *testing.T, name, contents string) string {
	t.Helper()
	path := newPath(t, name)
	harness.Check(t, os.WriteFile(path, []byte(contents), 0o600))
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	contents, err := os.ReadFile(path)
	harness.Check(t, err)
	return string(contents)
}

func export(t *testing.T, source string, flags ...string) string {
	t.Helper()
	out := newPath(t, "out.rdb")
	cairn(t, append([]string{"export", source, "--out", out}, flags...)...)
	return out
}

func restore(t *testing.T, source string) string {
	t.Helper()
	dir := newPath(t, "data")
	cairn(t, "restore", source, "--to", dir)
	return dir
}

// save has a peer write its RDB file, and returns a copy.
func save(t *testing.T, node *harness.Node) string {
	t.Helper()
	node.Client().Must("SAVE")
	return write(t, "dump.rdb", read(t, filepath.Join(node.Dir, "dump.rdb")))
}

// load starts a peer on an RDB file, which it checks in depth.
func load(t *testing.T, peer harness.Peer, file string) (*harness.Node, error) {
	t.Helper()
	node := peer.New(t, "--sanitize-dump-payload", "yes")
	harness.Check(t, os.WriteFile(filepath.Join(node.Dir, "dump.rdb"), []byte(read(t, file)), 0o600))
	return node, node.Start()
}

func loaded(t *testing.T, peer harness.Peer, file string) *harness.Client {
	t.Helper()
	node, err := load(t, peer, file)
	harness.Check(t, err)
	return node.Client()
}

func digest(c *harness.Client) string { return string(c.Must("DEBUG", "DIGEST").Text) }
