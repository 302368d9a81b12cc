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
	if offset == 0 {
		f.overwriteInPlace()
	}
	err := f.call("fallocate", func(fd int) error { return unix.Fallocate(fd, 0, offset, length) })
	if errors.Is(err, errors.ErrUnsupported) {
		return f.allocateByWriting(offset + length)
	}
	return err
}

func blockUnit(stat *unix.Statfs_t) int64 { return stat.Frsize }

// These are in linux/fs.h and in OpenZFS, but not in package unix.
const (
	noCopyOnWriteFlag = 0x00800000
	zfsMagic          = 0x2FC12FC1
)

// overwriteInPlace does as `chattr +C` does, to a file that is still empty. Btrfs then uses the
// space that is allocated, and does not look for more each time that a block is written again.
func (f osFile) overwriteInPlace() {
	var stat unix.Statfs_t
	if unix.Fstatfs(int(f.Fd()), &stat) != nil || stat.Type != unix.BTRFS_SUPER_MAGIC {
		return
	}
	if flags, err := unix.IoctlGetUint32(int(f.Fd()), unix.FS_IOC_GETFLAGS); err == nil {
		_ = unix.IoctlSetPointerInt(int(f.Fd()), unix.FS_IOC_SETFLAGS, int(flags|noCopyOnWriteFlag)) // The log watches the free space too.
	}
}

// copiesOnWrite counts btrfs in, since it copies any file once after a snapshot of its volume.
func copiesOnWrite(stat *unix.Statfs_t) bool {
	return stat.Type == unix.BTRFS_SUPER_MAGIC || stat.Type == zfsMagic || stat.Type == unix.BCACHEFS_SUPER_MAGIC
}

func (osFS) Reclaim(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(osFile{f}.call("syncfs", unix.Syncfs), f.Close())
}
