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

func (f osFile) Allocate(offset, length int64) error {
	info, err := f.Stat()
	if err != nil || info.Size() >= offset+length {
		return err
	}
	store := unix.Fstore_t{Flags: unix.F_ALLOCATEALL, Posmode: unix.F_PEOFPOSMODE, Length: offset + length - info.Size()}
	if f.call("preallocate", func(fd int) error { return unix.FcntlFstore(uintptr(fd), unix.F_PREALLOCATE, &store) }) != nil {
		return f.allocateByWriting(offset + length)
	}
	return f.Truncate(offset + length)
}

func blockUnit(stat *unix.Statfs_t) int64 { return int64(stat.Bsize) }

func copiesOnWrite(stat *unix.Statfs_t) bool {
	name := unix.ByteSliceToString(stat.Fstypename[:])
	return name == "apfs" || name == "zfs"
}

// Reclaim has no call of its own on macOS, where syncing anything flushes the volume.
func (o osFS) Reclaim(dir string) error { return o.SyncDir(dir) }
