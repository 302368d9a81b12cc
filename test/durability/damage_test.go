package durability

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/persist/snapshot"
	"github.com/cairn/cairn/test/harness"
)

var harms = map[string]func(path string, size int64) error{
	"flipped":   func(path string, size int64) error { return flipAt(path, size/2) },
	"shortened": func(path string, size int64) error { return os.Truncate(path, size/2) },
	"deleted":   func(path string, _ int64) error { return os.Remove(path) },
}

// stoppedDirectory has a snapshot of two layers, and two runs' log after it.
func stoppedDirectory(t *testing.T, directives ...string) (string, harness.Contents) {
	node := harness.StartCairn(t, directives...)
	for _, mark := range []string{"first", "second"} {
		populate(node.Client(), mark)
		node.Client().Must("SAVE")
	}
	for _, mark := range []string{"third", "fourth"} {
		harness.Check(t, node.Stop())
		harness.Check(t, node.Start())
		populate(node.Client(), mark)
	}
	want := node.Client().Contents()
	harness.Check(t, node.Stop())
	return node.Dir, want
}

func copyOf(t *testing.T, dir string) string {
	path := newPath(t)
	harness.Check(t, os.CopyFS(path, os.DirFS(dir)))
	return path
}

func TestAnyOneDamagedFileGivesExactDataOrARefusal(t *testing.T) {
	harness.Slow(t)
	for history, retention := range map[string]string{"with history": "24h", "without": "0"} {
		t.Run(history, func(t *testing.T) {
			t.Parallel()
			original, want := stoppedDirectory(t, "--history-retention", retention)
			for _, name := range slices.Sorted(maps.Keys(files(t, original))) {
				if strings.HasSuffix(name, snapshot.GuardName) {
					continue // it holds nothing, and a start makes it again
				}
				for harm, inflict := range harms {
					t.Run(name+" "+harm, func(t *testing.T) {
						dir := copyOf(t, original)
						file, err := os.Stat(filepath.Join(dir, name))
						harness.Check(t, err)
						if file.Size() > 0 || harm == "deleted" {
							harness.Check(t, inflict(filepath.Join(dir, name), file.Size()))
							checkDamaged(t, dir, name, want, retention != "0" && strings.HasPrefix(name, "snapshots"))
						}
					})
				}
			}
		})
	}
}

func checkDamaged(t *testing.T, dir, name string, want harness.Contents, mustRecover bool) {
	stillTheSame := unchanged(t, dir)
	verdict := cairn(t, "verify", dir, "--json")
	node := nodeOn(t, dir)
	started := node.Start() == nil
	if promised := decode[struct{ Recoverable bool }](verdict).Recoverable; promised != started || mustRecover && !started {
		t.Fatalf("started is %v, after verify said\n%s", started, verdict.stdout)
	}
	t.Log("the server starts:", started)
	if started {
		sameContents(t, want, node.Client())
	} else {
		mentions(t, node.Output(), name, "cairn repair "+dir)
		stillTheSame()
		checkRepair(t, dir, want)
	}
	// The oldest segment leaves no gap, and the empty files hold nothing.
	if harmless := !strings.Contains(name, "/") && name != "IDENTITY" || strings.HasPrefix(name, "log/") && started; !harmless {
		verdict.exits(1, name)
	}
}

// checkRepair makes sure that a repair always gives a directory that starts, and never hides a loss.
func checkRepair(t *testing.T, dir string, want harness.Contents) {
	repaired := newPath(t)
	outcome := cairn(t, "repair", dir, "--to", repaired)
	if outcome.status != 0 {
		outcome.exits(3, "Damage:")
	}
	if diff := want.Diff(serveOn(t, repaired).Contents(), 0); diff != "" && outcome.status == 0 {
		t.Fatalf("the repair lost data in silence:\n%s%s", outcome.stdout, diff)
	}
}

func TestAServerNeverStartsEmptyBesideData(t *testing.T) {
	t.Parallel()
	original, want := stoppedDirectory(t)
	imported := newPath(t)
	cairn(t, "restore", original, "--to", imported).exits(0)
	for _, lost := range []string{"log", "snapshots", "IDENTITY"} {
		dir := copyOf(t, imported)
		harness.Check(t, os.RemoveAll(filepath.Join(dir, lost)))
		refusesToServe(t, dir, filepath.Join(dir, lost))
		checkRepair(t, dir, want)
	}
	refusesToServe(t, last(glob(t, imported, "snapshots", "*")), "cairn restore")
	home := t.TempDir()
	harness.Check(t, os.Rename(imported, filepath.Join(home, "cairn-data")))
	for _, nearMiss := range []string{home, filepath.Join(home, "cairn-data", "cairn-data")} {
		refusesToServe(t, nearMiss, filepath.Join(home, "cairn-data")+" is: name that")
	}
}

type repairResult struct {
	Keys        int
	LostKeys    int                         `json:"lost_keys"`
	LostRecords []struct{ First, Last int } `json:"lost_records"`
}

func TestRepairListsTheRecordsThatAreLost(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t)
	c := node.Client()
	for _, key := range []string{"one", "two", "three", "four"} {
		c.Must("SET", key, "value of "+key)
	}
	cairn(t, "repair", node.Dir, "--to", newPath(t)).exits(1, "a server is using")
	harness.Check(t, node.Stop())
	segment := glob(t, node.Dir, "log", "*.log")[0]
	flipText(t, segment, "value of two")
	defer unchanged(t, node.Dir)()

	refusesToServe(t, node.Dir, segment+" at byte ")
	cairn(t, "log", node.Dir).exits(1, "value of one", "value of three", segment)
	cairn(t, "restore", node.Dir, "--to", newPath(t), "--before", "2").exits(0, "Restored 1 key ")

	repaired := newPath(t)
	got := decode[repairResult](cairn(t, "repair", node.Dir, "--to", repaired, "--json").exits(3))
	if fmt.Sprint(got) != "{3 0 [{2 2}]}" {
		t.Errorf("the repair gives %v", got)
	}
	serveOn(t, repaired).Expect(":3", "EXISTS", "one", "three", "four")
	cairn(t, "repair", node.Dir, "--to", newPath(t), "--prefix").exits(3, "Lost: records 2 to 4", "Saved 1 key ")
}

func TestRepairSavesAllButOneBlockOfASnapshot(t *testing.T) {
	t.Parallel()
	const keys = 300
	node := harness.StartCairn(t, "--appendfsync", "no")
	c := node.Client()
	for i := range keys {
		c.Must("SET", fmt.Sprint(i), noise(i, 2000))
	}
	dir := newPath(t)
	repaired := newPath(t)
	cairn(t, "restore", node.Dir, "--to", dir).exits(0)
	harness.Check(t, flipAt(last(glob(t, dir, "snapshots", "*", "*.sst")), 300_000))

	got := decode[repairResult](cairn(t, "repair", dir, "--to", repaired, "--json").exits(3))
	lost := c.Contents().Differing(serveOn(t, repaired).Contents(), 0)
	if got.Keys+got.LostKeys != keys || got.LostKeys != len(lost) || got.LostKeys > keys/10 {
		t.Errorf("the repair reports %+v, and %d keys differ", got, len(lost))
	}
}
