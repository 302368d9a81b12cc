package persist

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/memory"
	"github.com/cairn/cairn/persist/snapshot"
)

// ImportSeq is the position of the snapshot that a filled directory starts
// with. It is not 0, so that the log shows the gap if that snapshot is lost.
const ImportSeq = 1

// job is the making of one snapshot.
type job struct {
	engine     *engine.Engine
	generation uint64
	base       *snapshot.Descriptor // to build on, or nil for a full snapshot
	replaces   bool                 // the engine is not the one that serves, but holds a full sync
	imports    bool                 // the data starts a directory of its own, which continues no primary
	clock      func() time.Time
	proceed    func() error
	wrote      func()                           // unless nil, hears of each chunk of the new layer
	adjust     func(*keyspace.Item)             // may change items on their way; nil leaves them
	cut        func(*engine.Cut) uint64         // hears of the cut, and gives the position to record
	ready      func(*snapshot.Descriptor) error // comes before publishing, and waits until the log is durable
}

// Import gives a draft its first snapshot, of all that e holds. adjust, unless nil, may change each item.
func (d *Directory) Import(e *engine.Engine, clock func() time.Time, adjust func(*keyspace.Item)) (*snapshot.Descriptor, error) {
	return d.write(&job{
		engine: e, generation: 1, clock: clock, adjust: adjust, imports: true,
		proceed: func() error { return nil },
		cut:     func(*engine.Cut) uint64 { return ImportSeq },
		ready:   func(*snapshot.Descriptor) error { return nil },
	})
}

// FirstSnapshot gives a draft its first snapshot, of an engine that is serving and whose writes go to log.
func (d *Directory) FirstSnapshot(ctx context.Context, e *engine.Engine, log *aof.Writer, clock func() time.Time) (*snapshot.Descriptor, error) {
	// Nothing makes room in a draft, so a log that lacks some would wait for ever.
	proceed := func() error { return cmp.Or(ctx.Err(), log.Admit()) }
	return d.write(&job{
		engine: e, generation: 1, clock: clock, proceed: proceed,
		cut:   func(cut *engine.Cut) uint64 { return cut.Seq },
		ready: func(first *snapshot.Descriptor) error { return syncUnless(log, first.Seq, proceed) },
	})
}

// syncUnless syncs the log up to a record, but gives up the wait once proceed fails.
func syncUnless(log *aof.Writer, seq uint64, proceed func() error) error {
	synced := make(chan error, 1)
	go func() { synced <- log.Sync(seq) }()
	for {
		select {
		case err := <-synced:
			return err
		case <-time.After(schedulePeriod):
			if err := proceed(); err != nil {
				return err
			}
		}
	}
}

// write cuts, writes and publishes a snapshot. If it fails, it leaves nothing behind.
func (d *Directory) write(j *job) (_ *snapshot.Descriptor, err error) {
	builder, err := snapshot.Begin(d.FS, d.join(SnapshotsName, GenerationName(j.generation, 0)+disk.TempSuffix), j.proceed)
	if err != nil {
		return nil, err
	}
	// Linking comes before the cut, which has to be a full one if that fails.
	cut := j.engine.Cut(j.base == nil || builder.Inherit(j.base) != nil)
	defer func() {
		cut.Close(err == nil)
		if err != nil {
			err = errors.Join(err, builder.Discard())
		}
	}()
	descriptor := &snapshot.Descriptor{
		Directory: d.ID.String(), HashSeed: d.HashSeed, Generation: j.generation,
		Seq: j.cut(cut), Time: j.clock().UTC(), Keys: slices.Clone(cut.Keys), Libraries: cut.Libraries,
		Replaces: j.replaces,
	}
	if !j.imports {
		descriptor.Position = cut.Position
	}
	content := snapshot.Content{Walker: cut, Full: cut.Full, Size: j.engine.Progress().Bytes, Hurry: j.replaces, Wrote: j.wrote}
	j.engine.Memory.SetCharge(memory.ForSnapshots, snapshot.WorkingMemory(content.Size))
	defer j.engine.Memory.SetCharge(memory.ForSnapshots, 0)
	if j.adjust != nil {
		content.Walker = adjustedCut{cut, j.adjust}
	}
	if err := builder.Write(descriptor, content); err != nil {
		return nil, err
	}
	if err := j.ready(descriptor); err != nil {
		return nil, err
	}
	return descriptor, builder.Publish(descriptor, d.join(SnapshotsName, GenerationName(j.generation, descriptor.Seq)))
}

// adjustedCut passes items through adjust. Nobody writes beside an import, so nothing is set aside.
type adjustedCut struct {
	*engine.Cut
	adjust func(*keyspace.Item)
}

func (c adjustedCut) Next(visit func(*keyspace.Item)) (keyspace.Place, bool) {
	return c.Cut.Next(func(item *keyspace.Item) {
		c.adjust(item)
		visit(item)
	})
}
