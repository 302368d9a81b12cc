package recovery

import (
	"errors"
	"fmt"

	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/recovery/foreign"
)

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
