// Package spool holds bytes that may be too many for memory.
package spool

import (
	"bytes"
	"errors"
	"io"
	"os"
)

// inMemory is how many of the latest bytes a Buffer may hold itself.
const inMemory = 8 << 20

// Buffer is written at its end and read anywhere. The zero value is empty. Its
// temporary file has no name, so nothing is left if the process is killed.
type Buffer struct {
	file    *os.File
	spilled int64
	tail    []byte
	reader  bytes.Reader
}

// Len is the number of bytes written.
func (b *Buffer) Len() int64 { return b.spilled + int64(len(b.tail)) }

func (b *Buffer) Write(p []byte) (int, error) {
	b.tail = append(b.tail, p...)
	if len(b.tail) >= inMemory {
		if err := b.spill(); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (b *Buffer) spill() (err error) {
	if b.file == nil {
		if b.file, err = os.CreateTemp("", "cairn-spool-"); err != nil {
			return err
		}
		if err = os.Remove(b.file.Name()); err != nil {
			return err
		}
	}
	if _, err = b.file.WriteAt(b.tail, b.spilled); err == nil {
		b.spilled = b.Len()
		b.tail = b.tail[:0]
	}
	return err
}

// ReadAt implements io.ReaderAt.
func (b *Buffer) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < b.spilled {
		if n, err = b.file.ReadAt(p[:min(int64(len(p)), b.spilled-offset)], offset); err != nil {
			return n, err
		}
	}
	if at := offset + int64(n) - b.spilled; at >= 0 && at < int64(len(b.tail)) {
		n += copy(p[n:], b.tail[at:])
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// Reader reads all that was written. It is valid until the buffer's next use.
func (b *Buffer) Reader() io.Reader {
	if b.spilled > 0 {
		return io.NewSectionReader(b, 0, b.Len())
	}
	b.reader.Reset(b.tail)
	return &b.reader
}

// Reset empties the buffer.
func (b *Buffer) Reset() { b.spilled, b.tail = 0, b.tail[:0] }

// Close releases the file.
func (b *Buffer) Close() error {
	if err := b.file.Close(); !errors.Is(err, os.ErrInvalid) {
		return err
	}
	return nil
}
