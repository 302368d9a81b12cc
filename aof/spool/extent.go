package spool

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
)

// ErrDamaged means that the disk gave back other bytes than it was given.
var ErrDamaged = errors.New("a scratch file is damaged")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Extent is a range of a File. Its checksum keeps bytes that the disk has lost
// from going on to a snapshot or a replica, where they would get a sound one.
type Extent struct {
	Offset, Length int64
	Checksum       uint32
}

func (e Extent) end() int64 { return e.Offset + e.Length }

func (e *Extent) extend(data []byte) {
	e.Length += int64(len(data))
	e.Checksum = crc32.Update(e.Checksum, castagnoli, data)
}

// Load appends the bytes of an extent to dst, which it returns unchanged if it fails.
func (f *File) Load(dst []byte, e Extent) ([]byte, error) {
	grown := slices.Grow(dst, int(e.Length))[:len(dst)+int(e.Length)]
	r := extentReader{file: f, whole: e}
	if _, err := r.Read(grown[len(dst):]); err != nil && e.Length > 0 {
		return dst, err
	}
	return grown, nil
}

// Reader reads an extent that may be too large to Load. Damage shows only in place of its last bytes.
func (f *File) Reader(e Extent) io.Reader { return &extentReader{file: f, whole: e} }

// Reread reads all that has been written, to a File on which EndExtent is never called. It is valid until the next Write or Reset.
func (f *File) Reread() io.Reader {
	if f.flushed.Load() == 0 {
		f.inBuffer.Reset(f.buffer)
		return &f.inBuffer
	}
	f.sumBuffer()
	return f.Reader(f.open)
}

type extentReader struct {
	file  *File
	whole Extent
	read  Extent // counted from the start of whole
}

func (r *extentReader) Read(dst []byte) (int, error) {
	left := r.whole.Length - r.read.Length
	if left == 0 {
		return 0, io.EOF
	}
	dst = dst[:min(int64(len(dst)), left)]
	offset := r.whole.Offset + r.read.Length
	_, err := r.file.ReadAt(dst, offset)
	if errors.Is(err, io.EOF) {
		return 0, fmt.Errorf("%w: it ends before byte %d", ErrDamaged, offset+int64(len(dst)))
	}
	if err != nil {
		return 0, fmt.Errorf("read a scratch file at byte %d: %w", offset, err)
	}
	read := r.read
	read.extend(dst)
	if read.Length == r.whole.Length && read.Checksum != r.whole.Checksum {
		return 0, fmt.Errorf("%w at byte %d", ErrDamaged, r.whole.Offset)
	}
	r.read = read
	return len(dst), nil
}
