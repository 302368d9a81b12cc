package recovery

import (
	"io"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/replica"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/recovery/foreign"
)

// follow serves the link of a node that is a replica.
func (n *Node) follow(link *engine.Link) { replica.Follow(link, syncStore{n.Snapshots}) }

// syncStore is where a node's full syncs go.
type syncStore struct{ *persist.Snapshots }

func (s syncStore) NewEngine() *engine.Engine {
	return engine.New(engine.Options{
		Config: s.Engine.Config(), Commands: s.Engine.Commands(), HashSeed: s.Directory.HashSeed, Clock: s.Clock,
	})
}

func (s syncStore) Load(staged *engine.Engine, file io.Reader, facts *rdb.Facts) error {
	loader := foreign.Loader{Engine: staged, Facts: facts}
	_, err := loader.RDB(file)
	return err
}

func (s syncStore) Claim() replica.Claim { return s.Snapshots.Claim() }

func (s syncStore) Probe() error {
	file, err := s.Directory.NewScratch()
	if err != nil {
		return err
	}
	return file.Close()
}
