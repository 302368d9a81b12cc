package sim

import (
	"io"
	"io/fs"
	"path"
	"syscall"

	"github.com/cairn/cairn/aof/disk"
)

type file struct {
	fs               *FS
	name             string
	node             *node
	writable, direct bool
	closed           bool
	position         int64
}

func (f *file) do(kind Kind, run func() error, fail func()) error {
	op := Op{kind, f.name}
	return f.fs.doOrFail(op, func() error {
		if f.closed {
			return fs.ErrClosed
		}
		if op.Mutates() && kind != Sync && !f.writable {
			return syscall.EBADF
		}
		return run()
	}, fail)
}

func nothing() {}

func (f *file) ReadAt(p []byte, offset int64) (n int, err error) {
	err = f.do(Read, func() error {
		n = copy(p, f.node.data[min(offset, int64(len(f.node.data))):])
		return nil
	}, nothing)
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (f *file) Read(p []byte) (int, error) {
	n, err := f.ReadAt(p, f.position)
	f.position += int64(n)
	if n > 0 {
		err = nil
	}
	return n, err
}

func (f *file) Write(p []byte) (int, error) {
	n, err := f.WriteAt(p, f.position)
	f.position += int64(n)
	return n, err
}

func (f *file) WriteAt(p []byte, offset int64) (n int, err error) {
	write := func(most int) {
		n = most
		if offset+int64(n) > int64(len(f.node.data)) {
			n = int(min(int64(most), max(f.fs.largestSize(f.node)-offset, 0)))
		}
		f.node.write(offset, p[:n])
	}
	err = f.do(Write, func() error {
		if f.direct && (offset%disk.BlockSize != 0 || len(p)%disk.BlockSize != 0) {
			return syscall.EINVAL
		}
		write(len(p))
		if n < len(p) {
			return syscall.ENOSPC
		}
		return nil
	}, func() { write(f.fs.random.IntN(max(len(p), 1))) })
	if err != nil || !f.direct {
		return n, err
	}
	return n, f.do(Sync, func() error {
		f.node.syncRange(int(offset), min(int(offset)+n, len(f.node.data)))
		return nil
	}, f.losePages)
}

func (f *file) Sync() error {
	return f.do(Sync, func() error {
		f.node.sync()
		return nil
	}, f.losePages)
}

// losePages does as Linux does when a sync fails: it keeps the pages in its cache, but calls them clean.
func (f *file) losePages() {
	f.node.durable = survivingBytes(f.fs.random, f.node)
	f.node.edits = nil
}

func (f *file) Truncate(size int64) error {
	return f.do(Truncate, func() error { return f.resize(size) }, nothing)
}

func (f *file) Allocate(offset, length int64) error {
	return f.do(Allocate, func() error { return f.resize(max(offset+length, int64(len(f.node.data)))) }, nothing)
}

func (f *file) resize(size int64) error {
	if size > f.fs.largestSize(f.node) {
		return syscall.ENOSPC
	}
	f.node.edit(edit{offset: int(size)})
	return nil
}

func (f *file) Stat() (fs.FileInfo, error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	return f.node.info(path.Base(f.name)), nil
}

func (f *file) Close() error {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	if f.closed {
		return pathError("close", f.name, fs.ErrClosed)
	}
	f.closed = true
	return nil
}
