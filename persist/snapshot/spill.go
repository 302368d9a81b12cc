package snapshot

import (
	"encoding/binary"
	"path/filepath"

	"github.com/cairn/cairn/aof/spool"
)

// A bucket's extent in the scratch file begins with a link to the one before it, so that memory has only the newest.
//
//	| offset:8 | length:8 | checksum:4 | records |
const linkSize = 20

func appendLink(dst []byte, e spool.Extent) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(e.Offset))
	dst = binary.LittleEndian.AppendUint64(dst, uint64(e.Length))
	return binary.LittleEndian.AppendUint32(dst, e.Checksum)
}

func parseLink(b []byte) spool.Extent {
	return spool.Extent{
		Offset:   int64(binary.LittleEndian.Uint64(b)),
		Length:   int64(binary.LittleEndian.Uint64(b[8:])),
		Checksum: binary.LittleEndian.Uint32(b[16:]),
	}
}

// spillBuckets empties filed into the scratch file.
func (s *sorter) spillBuckets() error {
	link := make([]byte, 0, linkSize)
	for i := s.next; i < len(s.buckets); i++ {
		b := &s.buckets[i]
		if b.newest == 0 {
			continue
		}
		_, err := s.scratch.Write(appendLink(link, b.spilled))
		for at := b.newest; at != 0 && err == nil; {
			r := record(s.filed[at-1:])
			_, err = s.scratch.Write(r[:r.size()])
			at = r.older()
		}
		if err != nil {
			return err
		}
		*b = bucket{spilled: s.scratch.EndExtent()}
	}
	s.filed = s.filed[:0]
	return nil
}

// reload appends the records of a chain of extents to batch, and enlists them.
func (s *sorter) reload(e spool.Extent) (err error) {
	for e.Length > 0 {
		start := len(s.batch)
		if s.batch, err = s.scratch.Load(s.batch, e); err != nil {
			return err
		}
		for at := start + linkSize; at < len(s.batch); at += record(s.batch[at:]).size() {
			s.enlist(at)
		}
		e = parseLink(s.batch[start:])
	}
	return nil
}

// newScratch returns a scratch file in the snapshot's directory.
func (b *Builder) newScratch(name string) *spool.File {
	create := func() (spool.Scratch, error) {
		scratch, err := spool.Create(b.fsys, filepath.Join(b.temp, name))
		if err != nil {
			return nil, err
		}
		return pacedScratch{scratch, b.proceed}, nil
	}
	return spool.NewFile(create, writeBufferSize)
}

// pacedScratch asks proceed before each chunk, as every other file of a snapshot does.
type pacedScratch struct {
	spool.Scratch
	proceed func() error
}

func (s pacedScratch) WriteAt(data []byte, offset int64) (int, error) {
	if offset/ChunkSize != (offset+int64(len(data)))/ChunkSize {
		if err := s.proceed(); err != nil {
			return 0, err
		}
	}
	return s.Scratch.WriteAt(data, offset)
}
