package crashtest

import (
	"errors"
	"testing"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/sim"
)

func TestARefusalMustNameAPathOfTheDamagedFile(t *testing.T) {
	const (
		segment    = "/data/log/8.log"
		link       = "/data/undo/log/8.log"
		twin       = "/data/copy/8.log" // another file with the same name and bytes
		compressed = "/data/log/7.logz"
		table      = "/data/copy/1.sst"
	)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	sound := sim.New(0)
	for _, dir := range []string{"/data/log", "/data/undo/log", "/data/copy"} {
		must(disk.MkdirAll(sound, dir))
	}
	for _, path := range []string{segment, twin, compressed, table} {
		must(disk.WriteFile(sound, path, []byte("sound")))
	}
	must(sound.Link(segment, link))

	remove := (*sim.FS).Remove
	overwrite := func(fsys *sim.FS, path string) error {
		f, err := fsys.Edit(path)
		must(err)
		_, err = f.WriteAt([]byte("w"), 0)
		return errors.Join(err, f.Close())
	}
	for i, c := range []struct {
		harm          func(*sim.FS, string) error
		path, refusal string
		accepted      bool
	}{
		{overwrite, link, link + ": damaged", true},
		{overwrite, link, segment + " at byte 0: damaged", true},
		{overwrite, segment, "see " + link + ".", true},
		{overwrite, link, twin + " is damaged", false},
		{overwrite, link, "/data/log/8.logz is damaged", false},
		{overwrite, link, "/old" + segment + " is damaged", false},
		{overwrite, link, "`cairn verify /data` lists all damage", false},
		{overwrite, table, "/data/copy/2.sst is damaged", false},
		{overwrite, compressed, "/data/log/7.log is damaged", false},
		{remove, compressed, "/data/log/7.log is missing", true},
		{remove, link, link + " is missing", true},
		{remove, link, segment + " is missing", false},
	} {
		harmed := sound.AfterKill(0)
		must(c.harm(harmed, c.path))
		paths, err := damagedPaths(sound, harmed)
		must(err)
		if got := namesAny(errors.New(c.refusal), paths); got != c.accepted {
			t.Errorf("case %d: with %s harmed, %q is accepted: %v", i, c.path, c.refusal, got)
		}
	}
}
