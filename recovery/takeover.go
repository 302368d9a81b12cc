package recovery

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/recovery/foreign"
)

// checkPassedOver speaks up about Redis's files in a directory that is Cairn's already, where they are not read.
func (n *Node) checkPassedOver() error {
	files, err := foreign.Find(n.options.FS, n.options.Config)
	switch neverWritten := n.Seq == 0; {
	case neverWritten && err != nil:
		return fmt.Errorf("%s holds no data of Cairn's yet, and %w", n.Directory.Path, err)
	case len(files.Paths) == 0:
	case neverWritten:
		source := files.Paths[0]
		if len(files.Paths) > 1 {
			source = filepath.Join(filepath.Dir(source), n.options.Config.AppendFilename+foreign.ManifestSuffix)
		}
		return fmt.Errorf("the server would start empty beside %s, because only a directory's first start takes over Redis's files\n"+
			"Nothing was changed. `cairn restore %[1]s --to NEWDIR` makes a data directory of it. To start empty, move it away", source)
	default:
		n.options.Logger.Warn("Redis's files are not read, because the directory has data of Cairn's: "+
			"remove them, or make a new directory of them with `cairn restore`", "files", files.Paths)
	}
	return nil
}

// takeOver loads Redis's files, if the directory, which holds none of Cairn's, has any.
func (n *Node) takeOver() (found bool, err error) {
	logger := n.options.Logger
	files, err := foreign.Find(n.options.FS, n.options.Config)
	if err != nil || len(files.Paths) == 0 {
		return false, err
	}
	logger.Info("taking over Redis's files, which stay as they are", "files", files.Paths)
	if files.Unused != "" {
		logger.Warn("there is both an RDB file and an AOF, and `appendonly` has decided against one", "unused", files.Unused)
	}
	loader := foreign.Loader{Engine: n.Engine, Facts: new(rdb.Facts)}
	switch err := loader.Files(n.options.FS, files); {
	case errors.Is(err, foreign.ErrTornTail):
		logger.Warn("an unfinished write is left out, as Redis would leave it", "error", err)
	case errors.Is(err, codec.ErrUnsupported):
		return true, fmt.Errorf("%w; `cairn restore %s --to NEWDIR --drop-unsupported` leaves such keys out", err, n.Directory.Path)
	case err != nil:
		return true, err
	}
	for _, omission := range loader.Facts.Omissions {
		logger.Warn("not taken over", "what", omission)
	}
	return true, nil
}
