package recovery

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"path/filepath"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk"
)

// pinnedFS holds the log's files open, so that a slow reader still finds those that a server has since removed.
type pinnedFS struct {
	disk.FS
	held map[string]disk.File
}

// pin holds the files in dir from the segment with record seq on.
func (p *pinnedFS) pin(dir string, segments []aof.Segment, seq uint64) error {
	p.release()
	var first string
	for _, segment := range segments {
		if segment.First <= seq {
			first = segment.Path
		}
	}
	names, err := p.List(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // the log's reader has the words for that
	}
	for _, name := range names {
		if path := filepath.Join(dir, name); path >= first {
			// A file that cannot be opened fails again, and is explained, if it is needed.
			if f, err := p.FS.Open(path); err == nil {
				p.held[path] = f
			}
		}
	}
	return err
}

func (p *pinnedFS) Open(name string) (disk.File, error) {
	f, err := p.FS.Open(name)
	if held, ok := p.held[name]; ok && errors.Is(err, fs.ErrNotExist) {
		return pinnedFile{held, io.NewSectionReader(held, 0, math.MaxInt64)}, nil
	}
	return f, err
}

func (p *pinnedFS) release() {
	for _, f := range p.held {
		_ = f.Close() // it was only read
	}
	p.held = map[string]disk.File{}
}

// pinnedFile is one use of a held file, with a position of its own.
type pinnedFile struct {
	disk.File
	position *io.SectionReader
}

func (f pinnedFile) Read(p []byte) (int, error) { return f.position.Read(p) }
func (pinnedFile) Close() error                 { return nil }
