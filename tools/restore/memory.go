package restore

import (
	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/tools/source"
)

// InMemory makes a data directory of a source on a file system in memory, so that a tool which is killed leaves no copy behind.
func InMemory(src *source.Source) (fsys disk.FS, dir string, err error) {
	options := source.NodeOptions()
	options.FS = sim.New(0)
	options.Config.Dir = "data"
	err = recovery.Create(options, func(e *engine.Engine) error { return src.Import(e, false) })
	return options.FS, options.Config.Dir, err
}
