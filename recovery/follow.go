package recovery

import (
	"context"
	"io"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/replication/replica"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/recovery/foreign"
)

// syncStore is where a node's full syncs go.
type syncStore struct{ *Node }

func (s syncStore) NewEngine() *engine.Engine {
	return engine.New(engine.Options{
		Config: s.Engine.Config(), Commands: s.Engine.Commands(), HashSeed: s.Directory.HashSeed, Clock: s.options.Clock,
	})
}

func (s syncStore) Load(staged *engine.Engine, file io.Reader, facts *rdb.Facts) error {
	loader := foreign.Loader{Engine: staged, Facts: facts}
	_, err := loader.RDB(file)
	return err
}

func (s syncStore) Claim() replica.Claim {
	snapshots, release := s.pinSnapshots()
	if snapshots == nil {
		return memoryClaim{s.Engine, release}
	}
	release()
	return snapshots.Claim()
}

// memoryClaim is that of a memory-only node, which has nothing to publish.
type memoryClaim struct {
	engine  *engine.Engine
	release func()
}

func (c memoryClaim) Release() { c.release() }

func (c memoryClaim) Replace(_ context.Context, _ *engine.Engine, adopt func(generation, seq uint64) error) error {
	return adopt(0, c.engine.Progress().Seq)
}

func (s syncStore) Probe() error {
	if s.isInMemory() {
		return nil
	}
	file, err := s.Directory.NewScratch()
	if err != nil {
		return err
	}
	return file.Close()
}
