package durability

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/cairn/cairn/test/harness"
)

func TestVerifyFindsDamageAtTheStartOfTheHistory(t *testing.T) {
	t.Parallel()
	original, _ := stoppedDirectory(t)
	dir := copyOf(t, original)
	oldest := glob(t, dir, "log", "*.log*")[0]
	harness.Check(t, flipAt(oldest, 20))
	cairn(t, "verify", dir).exits(1, oldest, "its latest data is whole")
	cairn(t, "log", dir).exits(1, oldest, "fourth")

	dir = copyOf(t, original)
	// The last two runs have a segment each. The first has more only if a spare was ready at a SAVE.
	segments := glob(t, dir, "log", "*.log*")
	for _, segment := range segments[:len(segments)-2] {
		harness.Check(t, os.Remove(segment))
	}
	cairn(t, "verify", dir).exits(1, glob(t, dir, "snapshots", "*")[0], "its latest data is whole")
}

// A plain SAVE would link to the damaged layer, and so leave a directory that no server starts on.
func TestTheAdviceForARunningServerMendsItsDirectory(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t, "--history-retention", "0")
	c := node.Client()
	for i := range 20 {
		c.Must("SET", strconv.Itoa(i), noise(i, 10_000))
	}
	// The snapshot must be the only copy. A SAVE that comes before the log's spare is ready leaves the log as another.
	c.Must("ERASEHISTORY")
	harness.Check(t, flipAt(last(glob(t, node.Dir, "snapshots", "*", "*.sst")), 100_000))
	cairn(t, "verify", node.Dir).exits(1, "do not stop it")
	advice := cairn(t, "repair", node.Dir, "--to", newPath(t)).exits(1, "do not stop it").stderr
	for _, quoted := range regexp.MustCompile("`([A-Z][^`]*)`").FindAllStringSubmatch(advice, -1) {
		c.Must(strings.Fields(quoted[1])...)
	}
	harness.Eventually(t, "the directory is sound", func() bool { return cairn(t, "verify", node.Dir).status == 0 })
	want := c.Contents()
	node.Crash()
	sameContents(t, want, node.Client())
}

func TestLogSaysWhyItListsNothing(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t, "--history-retention", "0")
	node.Client().Must("SET", "k", "v")
	node.Client().Must("DEL", "k")
	if o := cairn(t, "log", node.Dir, "--key", "k").exits(0, "DEL k"); o.stderr != "" {
		t.Errorf("a whole log comes with %q", o.stderr)
	}
	cairn(t, "log", node.Dir, "--command", "flushal").exits(1, "no command")
	cairn(t, "log", node.Dir, "--since", "1m ago", "--until", "1h ago").exits(1, "later than")
	harness.Eventually(t, "the first segment is pruned", func() bool {
		node.Client().Must("SAVE")
		return len(glob(t, node.Dir, "log", "000000000001.*")) == 0
	})
	o := cairn(t, "log", node.Dir, "--key", "k", "--since", "1h ago").exits(0)
	mentions(t, o.stderr, "record 3")
	if o.stdout != "" {
		t.Errorf("the note is mixed with the writes: %q", o.stdout)
	}
}

func TestNoToolWritesAmongTheFilesOfItsSource(t *testing.T) {
	t.Parallel()
	dir, _ := stoppedDirectory(t)
	defer unchanged(t, dir)()
	for _, to := range []string{filepath.Join(dir, "new"), filepath.Join(dir, "log", "new"), filepath.Join(dir, "snapshots", "a", "b")} {
		cairn(t, "restore", dir, "--to", to, "--dry-run").exits(1, "a place apart")
		cairn(t, "restore", dir, "--to", to).exits(1, "a place apart")
		cairn(t, "repair", dir, "--to", to).exits(1, "a place apart")
		refusesToServe(t, to, "a place apart")
	}
	cairn(t, "backup", dir, "--out", filepath.Join(dir, "log", "000000000099.log")).exits(1, "a place apart")
}

func TestNamesInABackupCannotControlATerminal(t *testing.T) {
	t.Parallel()
	var plain bytes.Buffer
	archive := tar.NewWriter(&plain)
	for _, name := range []string{"BACKUP", "\x1b[2J\u009b", "\x1b[2J\u009b"} { // the second of a name cannot be created
		harness.Check(t, archive.WriteHeader(&tar.Header{Name: "cairn-data/" + name, Mode: 0o600}))
	}
	harness.Check(t, archive.Close())
	compressor, err := zstd.NewWriter(nil)
	harness.Check(t, err)
	path := newPath(t)
	harness.Check(t, os.WriteFile(path, compressor.EncodeAll(plain.Bytes(), nil), 0o600))
	for _, args := range [][]string{{"verify", path}, {"verify", path, "--json"}, {"restore", path, "--to", newPath(t)}} {
		if o := cairn(t, args...).exits(1, "[2J"); strings.ContainsAny(o.stdout+o.stderr, "\x1b\u009b") {
			t.Errorf("%q prints %q", args, o.stdout+o.stderr)
		}
	}
}
