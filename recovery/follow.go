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

func (s syncStore) Stage(file io.Reader, facts *rdb.Facts) (*engine.Engine, error) {
	staged := engine.New(engine.Options{
		Config: s.Engine.Config(), Commands: s.Engine.Commands(), HashSeed: s.Directory.HashSeed, Clock: s.Clock,
	})
	loader := foreign.Loader{Engine: staged, Facts: facts}
	if _, err := loader.RDB(file); err != nil {
		staged.Close()
		return nil, err
	}
	return staged, nil
}

func (s syncStore) Probe() error {
	file, err := s.Directory.NewScratch()
	if err != nil {
		return err
	}
	return file.Close()
}
