// Package spool keeps bytes that may be too many for memory, and that nobody needs after a crash.
//
// It has three layers. A Scratch is a file without a name. A File appends to one through a buffer, and checks
// what it reads back. A Spool is a pipe between two goroutines that overflows into Files.
package spool

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/cairn/cairn/aof/disk"
)

// Scratch is a file without a name. Close frees its space, and so does the end of the process, however that comes.
type Scratch interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

// Create makes a Scratch. It has the given name, which must be free, only for a moment.
func Create(fsys disk.FS, name string) (Scratch, error) {
	file, err := fsys.Create(name)
	if err != nil {
		return nil, err
	}
	if err := fsys.Remove(name); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// CreateTemp makes a Scratch in the system's directory for temporary files.
func CreateTemp() (Scratch, error) {
	return Create(disk.OS, filepath.Join(os.TempDir(), "cairn-spool-"+rand.Text()))
}
