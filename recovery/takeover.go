package recovery

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/recovery/foreign"
)

// locate picks the directory if nobody has. Redis's is the working directory, so that
// is used if it holds Redis's files or has been taken over, unless Cairn's own default exists.
func locate(fsys disk.FS, c *config.Config) *config.Config {
	if _, err := fsys.Stat(c.Dir); c.NamesDir() || !errors.Is(err, fs.ErrNotExist) {
		return c
	}
	here := *c
	here.Dir = "."
	// A working directory that cannot be listed is no place for data.
	if found, _ := foreign.Present(fsys, &here); len(found) > 0 || persist.HasIdentity(fsys, here.Dir) {
		return &here
	}
	return c
}

// takeOver loads Redis's files, if the directory, which holds none of Cairn's, has any.
func (n *Node) takeOver() (found bool, err error) {
	logger := n.options.Logger
	files, err := foreign.Find(n.options.FS, n.options.Config)
	if err != nil || len(files.Paths) == 0 {
		return false, err
	}
	logger.Info("loading Redis's files", "files", files.Paths)
	if files.Unused != "" {
		logger.Warn("there is both an RDB file and an AOF, and `appendonly` has decided against one", "unused", files.Unused)
	}
	loader := foreign.Loader{Engine: n.Engine, Facts: new(rdb.Facts)}
	switch err := n.forgiveTail(loader.Files(n.options.FS, files)); {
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

// forgiveTail returns nil if err is about an end of the AOF that the settings allow to be left out.
func (n *Node) forgiveTail(err error) error {
	c := n.options.Config
	switch tail, atTail := errors.AsType[*foreign.TailError](err); {
	case !atTail:
		return err
	case tail.Corrupt == 0 && !c.LoadTruncatedAOF:
		return fmt.Errorf("%w; `aof-load-truncated yes` leaves that write out", err)
	case tail.Corrupt > c.MaxCorruptAOFTail:
		return fmt.Errorf("%w; mend the file, or give those bytes up with `aof-load-corrupt-tail-max-size %d`", err, tail.Corrupt)
	}
	n.options.Logger.Warn("the end of the AOF is left out, as Redis would leave it", "error", err)
	return nil
}
