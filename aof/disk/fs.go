// Package disk is the one door to the file system, so that a simulated one can
// take the place of the real one under the log, the snapshots and Pebble alike.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"syscall"
)

// FS is a file system. What it creates is private to its owner. Its errors are
// those of package os: they name the path, and match fs.ErrNotExist, syscall.ENOSPC and so on.
//
// A file's contents survive a power cut after File.Sync. A name's creation,
// renaming or removal survives one after SyncDir of its directory.
type FS interface {
	// Open opens an existing file for reading.
	Open(name string) (File, error)
	// Create makes a file, which must not exist, and opens it for reading and writing.
	Create(name string) (File, error)
	// Edit opens an existing file for reading and writing.
	Edit(name string) (File, error)
	// Direct opens an existing file for writes that bypass the page cache and are
	// durable when they return. Their offsets, lengths and buffers (see Aligned)
	// are multiples of BlockSize. It fails where the file system cannot do that.
	Direct(name string) (File, error)
	// Mkdir makes one directory. See MkdirAll.
	Mkdir(dir string) error
	// Remove removes a file or an empty directory. See RemoveAll.
	Remove(name string) error
	// Rename moves a file or a directory. A file replaces one at the new name.
	Rename(from, to string) error
	// Link makes a hard link.
	Link(from, to string) error
	// List returns the names in a directory, sorted.
	List(dir string) ([]string, error)
	// Stat describes a file or a directory.
	Stat(name string) (fs.FileInfo, error)
	// Chmod sets the permissions of a file.
	Chmod(name string, mode fs.FileMode) error
	// SyncDir makes a directory's names durable.
	SyncDir(dir string) error
	// Lock locks a file, which it creates if need be, until Close or the end of
	// the process. It fails with ErrLocked if anyone holds the lock.
	Lock(name string) (io.Closer, error)
	// Space measures the file system that holds dir.
	Space(dir string) (Space, error)
	// Reclaim has a copy-on-write file system free the space of removed files now. By itself, it does so only every half minute.
	Reclaim(dir string) error
}

// File is an open file. Its methods may be called concurrently, but for Read and Write, which share a position.
type File interface {
	io.ReadWriteCloser
	io.ReaderAt
	io.WriterAt
	Stat() (fs.FileInfo, error)
	Truncate(size int64) error
	// Allocate takes disk space for a range, so that writing to it cannot find
	// the disk full. The file grows to include the range; new bytes read as zeros.
	Allocate(offset, length int64) error
	// Sync makes the contents and the size durable. After a failure, what was
	// not durable may never become so, even though reads still return it.
	Sync() error
}

// Space is the size of a file system, in bytes.
type Space struct {
	Free, Total int64
	// CopiesOnWrite says that a write takes new space even where Allocate has set some aside.
	CopiesOnWrite bool
}

// ErrLocked means that a lock is held by someone else.
var ErrLocked = errors.New("locked by another process")

// IsFull reports whether err says that the disk or the user's quota is full.
func IsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
