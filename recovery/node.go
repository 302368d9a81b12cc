// Package recovery decides what to trust in a data directory, and loads an
// engine from it: for package node and for the tools alike.
//
//	what is found                                   what is done
//	nothing of Cairn's or Redis's                   a new, empty directory is made
//	the same, under settings that mean memory only  nothing is made
//	only Redis's files                              they are imported, and moved to a sub-folder
//	Redis's files that came later                   refusal
//	a directory that was never finished             made again, unless a tool was filling it
//	snapshots or a log, but no sound identity       refusal
//	a sound snapshot, and the log after it          loaded and replayed
//	a damaged snapshot, an older one and its log    those are used, and a full snapshot follows
//	no snapshot, and the log from record 1          replayed
//	no sound snapshot that the log continues        refusal
//	a torn tail in the log                          cut, kept aside and reported
//	damage to records that were synced              refusal
//	a log that ends before any snapshot does        refusal
//	a record that fails when it is replayed         refusal
//	a file of a newer format                        refusal
//
// A refusal changes nothing, and names the file and the next step.
package recovery

import (
	"cmp"
	crand "crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/spool"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/clock"
	"github.com/cairn/cairn/engine/cluster"
	"github.com/cairn/cairn/engine/command"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/persist"
)

// Options says where a node lives, and what it runs on. Only Config is needed.
type Options struct {
	Config *config.Config // its Dir is the data directory
	FS     disk.FS
	Logger *slog.Logger
	Clock  func() time.Time
	// AfterFunc calls f once Clock has moved on by d. It stands in for time.AfterFunc.
	AfterFunc func(d time.Duration, f func()) clock.Timer
	// RandomSeed, unless 0, makes everything random repeatable.
	RandomSeed uint64
	// Fatal is called when the log is lost for good.
	Fatal func(error)
	// Manual leaves background work to the caller: Log.Tick, Snapshots.Take and Snapshots.Maintain.
	Manual bool
	// SegmentSize, unless 0, fixes the size of the log's segments.
	SegmentSize int64
	// OpenStore reaches etcd, for a member of a group.
	OpenStore cluster.OpenStore
}

// Node is an engine with its data directory.
type Node struct {
	Engine    *engine.Engine
	Directory *persist.Directory
	// Log and Snapshots are nil until Load has succeeded, in a read-only node, and while the node is memory-only.
	Log       *aof.Writer
	Snapshots *persist.Snapshots
	// Member is nil unless the node is one of a group.
	Member *cluster.Member
	// Seq and Time are those of the last record that was recovered, or of the moment asked for.
	Seq  uint64
	Time time.Time
	// End is how the log ended, if it was read to its end.
	End aof.End

	options Options
	random  io.Reader
	lock    io.Closer
	fresh   bool // the directory is yet to be made
	// memoryOnly says that it is not to be made until the node is told to. volatile then stands in for it.
	memoryOnly bool
	volatile   *persist.Volatile
	// managed is Snapshots, for whoever may ask while a memory-only node turns durable.
	managed atomic.Pointer[persist.Snapshots]
}

func newNode(o Options) *Node {
	o.FS, o.Logger = cmp.Or(o.FS, disk.OS), cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	if o.Clock == nil {
		o.Clock = time.Now
	}
	n := &Node{options: o, random: crand.Reader}
	if o.RandomSeed != 0 {
		var seed [32]byte
		binary.LittleEndian.PutUint64(seed[:], o.RandomSeed)
		n.random = rand.NewChaCha8(seed)
	}
	return n
}

func (n *Node) newEngine(hashSeed uint64) {
	o := &n.options
	n.Engine = engine.New(engine.Options{
		Reread: n.reread, Scratch: n.newScratch,
		Config: o.Config, Commands: command.TableFor(o.Config), HashSeed: hashSeed,
		Logger: o.Logger, Clock: o.Clock, AfterFunc: o.AfterFunc, RandomSeed: o.RandomSeed, Fatal: o.Fatal,
	})
	replication.Of(n.Engine).SetStore(syncStore{n})
}

// inventDirectory gives the node a directory that is not on the disk yet.
func (n *Node) inventDirectory() error {
	d := &persist.Directory{FS: n.options.FS, Path: n.options.Config.Dir}
	d.Created = n.options.Clock().UTC()
	d.Databases = n.options.Config.Databases
	n.Directory = d
	n.fresh = true
	_, err := io.ReadFull(n.random, d.ID[:])
	return errors.Join(err, n.inventSeed())
}

func (n *Node) inventSeed() error {
	return binary.Read(n.random, binary.LittleEndian, &n.Directory.HashSeed)
}

func (n *Node) logOptions() aof.Options {
	o := &n.options
	return aof.Options{
		FS: o.FS, Dir: n.Directory.LogPath(), ID: n.Directory.ID, Policy: n.Engine.Config().Fsync(),
		MakeRoom: n.makeRoom, Fatal: o.Fatal, SegmentSize: o.SegmentSize, Manual: o.Manual, Clock: o.Clock, Random: n.random,
	}
}

func (n *Node) newScratch() (spool.Scratch, error) {
	if n.isInMemory() {
		return nil, engine.ErrMemoryOnly
	}
	return n.Directory.NewScratch()
}

func (n *Node) isInMemory() bool { return n.memoryOnly && n.managed.Load() == nil }

func (n *Node) makeRoom(bytes int64) {
	if snapshots := n.managed.Load(); snapshots != nil {
		snapshots.MakeRoom(bytes)
	}
}

// Close stops the node without waiting for a snapshot, and leaves proof of where its log ends.
func (n *Node) Close() error {
	if n.Engine != nil {
		defer n.Engine.Close()
	}
	return n.CloseFiles()
}

// CloseFiles is Close but for freeing the keys, which Engine.Close does once no client is left to add any.
func (n *Node) CloseFiles() (err error) {
	if n.Engine != nil {
		n.Engine.Stop()
		defer replication.Of(n.Engine).Unlink()()
	}
	n.LeaveGroup()
	if n.volatile != nil {
		n.volatile.Close()
	}
	if n.Snapshots != nil {
		n.Snapshots.Close()
	}
	if n.Log != nil {
		err = n.Log.Close()
	}
	if n.lock != nil {
		err = errors.Join(err, n.undoRefusedJoin(), n.lock.Close())
	}
	return err
}
