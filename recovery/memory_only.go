package recovery

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync/atomic"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/journal"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/recovery/foreign"
)

// staysInMemory reports whether the node is to write no file. A directory with Cairn's data, sound or not, is always opened.
func (n *Node) staysInMemory() bool {
	c := n.options.Config
	return c.MemoryOnly() && !persist.IsDirectory(n.options.FS, c.Dir)
}

// loadIntoMemory is Load for a memory-only node. As Redis does, it loads an RDB file and leaves it where it is.
func (n *Node) loadIntoMemory() error {
	logger := n.options.Logger
	if err := n.Directory.RemoveLeftovers(); err != nil {
		logger.Warn("unfinished files cannot be removed", "error", err)
	}
	if _, err := n.options.FS.Stat(foreign.DumpPath(n.options.Config)); !errors.Is(err, fs.ErrNotExist) {
		if _, err := n.takeOver(); err != nil {
			return fmt.Errorf("%s holds Redis's files, which cannot be loaded: %w", n.Directory.Path, err)
		}
	}
	// A later log then never starts at record 1, and so never passes for all of the data.
	n.Seq = persist.ImportSeq
	n.volatile = persist.NewVolatile(persist.VolatileOptions{
		Directory: n.Directory, Engine: n.Engine, Logger: logger, Clock: n.options.Clock, Seq: n.Seq, Establish: n.turnDurable,
	})
	logger.Warn("the data is kept in memory only, because of `save \"\"` and `appendonly no`: no file is written, and a stop loses it",
		"keys", n.Engine.Progress().Keys)
	n.Engine.Start(n.volatile.Log(), n.volatile, n.Seq)
	if !n.Engine.Config().MemoryOnly() { // CONFIG SET is served while loading
		n.volatile.TurnDurable(nil)
	}
	return nil
}

// pinSnapshots returns the node's snapshots, or nil while it is memory-only. That does not change until release is called.
func (n *Node) pinSnapshots() (s *persist.Snapshots, release func()) {
	if n.volatile == nil {
		return n.Snapshots, func() {}
	}
	return n.volatile.PinSnapshots()
}

// turnDurable makes the directory beside the clients. Until its last step that is a draft, which a start clears away.
func (n *Node) turnDurable(ctx context.Context, after uint64, attach func(journal.Log)) (_ *persist.Snapshots, err error) {
	defer func() {
		if err != nil {
			n.showMemoryOnly()
		}
	}()
	o := &n.options
	lock, err := persist.Lock(o.FS, o.Config.Dir)
	if err != nil {
		return nil, err
	}
	if persist.IsDirectory(o.FS, o.Config.Dir) {
		return nil, errors.Join(fmt.Errorf("%s has meanwhile become a data directory", o.Config.Dir), lock.Close())
	}
	if err := n.establishLive(ctx, after, attach); err != nil {
		attach(nil)
		if n.Log != nil {
			_ = n.Log.Close() // Its files are about to go.
			n.Log = nil
		}
		return nil, errors.Join(err, n.Directory.Erase(), lock.Close())
	}
	n.lock = lock
	if !o.Manual {
		n.Snapshots.Schedule()
	}
	return n.Snapshots, nil
}

func (n *Node) establishLive(ctx context.Context, after uint64, attach func(journal.Log)) (err error) {
	d := n.Directory
	found := persist.Options{Dumps: persist.DumpRecord{Moving: true}}
	if own := n.volatile.SavedDump(); own != nil { // It is no original, and somebody may be copying it.
		found.Dumps.TakenOver, found.Dumps.Own = true, []persist.Dump{*own}
	}
	if err := errors.Join(d.Draft(), d.WriteDumpRecord(&found.Dumps)); err != nil {
		return err
	}
	options := n.logOptions()
	established := new(atomic.Bool)
	options.Fatal = func(err error) {
		if established.Load() && n.options.Fatal != nil {
			n.options.Fatal(err)
		}
	}
	if n.Log, err = aof.Create(options, after); err != nil {
		return err
	}
	attach(n.Log)
	if found.Loaded, err = d.FirstSnapshot(ctx, n.Engine, n.Log, n.options.Clock); err != nil {
		return err
	}
	if err := d.Commit(); err != nil {
		return err
	}
	established.Store(true)
	return n.manage(found)
}

// showMemoryOnly takes back the settings that asked for a disk.
func (n *Node) showMemoryOnly() {
	n.Engine.Locked(0, func(c *engine.ServerCall) {
		back, err := c.Config().With(config.Setting{Name: "appendonly", Value: "no"}, config.Setting{Name: "save"})
		if err == nil {
			err = c.SetConfig(back)
		}
		if err != nil {
			n.options.Logger.Error("cannot go back to the old settings", "error", err)
		}
	})
}

// rereadDump is reread for a memory-only node, which has nothing but an RDB file to read.
func (n *Node) rereadDump(settings *config.Config) (*engine.Engine, error) {
	if !n.volatile.HasSavedAll() {
		return nil, engine.ErrMemoryOnly
	}
	twin := newNode(Options{Config: settings, FS: n.options.FS, Clock: n.options.Clock})
	twin.Directory = n.Directory
	twin.newEngine(n.Directory.HashSeed)
	if found, err := twin.takeOver(); err != nil || !found {
		return nil, errors.Join(engine.ErrMemoryOnly, err, twin.Close())
	}
	return twin.Engine, nil
}
