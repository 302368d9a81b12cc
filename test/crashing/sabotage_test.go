package crashing

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

// sabotages each remove one safeguard: they put a condition that is true
// only without the sabotage, written as ON, into a copy of one source file.
var sabotages = []struct{ name, file, sound, broken string }{
	{"the log's fsync", "aof/commit.go",
		"err = errors.Join(err, f.Sync())", "if ON { err = errors.Join(err, f.Sync()) }"},
	{"a directory sync", "aof/disk/helpers.go",
		"return fsys.SyncDir(filepath.Dir(name))", "if ON { return fsys.SyncDir(filepath.Dir(name)) }; return nil"},
	{"a CRC check", "aof/format.go",
		"return crc32.Update(seed, castagnoli, records) == h.checksum", "return !(ON) || crc32.Update(seed, castagnoli, records) == h.checksum"},
	{"the snapshot's copy before a write", "engine/keyspace/changes.go",
		"t.cut.setAside(t, position, e.stored, next)", "if ON { t.cut.setAside(t, position, e.stored, next) }"},
	{"a read's wait for the write that it shows", "engine/journal/journal.go",
		"max(j.lastWrites.of(hash),", "max(map[bool]uint64{true: j.lastWrites.of(hash)}[ON],"},
	{"the rewriting of an unwitnessed tail", "aof/tail.go",
		"err != nil || end.Clean", "err != nil || end.Clean || !(ON)"},
}

// buildSabotaged builds one binary in which the variable SABOTAGE chooses the sabotage. The sources stay as they are.
func buildSabotaged(t *testing.T) string {
	root, err := harness.Root()
	harness.Check(t, err)
	dir := t.TempDir()
	replace := map[string]string{}
	for i, s := range sabotages {
		path := filepath.Join(root, s.file)
		source, err := os.ReadFile(path)
		harness.Check(t, err)
		if strings.Count(string(source), s.sound) != 1 {
			t.Fatalf("%s no longer has exactly one %q", s.file, s.sound)
		}
		broken := strings.ReplaceAll(s.broken, "ON", fmt.Sprintf("sabotage.Getenv(%q) != %q", "SABOTAGE", s.name))
		text := strings.Replace(string(source), s.sound, broken, 1)
		clause := "package " + filepath.Base(filepath.Dir(path))
		text = strings.Replace(text, clause+"\n", clause+"; import sabotage \"os\"\n", 1)
		replace[path] = filepath.Join(dir, fmt.Sprint(i, ".go"))
		harness.Check(t, os.WriteFile(replace[path], []byte(text), 0o600))
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	harness.Check(t, err)
	overlayPath := filepath.Join(dir, "overlay.json")
	binary := filepath.Join(dir, "cairn")
	harness.Check(t, os.WriteFile(overlayPath, overlay, 0o600))
	build := exec.Command("go", "build", "-buildvcs=false", "-overlay", overlayPath, "-o", binary, "./cmd/cairn")
	build.Dir, build.Env = root, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return binary
}

func TestEachRemovedSafeguardIsCaught(t *testing.T) {
	harness.Slow(t)
	harness.Cairn(t) // so that a change to any source runs this test again
	binary := buildSabotaged(t)
	for _, s := range sabotages {
		t.Run(s.name, func(t *testing.T) {
			t.Setenv("SABOTAGE", s.name)
			out := run(t, binary, "--mode", "simulated", "--seed", "1", "--points", "20000")
			if out.status != 1 || len(out.Failures) == 0 {
				t.Fatalf("not caught: %+v", out)
			}
			failure := out.Failures[0]
			t.Logf("caught within %d crash points, by %s: %s", out.Points, failure.Story, failure.Problem)
			if strings.HasPrefix(failure.Story.String(), "ordered") {
				if again := run(t, binary, "--replay", failure.Story.String()); len(again.Failures) != 1 || again.Failures[0].Problem != failure.Problem {
					t.Errorf("replayed, it gives %+v", again)
				}
			}
			t.Setenv("SABOTAGE", "")
			if sound := run(t, binary, "--replay", failure.Story.String()); !sound.Passed {
				t.Errorf("the story fails with the safeguard too: %+v", sound)
			}
		})
	}
}
