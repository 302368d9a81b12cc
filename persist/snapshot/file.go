package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist/sealed"
)

// ChunkSize is how many bytes one checksum covers. Many checksums, rather than
// one for a file, tell where the damage is and can be checked side by side.
const ChunkSize = 1 << 20

// ErrDamaged means that a file does not hold what was written to it.
var ErrDamaged = errors.New("damaged")

// File is what one file of a snapshot must hold.
type File struct {
	Name      string   `json:"name"`
	Size      int64    `json:"size"`
	Checksums []uint32 `json:"crc32c"` // one for each chunk
}

// extend accounts for data at the end of the file.
func (f *File) extend(data []byte) {
	for len(data) > 0 {
		filled := int(f.Size % ChunkSize)
		if filled == 0 {
			f.Checksums = append(f.Checksums, 0)
		}
		n := min(len(data), ChunkSize-filled)
		sum := &f.Checksums[len(f.Checksums)-1]
		*sum = sealed.Checksum(*sum, data[:n])
		f.Size += int64(n)
		data = data[n:]
	}
}

func (f *File) validate() error {
	if f.Name != filepath.Base(f.Name) || !filepath.IsLocal(f.Name) {
		return fmt.Errorf("%q is not the name of a file", f.Name)
	}
	if f.Size < 0 || (f.Size+ChunkSize-1)/ChunkSize != int64(len(f.Checksums)) {
		return fmt.Errorf("the size of %q does not fit its checksums", f.Name)
	}
	return nil
}

// OpenFile is a file of a snapshot that pruning can no longer take away.
type OpenFile struct {
	File
	path   string
	handle disk.File
}

// Open opens the file in the snapshot at dir, and checks its size.
func (f *File) Open(fsys disk.FS, dir string) (*OpenFile, error) {
	path := filepath.Join(dir, f.Name)
	handle, err := fsys.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := handle.Stat()
	if err == nil && info.Size() != f.Size {
		err = fmt.Errorf("%s is %w at byte %d: it has %d bytes instead of %d",
			path, ErrDamaged, min(info.Size(), f.Size), info.Size(), f.Size)
	}
	if err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	return &OpenFile{File: *f, path: path, handle: handle}, nil
}

// Close closes the file.
func (f *OpenFile) Close() error { return f.handle.Close() }

// WriteTo copies the file to w, one checked chunk at a time.
func (f *OpenFile) WriteTo(w io.Writer) (written int64, err error) {
	buf := make([]byte, min(f.Size, ChunkSize))
	for i := range f.Checksums {
		chunk, err := f.readChunk(i, buf)
		if err != nil {
			return written, err
		}
		n, err := w.Write(chunk)
		written += int64(n)
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (f *OpenFile) readChunk(i int, buf []byte) ([]byte, error) {
	offset := int64(i) * ChunkSize
	chunk := buf[:min(ChunkSize, f.Size-offset)]
	if n, err := f.handle.ReadAt(chunk, offset); n < len(chunk) {
		return nil, fmt.Errorf("%s at byte %d: %w", f.path, offset+int64(n), err)
	}
	if sealed.Checksum(0, chunk) != f.Checksums[i] {
		return nil, fmt.Errorf("%s is %w between byte %d and %d: the checksum does not match",
			f.path, ErrDamaged, offset, offset+int64(len(chunk)))
	}
	return chunk, nil
}

// Source says where a check gets its bytes.
type Source bool

// The page cache is faster, but can hide that the device has gone bad.
const (
	FromCache  Source = false
	FromDevice Source = true
)

// Check reads the file in the snapshot at dir, and compares it with its checksums.
// It calls pause after each chunk, and stops if that fails.
func (f *File) Check(fsys disk.FS, dir string, source Source, pause func() error) error {
	return f.copyTo(pauseWriter(pause), fsys, dir, source)
}

// Read returns the checked contents of the file in the snapshot at dir.
func (f *File) Read(fsys disk.FS, dir string) ([]byte, error) {
	var contents bytes.Buffer
	err := f.copyTo(&contents, fsys, dir, FromCache)
	return contents.Bytes(), err
}

func (f *File) copyTo(w io.Writer, fsys disk.FS, dir string, source Source) error {
	open, err := f.Open(fsys, dir)
	if err != nil {
		return err
	}
	if source == FromDevice {
		disk.Uncache(open.handle)
	}
	_, err = open.WriteTo(w)
	return errors.Join(err, open.Close())
}

type pauseWriter func() error

func (pause pauseWriter) Write(p []byte) (int, error) { return len(p), pause() }
