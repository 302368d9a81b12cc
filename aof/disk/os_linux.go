package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func (osFS) Direct(name string) (File, error) {
	return open(name, os.O_WRONLY|unix.O_DIRECT|unix.O_DSYNC)
}

// Sync leaves out the timestamps, which would cost a journal commit each time.
func (f osFile) Sync() error { return f.call("fdatasync", unix.Fdatasync) }

func (f osFile) Allocate(offset, length int64) error {
	err := f.call("fallocate", func(fd int) error { return unix.Fallocate(fd, 0, offset, length) })
	if errors.Is(err, errors.ErrUnsupported) {
		return f.allocateByWriting(offset + length)
	}
	return err
}

func blockUnit(stat *unix.Statfs_t) int64 { return stat.Frsize }
