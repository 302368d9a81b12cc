package snapshot

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist/sealed"
)

// extent is a range of the scratch file. Its checksum keeps bytes that the
// disk lost from entering the table, where they would get a sound one.
type extent struct {
	offset, length int64
	checksum       uint32
}

// A bucket's extent begins with the one before it, so that memory holds only the newest.
const extentSize = 20

func (e extent) appendTo(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(e.offset))
	dst = binary.LittleEndian.AppendUint64(dst, uint64(e.length))
	return binary.LittleEndian.AppendUint32(dst, e.checksum)
}

func parseExtent(b []byte) extent {
	return extent{int64(binary.LittleEndian.Uint64(b)), int64(binary.LittleEndian.Uint64(b[8:])), binary.LittleEndian.Uint32(b[16:])}
}

// spillBuckets empties held into the scratch file.
func (s *sorter) spillBuckets() error {
	link := make([]byte, 0, extentSize)
	for i := s.next; i < len(s.buckets); i++ {
		b := &s.buckets[i]
		if b.newest == 0 {
			continue
		}
		_, err := s.scratch.Write(b.spilled.appendTo(link))
		for at := b.newest; at != 0 && err == nil; {
			r := record(s.held[at-1:])
			_, err = s.scratch.Write(r[:r.size()])
			at = r.older()
		}
		if err != nil {
			return err
		}
		*b = bucket{spilled: s.scratch.endExtent()}
	}
	s.held = s.held[:0]
	return s.scratch.flush()
}

// reload appends the records of a chain of extents to batch, and enlists them.
func (s *sorter) reload(e extent) error {
	for e.length > 0 {
		start := len(s.batch)
		s.batch = slices.Grow(s.batch, int(e.length))[:start+int(e.length)]
		if err := s.scratch.read(s.batch[start:], e); err != nil {
			return err
		}
		for at := start + extentSize; at < len(s.batch); at += record(s.batch[at:]).size() {
			s.enlist(at)
		}
		e = parseExtent(s.batch[start:])
	}
	return nil
}

// scratch is an append-only file that is made when it is first needed, and never synced.
type scratch struct {
	fsys    disk.FS
	path    string
	proceed func() error
	handle  disk.File
	buffer  *bufio.Writer
	open    extent // what was written since the last endExtent
}

func (s *scratch) Write(data []byte) (n int, err error) {
	if s.handle == nil {
		if s.handle, err = s.fsys.Create(s.path); err != nil {
			return 0, err
		}
		s.buffer = bufio.NewWriterSize(s.handle, writeBufferSize)
	}
	if end := s.open.offset + s.open.length; end/ChunkSize != (end+int64(len(data)))/ChunkSize {
		if err := s.proceed(); err != nil {
			return 0, err
		}
	}
	s.open.length += int64(len(data))
	s.open.checksum = sealed.Checksum(s.open.checksum, data)
	return s.buffer.Write(data)
}

func (s *scratch) endExtent() extent {
	ended := s.open
	s.open = extent{offset: ended.offset + ended.length}
	return ended
}

func (s *scratch) flush() error {
	if s.handle == nil {
		return nil
	}
	return s.buffer.Flush()
}

func (s *scratch) read(dst []byte, e extent) error {
	if n, err := s.handle.ReadAt(dst, e.offset); n < len(dst) {
		return err
	}
	return s.check(e, sealed.Checksum(0, dst))
}

func (s *scratch) copyTo(w io.Writer, e extent) error {
	sum := sealed.NewHash()
	if _, err := io.Copy(io.MultiWriter(w, sum), io.NewSectionReader(s.handle, e.offset, e.length)); err != nil {
		return err
	}
	return s.check(e, sum.Sum32())
}

func (s *scratch) check(e extent, checksum uint32) error {
	if checksum != e.checksum {
		return fmt.Errorf("%s is %w at byte %d", s.path, ErrDamaged, e.offset)
	}
	return nil
}

func (s *scratch) remove() error {
	if s.handle == nil {
		return nil
	}
	return errors.Join(s.handle.Close(), s.fsys.Remove(s.path))
}
