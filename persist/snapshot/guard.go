package snapshot

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/cairn/cairn/aof/disk"
)

// GuardName is an empty file, in a folder of its own, that makes a snapshot read-only to Pebble.
//
// Opened for writing, as it is by default, Pebble compacts the layers into other
// tables. Permissions are a poor defence. Those of files do not stop it, as it only
// creates and unlinks. Those of the folder do not bind root, and stop the owner's
// `rm -rf`. But the first change that Pebble makes is to remove outdated marker
// files, and it gives up if it cannot. The guard's folder is named as such a marker,
// and nobody can unlink a folder that is not empty. A read-only open leaves markers alone.
const GuardName = "marker.format-version.000000.READ-ONLY/keep"

// Guard gives the snapshot at path its guard, unless it has one.
// That is not synced, because each start makes up for one that a crash has taken.
func Guard(fsys disk.FS, path string) error {
	name := filepath.Join(path, GuardName)
	if _, err := fsys.Stat(name); err == nil {
		return nil
	}
	if err := fsys.Mkdir(filepath.Dir(name)); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	f, err := fsys.Create(name)
	if err != nil {
		return err
	}
	return f.Close()
}
