package recovery

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk"
)

// pinnedLog shows a log's directory with the names that it had at one moment.
// It holds the files open, so a slow reader still finds those that a server has since removed.
type pinnedLog struct {
	disk.FS
	dir  string
	held map[string]disk.File // by name; nil for a file that is opened only if it is needed
}

func pinLog(fsys disk.FS, dir string) (*pinnedLog, error) {
	const attempts = 100
	for attempt := 1; ; attempt++ {
		names, err := fsys.List(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // the log's reader has the words for that
			return nil, err
		}
		p := &pinnedLog{FS: fsys, dir: dir, held: map[string]disk.File{}}
		vanished := false
		firstHeld := len(names) - spareDescriptors()
		for i, name := range names {
			p.held[name] = nil
			if i >= firstHeld {
				p.held[name], err = fsys.Open(filepath.Join(dir, name))
				vanished = vanished || errors.Is(err, fs.ErrNotExist)
			}
		}
		if !vanished || attempt == attempts {
			return p, nil
		}
		p.release(func(string) bool { return true })
	}
}

// spareDescriptors is how many files may be held without starving the rest of the process.
func spareDescriptors() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return 0
	}
	return int(min(limit.Cur/2, math.MaxInt32))
}

// keepFrom lets go of the segments before the one with record seq, so that their space can be freed.
func (p *pinnedLog) keepFrom(segments []aof.Segment, seq uint64) {
	var first string
	for _, segment := range segments {
		if segment.First <= seq {
			first = filepath.Base(segment.Path)
		}
	}
	p.release(func(name string) bool { return name < first })
}

func (p *pinnedLog) release(which func(name string) bool) {
	for name, f := range p.held {
		if f != nil && which(name) {
			_ = f.Close() // it was only read
			p.held[name] = nil
		}
	}
}

func (p *pinnedLog) List(dir string) ([]string, error) {
	if dir != p.dir {
		return p.FS.List(dir)
	}
	return slices.Sorted(maps.Keys(p.held)), nil
}

func (p *pinnedLog) Open(path string) (disk.File, error) {
	if held := p.held[filepath.Base(path)]; held != nil && filepath.Dir(path) == p.dir {
		return pinnedFile{held, io.NewSectionReader(held, 0, math.MaxInt64)}, nil
	}
	return p.FS.Open(path)
}

// pinnedFile is one use of a held file, with a position of its own.
type pinnedFile struct {
	disk.File
	position *io.SectionReader
}

func (f pinnedFile) Read(p []byte) (int, error) { return f.position.Read(p) }
func (pinnedFile) Close() error                 { return nil }
