// Package pebblefs lets Pebble run on a disk.FS.
package pebblefs

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/aof/disk"
)

// New returns fsys as Pebble wants it. Its Lock does nothing: a Pebble
// directory is either private to the one who builds it, or immutable.
func New(fsys disk.FS) vfs.FS { return adapter{fsys} }

type adapter struct{ disk.FS }

func (a adapter) Create(name string, _ vfs.DiskWriteCategory) (vfs.File, error) {
	return wrap(disk.Recreate(a.FS, name))
}

func (a adapter) Open(name string, _ ...vfs.OpenOption) (vfs.File, error) {
	return wrap(a.FS.Open(name))
}

func (a adapter) OpenReadWrite(name string, _ vfs.DiskWriteCategory, _ ...vfs.OpenOption) (vfs.File, error) {
	f, err := a.Edit(name)
	if errors.Is(err, fs.ErrNotExist) {
		f, err = a.FS.Create(name)
	}
	return wrap(f, err)
}

func (a adapter) OpenDir(name string) (vfs.File, error) {
	if _, err := a.FS.Stat(name); err != nil {
		return nil, err
	}
	return file{directory{a.FS, name}}, nil
}

func (a adapter) ReuseForWrite(from, to string, _ vfs.DiskWriteCategory) (vfs.File, error) {
	if err := a.Rename(from, to); err != nil {
		return nil, err
	}
	return wrap(a.Edit(to))
}

func (a adapter) GetDiskUsage(path string) (vfs.DiskUsage, error) {
	space, err := a.Space(path)
	return vfs.DiskUsage{
		AvailBytes: uint64(space.Free), TotalBytes: uint64(space.Total), UsedBytes: uint64(space.Total - space.Free),
	}, err
}

func (a adapter) RemoveAll(name string) error              { return disk.RemoveAll(a.FS, name) }
func (a adapter) MkdirAll(dir string, _ fs.FileMode) error { return disk.MkdirAll(a.FS, dir) }
func (a adapter) Stat(name string) (vfs.FileInfo, error)   { return describe(a.FS.Stat(name)) }
func (adapter) Lock(string) (io.Closer, error)             { return io.NopCloser(nil), nil }
func (adapter) PathBase(path string) string                { return filepath.Base(path) }
func (adapter) PathJoin(elem ...string) string             { return filepath.Join(elem...) }
func (adapter) PathDir(path string) string                 { return filepath.Dir(path) }
func (adapter) Unwrap() vfs.FS                             { return nil }

// File returns f as Pebble wants it.
func File(f disk.File) vfs.File { return file{f} }

type file struct{ disk.File }

func wrap(f disk.File, err error) (vfs.File, error) {
	if err != nil {
		return nil, err
	}
	return file{f}, nil
}

func (f file) Stat() (vfs.FileInfo, error) { return describe(f.File.Stat()) }
func (f file) SyncData() error             { return f.Sync() }
func (file) SyncTo(int64) (bool, error)    { return false, nil }
func (file) Preallocate(_, _ int64) error  { return nil }
func (file) Prefetch(_, _ int64) error     { return nil }
func (file) Fd() uintptr                   { return vfs.InvalidFd }

type fileInfo struct{ fs.FileInfo }

func (fileInfo) DeviceID() vfs.DeviceID { return vfs.DeviceID{} }

func describe(info fs.FileInfo, err error) (vfs.FileInfo, error) {
	if err != nil {
		return nil, err
	}
	return fileInfo{info}, nil
}

// directory is a disk.File that can only be synced.
type directory struct {
	fsys disk.FS
	name string
}

func (d directory) Sync() error                      { return d.fsys.SyncDir(d.name) }
func (d directory) Stat() (fs.FileInfo, error)       { return d.fsys.Stat(d.name) }
func (directory) Close() error                       { return nil }
func (directory) Read([]byte) (int, error)           { return 0, syscall.EISDIR }
func (directory) Write([]byte) (int, error)          { return 0, syscall.EISDIR }
func (directory) ReadAt([]byte, int64) (int, error)  { return 0, syscall.EISDIR }
func (directory) WriteAt([]byte, int64) (int, error) { return 0, syscall.EISDIR }
func (directory) Truncate(int64) error               { return syscall.EISDIR }
func (directory) Allocate(_, _ int64) error          { return syscall.EISDIR }
