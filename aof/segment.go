package aof

import (
	"errors"
	"io"
	"sync"

	"github.com/cairn/cairn/aof/disk"
)

// segment is a segment's file, open for writing. The Writer's lock guards its counters.
type segment struct {
	segmentHeader
	file   disk.File
	direct disk.File // nil where the file system has no direct writes

	// allocating is held while the file is lengthened, and while it is sealed. It guards sealed.
	allocating sync.Mutex
	sealed     bool

	grownTo          int64 // how far it has been allocated, if that is beyond its size
	end              int64 // of the last frame, including one that is being written
	begunMs, endedMs int64
	// The log's progress before its first frame, and, once it is retired, after its last.
	from, to progress
}

// room is the allocated space that frames can still take. It leaves some for the seal.
func (s *segment) room() int64 { return s.extent() - s.end - frameHeaderSize }

func (s *segment) extent() int64 { return max(s.size, s.grownTo) }

// lastedMs is how long a retired segment was active.
func (s *segment) lastedMs() int64 { return max(s.endedMs-s.begunMs, 1) }

func (s *segment) wasFlooded() bool { return s.end/s.lastedMs() >= floodRate }

// writeBeyond writes a frame that lengthens the file. Where allocating is done by writing zeros from
// the file's end, the two must not overlap.
func (s *segment) writeBeyond(offset int64, frame []byte) error {
	s.allocating.Lock()
	defer s.allocating.Unlock()
	_, err := s.file.WriteAt(frame, offset)
	return err
}

// allocate lengthens the file, unless the log has meanwhile gone on to another.
func (s *segment) allocate(offset, length int64) error {
	s.allocating.Lock()
	defer s.allocating.Unlock()
	if s.sealed {
		return nil
	}
	return s.file.Allocate(offset, length)
}

// blueprint says how to make a segment.
type blueprint struct {
	segmentHeader
	// zeroed asks for zeros to be written over the allocated space. Syncing a frame
	// then changes no metadata of the file, which saves the disk a second write.
	zeroed bool
	first  *frameHeader // an empty frame to begin with; a spare has none
}

// create makes a segment whose name, header and space are all durable, and then moves the marker to it.
func (d directory) create(plan blueprint) (*segment, error) {
	s := &segment{segmentHeader: plan.segmentHeader, end: segmentHeaderSize}
	block := disk.Aligned(disk.BlockSize)
	plan.put(block)
	if plan.first != nil {
		plan.first.put(block[segmentHeaderSize:prefixSize], s.seed(segmentHeaderSize))
		s.end = prefixSize
		s.begunMs = plan.first.timeMs
	}
	path := d.file(s.number, plainSuffix)
	hasDirect := false
	err := disk.Publish(d.fs, path, func(f disk.File) error {
		if err := f.Allocate(0, s.size); err != nil {
			return err
		}
		hasDirect = d.fillDirectly(path+disk.TempSuffix, block, plan) == nil
		if hasDirect {
			return nil
		}
		_, err := f.WriteAt(block, 0)
		return err
	})
	if err == nil {
		err = d.mark(s.number, newestSuffix)
	}
	if err == nil {
		s.file, err = d.fs.Edit(path)
	}
	if err == nil && hasDirect {
		s.direct, _ = d.fs.Direct(path) // ordinary writes will do
	}
	return s, err
}

// fillDirectly writes the first block, and so finds out whether direct writes work here.
func (d directory) fillDirectly(path string, block []byte, plan blueprint) error {
	f, err := d.fs.Direct(path)
	if err != nil {
		return err
	}
	if _, err = f.WriteAt(block, 0); err == nil && plan.zeroed {
		err = disk.WriteZeros(f, disk.BlockSize, plan.size-disk.BlockSize)
	}
	return errors.Join(err, f.Close())
}

// finish seals a segment that is synced up to its end, and gives back its unused space.
func (s *segment) finish(last uint64, timeMs int64) error {
	s.allocating.Lock()
	s.sealed = true
	s.allocating.Unlock()
	if _, err := s.file.WriteAt(s.seal(s.end, last, timeMs), s.end); err != nil {
		return err
	}
	// Without its seal, a short segment counts as damaged.
	if err := s.file.Sync(); err != nil {
		return err
	}
	return s.file.Truncate(s.end + frameHeaderSize)
}

func (s *segment) close() error {
	if s.direct == nil {
		return s.file.Close()
	}
	return errors.Join(s.file.Close(), s.direct.Close())
}

// maxDirect is the largest frame that is written directly. It bounds the stage.
const maxDirect = 4 << 20

// stage turns frames into the whole, aligned blocks that direct writes need.
// Its buffer starts with the bytes that precede position at in their block.
type stage struct {
	buf []byte
	at  position
}

func roundUp(n int64) int64 { return (n + disk.BlockSize - 1) &^ (disk.BlockSize - 1) }

// write puts a frame on the disk, durably. It rewrites the start of the first block with the same bytes.
func (g *stage) write(s *segment, offset int64, frame []byte) error {
	lead := offset % disk.BlockSize
	used := lead + int64(len(frame))
	size := roundUp(used)
	if int64(len(g.buf)) < size {
		*g = stage{buf: disk.Aligned(int(2 * size))}
	}
	if g.at != (position{s.number, offset}) {
		if _, err := s.file.ReadAt(g.buf[:lead], offset-lead); err != nil {
			return err
		}
		g.at = position{s.number, offset}
	}
	copy(g.buf[lead:], frame)
	clear(g.buf[used:size])
	if _, err := s.direct.WriteAt(g.buf[:size], offset-lead); err != nil {
		return err
	}
	if used > disk.BlockSize {
		copy(g.buf, g.buf[used&^(disk.BlockSize-1):used])
	}
	g.at.offset += int64(len(frame))
	return nil
}

// shrink drops a large buffer. A small one stays, since the next write would have to read its block back.
func (g *stage) shrink() {
	if len(g.buf) > 16*disk.BlockSize {
		*g = stage{}
	}
}

func randomSalt(random io.Reader) (uint32, error) {
	var salt [4]byte
	_, err := io.ReadFull(random, salt[:])
	return le.Uint32(salt[:]), err
}
