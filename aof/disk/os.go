package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

const (
	fileMode = 0o600
	dirMode  = 0o700
)

// OS is the real file system.
var OS FS = osFS{}

type osFS struct{}

type osFile struct{ *os.File }

func open(name string, flag int) (File, error) {
	f, err := os.OpenFile(name, flag, fileMode)
	if err != nil {
		return nil, err
	}
	return osFile{f}, nil
}

func (osFS) Open(name string) (File, error)            { return open(name, os.O_RDONLY) }
func (osFS) Create(name string) (File, error)          { return open(name, os.O_RDWR|os.O_CREATE|os.O_EXCL) }
func (osFS) Edit(name string) (File, error)            { return open(name, os.O_RDWR) }
func (osFS) Mkdir(dir string) error                    { return os.Mkdir(dir, dirMode) }
func (osFS) Remove(name string) error                  { return os.Remove(name) }
func (osFS) Rename(from, to string) error              { return os.Rename(from, to) }
func (osFS) Link(from, to string) error                { return os.Link(from, to) }
func (osFS) Chmod(name string, mode fs.FileMode) error { return os.Chmod(name, mode) }
func (osFS) Stat(name string) (fs.FileInfo, error)     { return os.Stat(name) }

func (osFS) List(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

func (osFS) SyncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// Lock uses flock, which unlike fcntl's locks also keeps out the holder's own process.
func (osFS) Lock(name string) (io.Closer, error) {
	f, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, fileMode)
	if err != nil {
		return nil, err
	}
	err = osFile{f}.call("lock", func(fd int) error { return unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) })
	if errors.Is(err, unix.EWOULDBLOCK) {
		err = &fs.PathError{Op: "lock", Path: name, Err: ErrLocked}
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (osFS) Space(dir string) (Space, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return Space{}, &fs.PathError{Op: "statfs", Path: dir, Err: err}
	}
	unit := blockUnit(&stat)
	return Space{Free: int64(stat.Bavail) * unit, Total: int64(stat.Blocks) * unit, CopiesOnWrite: copiesOnWrite(&stat)}, nil
}

// call makes a system call on the file, again if a signal interrupts it.
func (f osFile) call(op string, syscall func(fd int) error) error {
	for {
		switch err := syscall(int(f.Fd())); {
		case err == nil:
			return nil
		case !errors.Is(err, unix.EINTR):
			return &fs.PathError{Op: op, Path: f.Name(), Err: err}
		}
	}
}

// allocateByWriting stands in where the file system cannot set space aside. It leaves existing bytes alone.
func (f osFile) allocateByWriting(end int64) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	return WriteZeros(f, info.Size(), end-info.Size())
}
