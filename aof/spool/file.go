package spool

import (
	"bytes"
	"io"
	"sync/atomic"
)

// tempBufferSize lets a tool do most jobs without touching the disk.
const tempBufferSize = 8 << 20

// File is bytes that are written at their end and read anywhere. The latest stay in a buffer, and the
// rest go to a Scratch, which is made when it is first needed and is never synced.
//
// The zero File suits a tool: it has a large buffer, and uses CreateTemp.
//
// A File belongs to one goroutine while it is written, with one exception: others may read extents that have left the buffer.
type File struct {
	create     func() (Scratch, error)
	bufferSize int

	scratch Scratch
	flushed atomic.Int64 // how many bytes are in scratch
	buffer  []byte       // the bytes that follow those
	// open is the extent that EndExtent will end. It takes in the buffer's bytes only when it
	// must, because one checksum of many bytes is much cheaper than many of a few.
	open Extent

	inBuffer bytes.Reader // spares Reread an allocation
}

// NewFile returns an empty File. With a bufferSize of 0, every write goes to the disk at once.
func NewFile(create func() (Scratch, error), bufferSize int) *File {
	return &File{create: create, bufferSize: bufferSize}
}

// Len is the number of bytes written.
func (f *File) Len() int64 { return f.flushed.Load() + int64(len(f.buffer)) }

// Write adds all of data or none of it. After a failure it may be tried again.
func (f *File) Write(data []byte) (int, error) {
	if f.create == nil {
		f.create = CreateTemp
		f.bufferSize = tempBufferSize
	}
	if len(f.buffer)+len(data) > f.bufferSize {
		if err := f.flush(); err != nil {
			return 0, err
		}
	}
	if len(data) <= f.bufferSize {
		f.buffer = append(f.buffer, data...)
		return len(data), nil
	}
	if err := f.store(data); err != nil {
		return 0, err
	}
	f.open.extend(data)
	return len(data), nil
}

func (f *File) flush() error {
	if len(f.buffer) == 0 {
		return nil
	}
	f.sumBuffer()
	if err := f.store(f.buffer); err != nil {
		return err
	}
	f.buffer = f.buffer[:0]
	return nil
}

func (f *File) store(data []byte) error {
	if f.scratch == nil {
		scratch, err := f.create()
		if err != nil {
			return err
		}
		f.scratch = scratch
	}
	if _, err := f.scratch.WriteAt(data, f.flushed.Load()); err != nil {
		return err
	}
	f.flushed.Add(int64(len(data)))
	return nil
}

// sumBuffer brings the open extent up to the end of the buffer.
func (f *File) sumBuffer() { f.open.extend(f.buffer[f.open.end()-f.flushed.Load():]) }

// EndExtent returns the extent of what has been written since it was last called.
func (f *File) EndExtent() Extent {
	f.sumBuffer()
	ended := f.open
	f.open = Extent{Offset: ended.end()}
	return ended
}

// ReadAt implements io.ReaderAt. It checks nothing, so it is for bytes that have checksums of their own.
func (f *File) ReadAt(dst []byte, offset int64) (n int, err error) {
	flushed := f.flushed.Load()
	if offset < flushed {
		stored := dst[:min(int64(len(dst)), flushed-offset)]
		n, err = f.scratch.ReadAt(stored, offset)
		if n < len(stored) {
			return n, err
		}
	}
	if at := offset + int64(n) - flushed; n < len(dst) && at < int64(len(f.buffer)) {
		n += copy(dst[n:], f.buffer[at:])
	}
	if n < len(dst) {
		return n, io.EOF
	}
	return n, nil
}

// Reset empties the File, and keeps its buffer and its Scratch for what comes next.
func (f *File) Reset() {
	f.flushed.Store(0)
	f.buffer = f.buffer[:0]
	f.open = Extent{}
}

// Close frees the space on the disk.
func (f *File) Close() error {
	if f.scratch == nil {
		return nil
	}
	return f.scratch.Close()
}
