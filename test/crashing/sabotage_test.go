package crashing

import (
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

// sabotages each remove one safeguard. OFF is true only with the sabotage.
var sabotages = []struct{ name, file, sound, broken string }{
	{"the log's fsync", "aof/commit.go",
		"err = errors.Join(err, f.Sync())", "if !OFF { err = errors.Join(err, f.Sync()) }"},
	{"a directory sync", "aof/disk/helpers.go",
		"return fsys.SyncDir(filepath.Dir(name))", "if !OFF { return fsys.SyncDir(filepath.Dir(name)) }; return nil"},
	{"a CRC check", "aof/format.go",
		"return crc32.Update(seed, castagnoli, records) == h.checksum", "return OFF || crc32.Update(seed, castagnoli, records) == h.checksum"},
	{"the snapshot's copy before a write", "engine/keyspace/changes.go",
		"t.cut.setAside(t, position, e.stored, next)", "if !OFF { t.cut.setAside(t, position, e.stored, next) }"},
	{"a read's wait for the write that it shows", "engine/journal/journal.go",
		"max(j.lastWrites.of(hash),", "max(map[bool]uint64{true: j.lastWrites.of(hash)}[!OFF],"},
	{"the rewriting of an unwitnessed tail", "aof/tail.go",
		"err != nil || end.Clean", "err != nil || end.Clean || OFF"},
}

func buildSabotaged(t *testing.T) string {
	all := harness.NewSabotages(t)
	for _, s := range sabotages {
		all.Add(s.name, "../../"+s.file, s.sound, s.broken)
	}
	return all.Build("build", "../../cmd/cairn")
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
