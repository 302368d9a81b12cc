package recovery

import (
	"fmt"
	"path/filepath"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
)

// redisFiles looks for Redis's files in a directory that holds none of Cairn's.
func redisFiles(fsys disk.FS, c *config.Config) (fill func(*engine.Engine) error, found bool, err error) {
	for _, name := range []string{c.DBFilename, c.AppendDirname, c.AppendFilename} {
		if _, err := fsys.Stat(filepath.Join(c.Dir, name)); err == nil {
			return nil, true, fmt.Errorf("run `cairn restore %s --to NEWDIR`", filepath.Join(c.Dir, name))
		}
	}
	return nil, false, nil
}
