package sim

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/cairn/cairn/aof/disk"
)

// place is a name in a directory, and what is there, if anything.
type place struct {
	dir  *node
	name string
	node *node
}

func (s *FS) locate(name string) (place, error) {
	at := place{node: s.root}
	for part := range strings.FieldsFuncSeq(path.Clean("/"+name), func(r rune) bool { return r == '/' }) {
		if at.node == nil {
			return at, syscall.ENOENT
		}
		if !at.node.isDir() {
			return at, syscall.ENOTDIR
		}
		at = place{at.node, part, at.node.entries[part]}
	}
	return at, nil
}

func (s *FS) existing(name string) (place, error) {
	at, err := s.locate(name)
	if err == nil && at.node == nil {
		err = syscall.ENOENT
	}
	return at, err
}

func (s *FS) add(name string, n *node) error {
	at, err := s.locate(name)
	if err != nil {
		return err
	}
	if at.node != nil {
		return syscall.EEXIST
	}
	at.dir.change(at.name, n, new(step))
	return nil
}

// Open implements disk.FS.
func (s *FS) Open(name string) (disk.File, error) { return s.open(&file{name: name}) }

// Edit implements disk.FS.
func (s *FS) Edit(name string) (disk.File, error) { return s.open(&file{name: name, writable: true}) }

// Direct implements disk.FS.
func (s *FS) Direct(name string) (disk.File, error) {
	return s.open(&file{name: name, writable: true, direct: true})
}

func (s *FS) open(f *file) (disk.File, error) {
	err := s.do(Op{Open, f.name}, func() error {
		at, err := s.existing(f.name)
		switch {
		case err != nil:
			return err
		case at.node.isDir():
			return syscall.EISDIR
		case f.direct && s.noDirect:
			return errors.ErrUnsupported
		}
		f.fs = s
		f.node = at.node
		return nil
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Create implements disk.FS.
func (s *FS) Create(name string) (disk.File, error) {
	f := &file{fs: s, name: name, node: new(node), writable: true}
	if err := s.do(Op{Create, name}, func() error { return s.add(name, f.node) }); err != nil {
		return nil, err
	}
	return f, nil
}

// Mkdir implements disk.FS.
func (s *FS) Mkdir(dir string) error {
	return s.do(Op{Mkdir, dir}, func() error { return s.add(dir, newDirectory()) })
}

// Link implements disk.FS.
func (s *FS) Link(from, to string) error {
	return s.do(Op{Link, to}, func() error {
		at, err := s.existing(from)
		if err != nil {
			return err
		}
		if at.node.isDir() {
			return syscall.EPERM
		}
		return s.add(to, at.node)
	})
}

// Remove implements disk.FS.
func (s *FS) Remove(name string) error {
	return s.do(Op{Remove, name}, func() error {
		at, err := s.existing(name)
		if err != nil {
			return err
		}
		if len(at.node.entries) > 0 || at.dir == nil {
			return syscall.ENOTEMPTY
		}
		at.dir.change(at.name, nil, new(step))
		return nil
	})
}

// Rename implements disk.FS. As os.Rename does, it refuses to replace a directory.
func (s *FS) Rename(from, to string) error {
	return s.do(Op{Rename, to}, func() error {
		source, err := s.existing(from)
		if err != nil {
			return err
		}
		target, err := s.locate(to)
		switch {
		case err != nil:
			return err
		case target.node != nil && target.node.isDir():
			return syscall.EEXIST
		case target.node != nil && source.node.isDir():
			return syscall.ENOTDIR
		case target.node != source.node:
			both := new(step)
			source.dir.change(source.name, nil, both)
			target.dir.change(target.name, source.node, both)
		}
		return nil
	})
}

func (s *FS) inDirectory(op Op, run func(*node)) error {
	return s.do(op, func() error {
		at, err := s.existing(op.Path)
		if err != nil {
			return err
		}
		if !at.node.isDir() {
			return syscall.ENOTDIR
		}
		run(at.node)
		return nil
	})
}

// List implements disk.FS.
func (s *FS) List(dir string) (names []string, err error) {
	err = s.inDirectory(Op{List, dir}, func(n *node) { names = slices.Sorted(maps.Keys(n.entries)) })
	return names, err
}

// SyncDir implements disk.FS.
func (s *FS) SyncDir(dir string) error { return s.inDirectory(Op{SyncDir, dir}, (*node).syncEntries) }

// Stat implements disk.FS.
func (s *FS) Stat(name string) (fs.FileInfo, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at, err := s.existing(name)
	if s.crashed {
		err = ErrCrashed
	}
	if err != nil {
		return nil, pathError("stat", name, err)
	}
	return at.node.info(at.name), nil
}

// Chmod implements disk.FS. The simulated machine has one user, so it only checks the name.
func (s *FS) Chmod(name string, _ fs.FileMode) error {
	_, err := s.Stat(name)
	return err
}

// Lock implements disk.FS. A crash image holds no locks.
func (s *FS) Lock(name string) (io.Closer, error) {
	held := lock{fs: s}
	err := s.do(Op{Create, name}, func() error {
		if err := s.add(name, new(node)); err != nil && !errors.Is(err, syscall.EEXIST) {
			return err
		}
		at, _ := s.locate(name)
		if s.locked[at.node] {
			return disk.ErrLocked
		}
		s.locked[at.node], held.node = true, at.node
		return nil
	})
	if err != nil {
		return nil, err
	}
	return held, nil
}

type lock struct {
	fs   *FS
	node *node
}

func (l lock) Close() error {
	l.fs.mu.Lock()
	defer l.fs.mu.Unlock()
	delete(l.fs.locked, l.node)
	return nil
}
