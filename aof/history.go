package aof

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/cairn/cairn/aof/disk"
)

const compressionWindow = 1 << 20

// Segment describes one file of a log. It holds the records from First up to the next segment's First.
type Segment struct {
	Number     uint64
	Path       string
	Size       int64 // of the file
	Compressed bool
	First      uint64
	Time       time.Time // of its first frame
}

// List describes the segments in dir, oldest first. It reads only their first
// bytes, and leaves out those in which it finds no frame: the spare, and damaged ones.
func List(fsys disk.FS, dir string) ([]Segment, error) {
	d := directory{fsys, dir}
	c, err := d.list()
	var segments []Segment
	for number := max(c.oldest, 1); number <= c.newest && err == nil; number++ {
		var s Segment
		if s, err = d.describe(number, ID{}); s.Number != 0 {
			segments = append(segments, s)
		}
	}
	return segments, err
}

// Unlisted returns what is wrong with the segments before number first. Where
// that is the oldest one that List gives, no Reader comes across them.
func Unlisted(fsys disk.FS, dir string, id ID, first uint64) ([]*Damage, error) {
	d := directory{fsys, dir}
	c, err := d.list()
	var found []*Damage
	for number := max(c.oldest, 1); number < first && err == nil; number++ {
		var s *storedSegment
		if s, err = d.open(number, id); err == nil {
			if err = s.file.Close(); !s.begun {
				found = append(found, s.damage(segmentHeaderSize, "the segment's first frame is unreadable"))
			}
		} else if damage := asDamage(err); damage != nil {
			if err = nil; *damage != *d.missing(number) { // a server may have pruned it since the listing
				found = append(found, damage)
			}
		}
	}
	return found, err
}

// describe returns the zero Segment for one that has no readable first frame.
func (d directory) describe(number uint64, id ID) (Segment, error) {
	s, err := d.open(number, id)
	if asDamage(err) != nil {
		return Segment{}, nil
	}
	if err != nil {
		return Segment{}, err
	}
	if err := s.file.Close(); err != nil || !s.begun {
		return Segment{}, err
	}
	return Segment{number, s.path, s.fileSize, s.compressed, s.first.first, s.first.time()}, nil
}

// find returns the newest segment that starts at or before record seq, or the zero Segment.
func (d directory) find(c contents, id ID, seq uint64) (Segment, error) {
	for number := c.newest; number >= max(c.oldest, 1); number-- {
		if s, err := d.describe(number, id); err != nil || s.Number != 0 && s.First <= seq {
			return s, err
		}
	}
	return Segment{}, nil
}

// covered returns the range of numbers, the second one excluded, of the
// segments that are finished and hold no record after seq.
func (w *Writer) covered(seq uint64) (from, to uint64, err error) {
	if err := w.retire(); err != nil {
		return 0, 0, err
	}
	c, err := w.dir.list()
	if err != nil {
		return 0, 0, err
	}
	w.mu.Lock()
	c.newest = w.oldestOpen()
	w.mu.Unlock()
	keep, err := w.dir.find(c, w.opts.ID, seq+1)
	return c.oldest, keep.Number, err
}

// Prune removes, oldest first, the segments that hold no record after seq.
// Calls of Prune and Compress must not overlap.
func (w *Writer) Prune(seq uint64) error {
	number, to, err := w.covered(seq)
	for ; number < to && err == nil; number++ {
		err = w.dir.remove(number)
	}
	return err
}

// Compress compresses the oldest plain segment that holds no record after seq,
// and reports whether there was one. It leaves no litter when it fails or ctx ends.
func (w *Writer) Compress(ctx context.Context, seq uint64) (bool, error) {
	from, to, err := w.covered(seq)
	for number := max(from, w.compressed+1); number < to && err == nil; number++ {
		var s Segment
		if s, err = w.dir.describe(number, w.opts.ID); s.Number != 0 && !s.Compressed {
			return true, w.dir.compress(ctx, s)
		} else if err == nil {
			w.compressed = number
		}
	}
	return false, err
}

// compress leaves the segment's first bytes as they are, so that List need not decompress.
func (d directory) compress(ctx context.Context, s Segment) error {
	in, err := d.fs.Open(s.Path)
	if err != nil {
		return err
	}
	err = disk.Publish(d.fs, d.file(s.Number, compressedSuffix), func(out disk.File) error {
		if _, err := io.CopyN(out, in, prefixSize); err != nil {
			return err
		}
		encoder, err := zstd.NewWriter(out, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithWindowSize(encoderWindow(s.Size)), zstd.WithLowerEncoderMem(true))
		if err != nil {
			return err
		}
		_, err = encoder.ReadFrom(interruptible{ctx, in})
		return errors.Join(err, encoder.Close())
	})
	if err = errors.Join(err, in.Close()); err != nil {
		return fmt.Errorf("compress %s: %w", s.Path, err)
	}
	return d.fs.Remove(s.Path)
}

// encoderWindow is no larger than the segment needs, since both ends allocate it.
func encoderWindow(size int64) int {
	window := compressionWindow
	for window/2 >= max(int(size), zstd.MinWindowSize) {
		window /= 2
	}
	return window
}

type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
