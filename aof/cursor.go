package aof

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"

	"github.com/klauspost/compress/zstd"
)

// windowSize is how much a cursor reads at a time: enough for few system calls, and small enough for the CPU's cache.
const windowSize = 256 << 10

// position is a place in a log.
type position struct {
	number uint64
	offset int64
}

// cursor reads one segment, plain or compressed, from front to back.
type cursor struct {
	*storedSegment
	source  io.Reader
	decoder *zstd.Decoder
	window  []byte // reused; a frame that is longer gets a buffer of its own
	buf     []byte // what has been read from offset on
	offset  int64
	drained bool
}

func (d directory) cursor(at position, id ID) (*cursor, error) {
	s, err := d.open(at.number, id)
	if err != nil {
		return nil, err
	}
	c := &cursor{storedSegment: s, offset: at.offset, source: io.NewSectionReader(s.file, at.offset, math.MaxInt64-at.offset)}
	c.window = make([]byte, min(windowSize, max(s.fileSize, s.size)))
	if !s.compressed {
		return c, nil
	}
	c.decoder, err = zstd.NewReader(io.NewSectionReader(s.file, prefixSize, s.fileSize),
		zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(compressionWindow))
	if err == nil {
		c.offset, c.source = 0, io.MultiReader(io.NewSectionReader(s.file, 0, prefixSize), c.decoder)
		err = c.skip(at.offset)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *cursor) close() {
	if c.decoder != nil {
		c.decoder.Close()
	}
	_ = c.file.Close() // it was only read
}

func (c *cursor) position() position { return position{c.number, c.offset} }

// fill reads until n bytes are buffered or the segment ends.
func (c *cursor) fill(n int64) error {
	for int64(len(c.buf)) < n && !c.drained {
		space := c.window
		if n > int64(len(space)) {
			// Allocate only for bytes that are known to exist, or in proportion to those that came.
			space = make([]byte, min(n, max(c.fileSize-c.offset, 2*int64(len(c.buf)), windowSize)))
		}
		filled := copy(space, c.buf)
		for filled < len(space) && int64(filled) < n && !c.drained {
			read, err := c.source.Read(space[filled:])
			filled += read
			c.drained = errors.Is(err, io.EOF)
			if err != nil && !c.drained {
				return c.readError(c.offset+int64(filled), err)
			}
		}
		c.buf = space[:filled]
	}
	return nil
}

func (c *cursor) readError(offset int64, err error) error {
	if _, fromDisk := errors.AsType[*fs.PathError](err); c.compressed && !fromDisk {
		return c.damage(offset, "the segment cannot be decompressed: "+err.Error())
	}
	return fmt.Errorf("%s at byte %d: %w", c.path, offset, err)
}

func (c *cursor) advance(n int) {
	c.buf = c.buf[n:]
	c.offset += int64(n)
}

// skip moves on by n bytes, or to the end.
func (c *cursor) skip(n int64) error {
	for n > 0 {
		if err := c.fill(1); err != nil || len(c.buf) == 0 {
			return err
		}
		step := min(n, int64(len(c.buf)))
		c.advance(int(step))
		n -= step
	}
	return nil
}

// frame returns the frame at the cursor, header included, or nil if there is
// no intact one. It does not advance. The bytes are valid until the next read.
func (c *cursor) frame() (frameHeader, []byte, error) {
	if err := c.fill(frameHeaderSize); err != nil {
		return frameHeader{}, nil, err
	}
	seed := c.seed(c.offset)
	head, ok := parseFrameHeader(c.buf, seed)
	if !ok {
		return head, nil, nil
	}
	size := frameHeaderSize + head.length
	if err := c.fill(size); err != nil || int64(len(c.buf)) < size {
		return head, nil, err
	}
	if !head.matches(c.buf[frameHeaderSize:size], seed) {
		return head, nil, nil
	}
	return head, c.buf[:size], nil
}

// scan calls visit with every valid frame header from the cursor on, whatever
// lies between them, until visit returns false. It returns the offset at which
// the last byte that is not zero ends, or the one at which it started.
func (c *cursor) scan(visit func(frameHeader) bool) (int64, error) {
	used := c.offset
	for {
		if err := c.fill(frameHeaderSize); err != nil || len(c.buf) == 0 {
			return used, err
		}
		if head, ok := parseFrameHeader(c.buf, c.seed(c.offset)); ok {
			if !visit(head) {
				return used, nil
			}
			if err := c.skip(frameHeaderSize + head.length); err != nil {
				return used, err
			}
			used = c.offset
			continue
		}
		step := 1 + bytes.IndexByte(c.buf[1:], frameMagic[0])
		if step == 0 {
			step = len(c.buf)
		}
		if junk := c.buf[:step]; bytes.Count(junk, []byte{0}) < step {
			used = c.offset + int64(len(bytes.TrimRight(junk, "\x00")))
		}
		c.advance(step)
	}
}
