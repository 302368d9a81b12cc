package aof

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cairn/cairn/aof/disk"
)

// Every file of a log is named by a segment's number and one of these suffixes.
const (
	plainSuffix      = ".log"
	compressedSuffix = ".logz"
	tornSuffix       = ".torn"
	// The marker is one empty file whose name says that a segment must exist.
	// Moving it is atomic, and needs no space.
	newestSuffix = ".newest"
	// After a clean stop the marker also says that the segment must end in a seal.
	stoppedSuffix = ".stopped"
)

// directory is where a log lives.
type directory struct {
	fs   disk.FS
	path string
}

func fileName(number uint64, suffix string) string { return fmt.Sprintf("%012d%s", number, suffix) }

func (d directory) file(number uint64, suffix string) string {
	return filepath.Join(d.path, fileName(number, suffix))
}

// contents is what a directory's names say. A listing may miss a file that is
// being renamed, so segments are opened by number, from oldest to newest.
type contents struct {
	oldest, newest uint64 // zero if there is no log
	stopped        uint64 // the segment at which the log was last closed, or zero
	markers        []string
	torn, litter   []string
}

func (d directory) list() (contents, error) {
	names, err := d.fs.List(d.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return contents{}, err
	}
	var c contents
	for _, name := range names {
		c.add(name, filepath.Join(d.path, name))
	}
	return c, nil
}

func (c *contents) add(name, path string) {
	digits, _, _ := strings.Cut(name, ".")
	number, err := strconv.ParseUint(digits, 10, 40)
	suffix := name[len(digits):]
	if err != nil || number == 0 || name != fileName(number, suffix) {
		return
	}
	switch suffix {
	case plainSuffix, compressedSuffix:
	case stoppedSuffix:
		c.stopped = number
		fallthrough
	case newestSuffix:
		c.markers = append(c.markers, path)
	default:
		if strings.HasSuffix(suffix, tornSuffix) {
			c.torn = append(c.torn, path)
		} else if strings.HasSuffix(suffix, disk.TempSuffix) {
			c.litter = append(c.litter, path)
		}
		return
	}
	if c.oldest == 0 {
		c.oldest = number
	}
	c.newest = number
}

// mark moves the marker, durably.
func (d directory) mark(number uint64, suffix string) error {
	c, err := d.list()
	if err != nil {
		return err
	}
	to := d.file(number, suffix)
	if len(c.markers) == 0 {
		return disk.WriteFile(d.fs, to, nil)
	}
	for _, from := range c.markers {
		if err := d.fs.Rename(from, to); err != nil {
			return err
		}
	}
	return d.fs.SyncDir(d.path)
}

// remove deletes a segment in both its forms. It syncs, so that a power cut
// cannot undo one removal and keep the next, which would leave a gap.
func (d directory) remove(number uint64) error {
	for _, suffix := range []string{plainSuffix, compressedSuffix} {
		if err := disk.RemoveAll(d.fs, d.file(number, suffix)); err != nil {
			return err
		}
	}
	return d.fs.SyncDir(d.path)
}

// storedSegment is a segment's file, open for reading, with its header checked.
type storedSegment struct {
	segmentHeader
	file       disk.File
	path       string
	compressed bool
	fileSize   int64
	first      frameHeader
	begun      bool // the first frame's header is valid
}

// open opens a segment. A zero id matches any. What is wrong with the file itself is a *Damage.
func (d directory) open(number uint64, id ID) (*storedSegment, error) {
	s := &storedSegment{path: d.file(number, plainSuffix)}
	var err error
	// Compression creates the one before it removes the other, so this order misses neither.
	if s.file, err = d.fs.Open(s.path); errors.Is(err, fs.ErrNotExist) {
		s.path = d.file(number, compressedSuffix)
		s.compressed = true
		if s.file, err = d.fs.Open(s.path); errors.Is(err, fs.ErrNotExist) {
			return nil, d.missing(number)
		}
	}
	if err != nil {
		return nil, err
	}
	if err := s.readPrefix(number, id); err != nil {
		return nil, errors.Join(err, s.file.Close())
	}
	return s, nil
}

func (d directory) missing(number uint64) *Damage {
	return &Damage{Path: d.file(number, plainSuffix), Reason: "the segment is missing"}
}

func (s *storedSegment) readPrefix(number uint64, id ID) error {
	info, err := s.file.Stat()
	if err != nil {
		return err
	}
	s.fileSize = info.Size()
	prefix := make([]byte, prefixSize)
	n, err := s.file.ReadAt(prefix, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	s.segmentHeader, err = parseSegmentHeader(prefix[:n])
	switch {
	case errors.Is(err, ErrVersion):
		return fmt.Errorf("%s: %w", s.path, err)
	case err != nil:
		return s.damage(0, err.Error())
	case id != ID{} && id != s.id:
		return s.damage(0, fmt.Sprintf("the segment belongs to data directory %s, not to %s", s.id, id))
	case s.number != number:
		return s.damage(0, fmt.Sprintf("the file holds segment %d", s.number))
	}
	s.first, s.begun = parseFrameHeader(prefix[segmentHeaderSize:n], s.seed(segmentHeaderSize))
	return nil
}

func (s *storedSegment) damage(offset int64, reason string) *Damage {
	return &Damage{Path: s.path, Offset: offset, Reason: reason}
}
