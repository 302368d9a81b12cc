package disk

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// Direct gains nothing on macOS, where the full flush in os.File.Sync outweighs all else.
func (osFS) Direct(name string) (File, error) {
	return nil, &fs.PathError{Op: "open", Path: name, Err: errors.ErrUnsupported}
}

func (f osFile) Allocate(offset, length int64) error { return f.allocateByWriting(offset + length) }

func blockUnit(stat *unix.Statfs_t) int64 { return int64(stat.Bsize) }
