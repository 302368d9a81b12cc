package aof

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cairn/cairn/aof/disk"
)

// keptTornTails bounds the files of torn bytes that crashes leave behind.
const keptTornTails = 32

// secureTail makes durable what was read but is not known to be synced. A
// sync alone would not do: after a failed one, Linux holds pages that it will
// never write. So the frames are written again, in place, which needs no space.
func (d directory) secureTail(end End) error {
	if err := d.fs.SyncDir(d.path); err != nil || end.Clean {
		return err
	}
	var reached position
	var next uint64
	for at := end.unwitness; at.number <= end.last.number; at = (position{at.number + 1, segmentHeaderSize}) {
		var err error
		if reached, err = d.rewrite(at, end, &next); err != nil {
			return err
		}
	}
	if reached != end.last || next != end.Seq+1 {
		return fmt.Errorf("%s at byte %d: the log changed while it was read; start again",
			d.file(reached.number, plainSuffix), reached.offset)
	}
	return nil
}

// rewrite writes a segment's frames from a position on over themselves, for as
// long as each continues the one before, syncs them, and returns where they end.
func (d directory) rewrite(from position, end End, next *uint64) (position, error) {
	c, err := d.cursor(from, end.ID)
	if err != nil {
		return from, err
	}
	defer c.close()
	if c.compressed { // it was synced before it got its name
		err := c.copyFrames(io.Discard, end.last, next)
		return c.position(), err
	}
	f, err := d.fs.Edit(c.path)
	if err != nil {
		return from, err
	}
	out := bufio.NewWriterSize(io.NewOffsetWriter(f, from.offset), len(c.window))
	err = errors.Join(c.copyFrames(out, end.last, next), out.Flush(), f.Sync(), f.Close())
	return c.position(), err
}

// copyFrames copies frames up to a position, the seal, a bad frame or a break in the sequence. A zero *next matches any.
func (c *cursor) copyFrames(out io.Writer, until position, next *uint64) error {
	for c.position() != until {
		head, frame, err := c.frame()
		if frame == nil || *next != 0 && head.first != *next {
			return err
		}
		*next = head.next()
		c.advance(len(frame))
		if _, err := out.Write(frame); err != nil || head.sealed {
			return err
		}
	}
	return nil
}

// cutTail removes all that follows the last intact frame, and seals the segment there.
// The marker goes back first and segments go newest first, so that a crash leaves no gap.
func (d directory) cutTail(end End) error {
	c, err := d.list()
	if err != nil {
		return err
	}
	for _, path := range append(c.litter, c.torn[:max(len(c.torn)-keptTornTails, 0)]...) {
		if err := d.fs.Remove(path); err != nil {
			return err
		}
	}
	last := end.last.number
	if last == 0 {
		return nil
	}
	if c.newest > last && c.stopped != last {
		if err := d.mark(last, newestSuffix); err != nil {
			return err
		}
	}
	for number := c.newest; number > last; number-- {
		if err := d.keepAside(end.Torn, number); err != nil {
			return err
		}
		if err := d.remove(number); err != nil {
			return err
		}
	}
	if err := d.keepAside(end.Torn, last); err != nil || end.sealed {
		return err
	}
	return d.sealAt(end)
}

// keepAside copies the torn bytes of one segment, unless an earlier try has.
func (d directory) keepAside(torn []Torn, number uint64) error {
	for _, t := range torn {
		if t.number != number {
			continue
		}
		if _, err := d.fs.Stat(t.KeptAs); err == nil {
			return nil
		}
		in, err := d.fs.Open(t.Path)
		if err != nil {
			return err
		}
		err = disk.Publish(d.fs, t.KeptAs, func(out disk.File) error {
			_, err := io.Copy(out, io.NewSectionReader(in, t.Offset, t.Length))
			return err
		})
		return errors.Join(err, in.Close())
	}
	return nil
}

func (d directory) sealAt(end End) error {
	stored, err := d.open(end.last.number, end.ID)
	if err != nil {
		return err
	}
	if err := stored.file.Close(); err != nil || stored.compressed {
		return err
	}
	s := segment{segmentHeader: stored.segmentHeader, end: end.last.offset}
	if s.file, err = d.fs.Edit(stored.path); err != nil {
		return err
	}
	return errors.Join(s.finish(end.Seq, end.Time.UnixMilli()), s.close())
}

// RemoveTorn removes the files of torn bytes for whose time of writing due reports true.
func (w *Writer) RemoveTorn(due func(written time.Time) bool) error {
	c, err := w.dir.list()
	for _, path := range c.torn {
		if info, statErr := w.dir.fs.Stat(path); statErr != nil || due(info.ModTime()) {
			err = errors.Join(err, disk.RemoveAll(w.dir.fs, path), w.dir.fs.SyncDir(w.dir.path))
		}
	}
	return err
}
