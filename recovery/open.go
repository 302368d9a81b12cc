package recovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/persist"
)

// Open recovers the data directory, or makes it, and returns a node that serves.
func Open(o Options) (*Node, error) {
	n, err := Prepare(o)
	if err != nil {
		return nil, err
	}
	if err := n.Load(context.Background()); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

// Prepare is the quick half of Open. It locks the directory, and returns a node
// whose engine answers -LOADING until Load has succeeded.
func Prepare(o Options) (_ *Node, err error) {
	o.Config = locate(cmp.Or(o.FS, disk.OS), o.Config)
	n := newNode(o)
	n.memoryOnly = n.staysInMemory()
	if n.memoryOnly {
		err = persist.CheckPlace(n.options.FS, o.Config.Dir)
	} else {
		n.lock, err = persist.Lock(n.options.FS, o.Config.Dir)
	}
	if err != nil {
		return nil, err
	}
	n.Directory, err = persist.ReadDirectory(n.options.FS, o.Config.Dir)
	if errors.Is(err, persist.ErrNoDirectory) {
		err = n.inventDirectory()
	}
	if err != nil {
		return nil, errors.Join(Advise(o.Config.Dir, err), n.Close())
	}
	n.newEngine(n.Directory.HashSeed)
	if err := n.prepareMember(); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

// Load is the slow half of Open. It gives up when ctx ends.
func (n *Node) Load(ctx context.Context) error {
	if n.memoryOnly {
		return n.loadIntoMemory()
	}
	began := time.Now()
	recoverOrCreate := n.recover
	if n.fresh {
		recoverOrCreate = n.create
	}
	found, err := recoverOrCreate(ctx)
	if err != nil {
		return err
	}
	if err := n.manage(found); err != nil {
		return err
	}
	n.resumeStream()
	if n.Member == nil {
		n.Engine.Start(n.Snapshots.PacedLog(), n.Snapshots, n.Seq)
	} else if err := n.startMember(); err != nil {
		return err
	}
	if !n.options.Manual {
		n.Snapshots.Schedule()
	}
	n.options.Logger.Info("data loaded", "dir", n.Directory.Path, "keys", n.Engine.Progress().Keys, "seq", n.Seq,
		"took", time.Since(began).Round(time.Millisecond))
	return nil
}

// manage sets up all that looks after a directory whose log is open.
func (n *Node) manage(found persist.Options) (err error) {
	n.moveOriginals(&found.Dumps)
	if c := n.Engine.Config(); !c.AppendOnly {
		n.options.Logger.Info("every write is logged even under `appendonly no`, and synced as `appendfsync` says", "appendfsync", c.Fsync())
	}
	found.Directory = n.Directory
	found.Engine = n.Engine
	found.Log = n.Log
	found.Logger = n.options.Logger
	found.Clock = n.options.Clock
	if n.Snapshots, err = persist.NewSnapshots(found); err != nil {
		return err
	}
	n.Engine.Settings.Follow(func(c *config.Config) error {
		n.Log.SetPolicy(c.Fsync())
		return nil
	})
	n.Log.SetPolicy(n.Engine.Config().Fsync()) // CONFIG SET is served while loading
	if !n.options.Manual {
		n.Snapshots.SizeUp()
	}
	n.managed.Store(n.Snapshots)
	return nil
}

func (n *Node) recover(ctx context.Context) (found persist.Options, err error) {
	if found.Dumps, err = n.checkRedisFiles(); err != nil {
		return found, err
	}
	view, err := openView(n.Directory, math.MaxUint64)
	if err != nil {
		return found, Advise(n.Directory.Path, err)
	}
	defer view.Close()
	if found.Replayed, err = n.restore(ctx, view, math.MaxUint64); err != nil {
		return found, Advise(n.Directory.Path, err)
	}
	if err := n.checkNotEmptyBeside(&found.Dumps); err != nil {
		return found, err
	}
	n.reportFindings(view)
	if view.Snapshot != nil {
		found.Loaded = view.Snapshot.Descriptor
	}
	found.Damaged = view.Skipped
	// Litter goes first, because the log may need its room.
	if err := n.Directory.Tidy(); err != nil {
		return found, err
	}
	if err := n.Directory.NoteDatabases(n.options.Config.Databases); err != nil {
		return found, err
	}
	n.Log, err = aof.Resume(n.logOptions(), n.End)
	return found, err
}

func (n *Node) reportFindings(view *View) {
	logger := n.options.Logger
	for _, g := range view.Skipped {
		logger.Warn("a snapshot is unusable; older files gave the same data, and a fresh one will replace it", "error", g.Err)
	}
	for _, flaw := range n.End.Flaws {
		logger.Warn("the log is damaged where no record is needed from it", "error", flaw)
	}
	for _, torn := range n.End.Torn {
		logger.Warn("the log ends in a torn write, which is cut", "file", torn.Path, "offset", torn.Offset,
			"bytes", torn.Length, "kept_as", torn.KeptAs, "last_seq", n.End.Seq)
	}
	if !n.End.Clean {
		logger.Info("the last run did not stop cleanly")
	}
}

// create makes the directory, and takes over Redis's files if it holds any.
func (n *Node) create(context.Context) (found persist.Options, err error) {
	filled, err := n.takeOver()
	if err != nil {
		return found, fmt.Errorf("%s holds Redis's files, which cannot be taken over: %w", n.Directory.Path, err)
	}
	found.Dumps = persist.DumpRecord{TakenOver: filled, Moving: filled}
	found.Loaded, err = n.establish(filled, &found.Dumps, nil)
	return found, err
}
