package recovery

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/persist/snapshot"
)

// establish puts the node's new directory on the disk, with a snapshot of the engine if it is filled.
func (n *Node) establish(filled bool, dumps *persist.DumpRecord, adjust func(*keyspace.Item)) (first *snapshot.Descriptor, err error) {
	if err := n.Directory.Draft(); err != nil {
		return nil, err
	}
	if err := n.Directory.WriteDumpRecord(dumps); err != nil {
		return nil, err
	}
	if filled {
		if first, err = n.Directory.Import(n.Engine, n.options.Clock, adjust); err != nil {
			return nil, err
		}
		n.Seq = first.Seq
	}
	if n.Log, err = aof.Create(n.logOptions(), n.Seq); err != nil {
		return nil, err
	}
	return first, n.Directory.Commit()
}

// InMemory returns a read-only node with no directory, for the caller to fill through its engine.
func InMemory(o Options) (*Node, error) {
	n := newNode(o)
	if err := n.inventDirectory(); err != nil {
		return nil, err
	}
	n.newEngine(n.Directory.HashSeed)
	return n, nil
}

// Create makes a new data directory of what fill imports or replays.
func Create(o Options, fill func(*engine.Engine) error) error {
	n, err := InMemory(o)
	if err != nil {
		return err
	}
	if err = fill(n.Engine); err == nil {
		err = n.SaveAs(o.Config.Dir, nil)
	}
	return errors.Join(err, n.Close())
}

// CheckVacant fails unless path is missing or an empty directory, in a place where a server would start.
func CheckVacant(fsys disk.FS, path string) error {
	names, err := fsys.List(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case len(names) > 0 && !slices.Equal(names, []string{"lost+found"}):
		return fmt.Errorf("%s is not empty, and nothing is ever overwritten: name a new directory", path)
	}
	return persist.CheckPlace(fsys, path)
}

// SaveAs makes a new data directory at path of what a read-only node holds.
// adjust, unless nil, may change each item. If it fails, it leaves path empty.
func (n *Node) SaveAs(path string, adjust func(*keyspace.Item)) (err error) {
	o := n.options
	c := *n.options.Config
	c.Dir = path
	o.Config = &c
	o.Manual = true
	if err := CheckVacant(o.FS, path); err != nil {
		return err
	}
	target := newNode(o)
	if target.lock, err = persist.Lock(o.FS, path); err != nil {
		return err
	}
	defer func() {
		target.Engine = nil // it stays the source's
		err = errors.Join(err, target.Close())
	}()
	// Someone may have been quicker to the lock.
	if persist.IsDirectory(o.FS, path) {
		return fmt.Errorf("%s has meanwhile become a data directory", path)
	}
	if err := target.inventDirectory(); err != nil {
		return err
	}
	target.Engine = n.Engine
	target.Directory.HashSeed = n.Directory.HashSeed
	target.Directory.Restored = true
	target.Directory.Databases = config.Default().Databases // the snapshot says if it needs more
	// A directory that takes the place of one that was taken over has the same backup job.
	var dumps persist.DumpRecord
	if source, err := n.Directory.ReadDumpRecord(); err == nil && !n.fresh {
		dumps = persist.DumpRecord{TakenOver: source.TakenOver, Mode: source.Mode}
	}
	if _, err := target.establish(true, &dumps, adjust); err != nil {
		return errors.Join(fmt.Errorf("making %s: %w", filepath.Clean(path), err), target.Directory.Erase())
	}
	return nil
}
