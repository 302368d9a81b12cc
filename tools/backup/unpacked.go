package backup

import (
	"archive/tar"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/spool"
)

// Unpacked is the real file system, but with a backup's files as a read-only folder at one path. They lie
// in one temporary file without a name, so no copy of the data is left behind, however the process ends.
type Unpacked struct {
	disk.FS
	Label *Label

	dir     string
	entries map[string]*entry // by path
	data    spool.File
}

type entry struct {
	info   fs.FileInfo
	offset int64    // of a file's contents in data
	names  []string // in a folder
}

func newFolder(path string) *entry {
	return &entry{info: (&tar.Header{Name: path, Typeflag: tar.TypeDir}).FileInfo()}
}

// Close releases the temporary space.
func (u *Unpacked) Close() error { return u.data.Close() }

// find returns nil for a name that is not the backup's concern.
func (u *Unpacked) find(name string) (*entry, error) {
	e := u.entries[filepath.Clean(name)]
	if e == nil && strings.HasPrefix(filepath.Clean(name), u.dir+string(filepath.Separator)) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: syscall.ENOENT}
	}
	return e, nil
}

// Open implements disk.FS.
func (u *Unpacked) Open(name string) (disk.File, error) {
	switch e, err := u.find(name); {
	case err != nil:
		return nil, err
	case e != nil:
		return unpackedFile{io.NewSectionReader(&u.data, e.offset, e.info.Size()), e.info}, nil
	}
	return u.FS.Open(name)
}

// List implements disk.FS.
func (u *Unpacked) List(dir string) ([]string, error) {
	switch e, err := u.find(dir); {
	case err != nil:
		return nil, err
	case e != nil:
		return slices.Sorted(slices.Values(e.names)), nil
	}
	return u.FS.List(dir)
}

// Stat implements disk.FS.
func (u *Unpacked) Stat(name string) (fs.FileInfo, error) {
	switch e, err := u.find(name); {
	case err != nil:
		return nil, err
	case e != nil:
		return e.info, nil
	}
	return u.FS.Stat(name)
}

type unpackedFile struct {
	*io.SectionReader
	info fs.FileInfo
}

func (f unpackedFile) Stat() (fs.FileInfo, error)         { return f.info, nil }
func (f unpackedFile) Write([]byte) (int, error)          { return 0, syscall.EROFS }
func (f unpackedFile) WriteAt([]byte, int64) (int, error) { return 0, syscall.EROFS }
func (f unpackedFile) Truncate(int64) error               { return syscall.EROFS }
func (f unpackedFile) Allocate(_, _ int64) error          { return syscall.EROFS }
func (f unpackedFile) Sync() error                        { return syscall.EROFS }
func (unpackedFile) Close() error                         { return nil }
