package durability

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

// outcome is how one run of a tool ended.
type outcome struct {
	t              *testing.T
	stdout, stderr string
	status         int
}

func cairn(t *testing.T, args ...string) outcome {
	t.Helper()
	return run(t, exec.Command(harness.Cairn(t), args...))
}

func run(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{t, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// exits checks the status, and that the output mentions all the phrases.
func (o outcome) exits(status int, phrases ...string) outcome {
	o.t.Helper()
	if o.status != status {
		o.t.Fatalf("exit status %d, want %d\n%.2000s%s", o.status, status, o.stdout, o.stderr)
	}
	mentions(o.t, o.stdout+o.stderr, phrases...)
	return o
}

func decode[T any](o outcome) (result T) {
	o.t.Helper()
	harness.Check(o.t, json.Unmarshal([]byte(o.stdout), &result))
	return result
}

func mentions(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("%q is not in:\n%.3000s", phrase, text)
		}
	}
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "new") }

func nodeOn(t *testing.T, dir string, directives ...string) *harness.Node {
	node := harness.NewCairn(t, directives...)
	node.Dir = dir
	return node
}

func serveOn(t *testing.T, dir string, directives ...string) *harness.Client {
	t.Helper()
	node := nodeOn(t, dir, directives...)
	harness.Check(t, node.Start())
	return node.Client()
}

func refusesToServe(t *testing.T, dir string, phrases ...string) {
	t.Helper()
	node := nodeOn(t, dir)
	if node.Start() == nil || node.Wait() == nil {
		t.Fatalf("the server did not refuse %s:\n%s", dir, node.Output())
	}
	mentions(t, node.Output(), phrases...)
}

func sameContents(t *testing.T, want harness.Contents, c *harness.Client) {
	t.Helper()
	if diff := want.Diff(c.Contents(), 0); diff != "" {
		t.Fatal(diff)
	}
}

// populate writes keys of all types, with a mark that tells one call from another.
func populate(c *harness.Client, mark string) {
	c.Must("SET", "string:"+mark, mark, "EX", "100000")
	c.Must("INCR", "calls")
	c.Must("RPUSH", "marks", mark)
	c.Must("HSET", "hash", mark, "field")
	c.Must("SADD", "set:"+mark, "1", mark)
	c.Must("ZADD", "zset", "1.5", mark)
	c.Must("SET", "moved:"+mark, "x")
	c.Must("MOVE", "moved:"+mark, "3")
}

// noise does not compress.
func noise(seed, size int) string {
	var text []byte
	for block := sha256.Sum256(fmt.Append(nil, seed)); len(text) < size; block = sha256.Sum256(block[:]) {
		text = append(text, block[:]...)
	}
	return string(text[:size])
}

func info(t *testing.T, c *harness.Client, field string) int64 {
	t.Helper()
	n, err := c.InfoInt("persistence", field)
	harness.Check(t, err)
	return n
}

// files returns the checksums of all files under dir, by their relative paths.
func files(t *testing.T, dir string) map[string][32]byte {
	t.Helper()
	sums := map[string][32]byte{}
	harness.Check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(dir, name))
			sums[name] = sha256.Sum256(data)
		}
		return err
	}))
	return sums
}

// unchanged returns a check that dir is still as it is now.
func unchanged(t *testing.T, dir string) func() {
	before := files(t, dir)
	return func() {
		t.Helper()
		if after := files(t, dir); !maps.Equal(before, after) {
			t.Fatalf("%s was changed: it held %v, and holds %v", dir, slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after)))
		}
	}
}

func glob(t *testing.T, parts ...string) []string {
	t.Helper()
	matches, err := filepath.Glob(filepath.Join(parts...))
	harness.Check(t, err)
	return matches
}

func last(paths []string) string { return paths[len(paths)-1] }

// flipAt changes one bit in place, so that every hard link to the file shows it.
func flipAt(path string, offset int64) error {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	var b [1]byte
	if _, err = f.ReadAt(b[:], offset); err == nil {
		_, err = f.WriteAt([]byte{b[0] ^ 0x10}, offset)
	}
	return errors.Join(err, f.Close())
}

// flipText damages the first place at which the file holds text.
func flipText(t *testing.T, path, text string) (offset int) {
	t.Helper()
	data, err := os.ReadFile(path)
	harness.Check(t, err)
	offset = bytes.Index(data, []byte(text))
	harness.Check(t, flipAt(path, int64(offset)))
	return offset
}
