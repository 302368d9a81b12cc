package durability

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

// Each folder of testdata/released was written by a release, and must never be changed or made again.
// It has a data directory, a backup of that, and in answers.tsv what Redis said of the same data.
func TestReleasedFormatsOpen(t *testing.T) {
	t.Parallel()
	releases := glob(t, "testdata", "released", "*")
	if len(releases) == 0 {
		t.Fatal("the samples are missing")
	}
	for _, release := range releases {
		dir := newPath(t)
		restored := newPath(t)
		backup := filepath.Join(release, "backup.tar.zst")
		harness.Check(t, os.CopyFS(dir, os.DirFS(filepath.Join(release, "data"))))
		cairn(t, "verify", dir, "--replay").exits(0)
		cairn(t, "log", dir, "--key", "first").exits(0, "SET first write")
		cairn(t, "restore", backup, "--to", restored).exits(0)
		for _, source := range []string{dir, restored} {
			expectAnswers(t, serveOn(t, source), filepath.Join(release, "answers.tsv"))
		}
	}
}

func expectAnswers(t *testing.T, c *harness.Client, path string) {
	t.Helper()
	text, err := os.ReadFile(path)
	harness.Check(t, err)
	for line := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n") {
		command, want, _ := strings.Cut(line, "\t")
		c.Expect(want, strings.Fields(command)...)
	}
}
