// Package spool keeps data that does not fit in memory in scratch files.
package spool

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"
	"time"
)

const (
	spoolMemory = 2 << 20
	// PieceSize is the most that Next takes from memory at a time.
	PieceSize = 256 << 10
	// A spool starts a new file now and then, so that the disk gets back what has been read.
	leastFileSize = 64 << 20
)

// ErrNoRoom says that a spool's memory is full, and that the disk did not take the bytes either.
var ErrNoRoom = errors.New("no room to hold data for a replica")

// Scratch is a file without a name, whose space is freed by Close.
type Scratch interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

// Spool is a pipe between two goroutines whose writer need not wait: what
// does not fit in a little memory goes through scratch files.
type Spool struct {
	newScratch func() (Scratch, error)
	// file belongs to the writer.
	file *spoolFile
	// charge, unless nil, says that memory stands in for the files, and is told how much.
	charge       func(bytes int64)
	filled, read chan struct{}

	mu sync.Mutex
	// memory is older than all of the extents.
	memory  bytes.Buffer
	extents []extent
	size    int64
}

type spoolFile struct {
	Scratch
	size int64
	// users counts its unread extents, and the writer.
	users int
}

type extent struct {
	file     *spoolFile
	offset   int64
	length   int
	checksum uint32
	// data has the bytes if there is no file.
	data []byte
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// New returns an empty spool.
func New(newScratch func() (Scratch, error)) *Spool {
	return &Spool{newScratch: newScratch, filled: make(chan struct{}, 1), read: make(chan struct{}, 1)}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Len is the number of unread bytes.
func (s *Spool) Len() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size
}

// Write adds all of data, or nothing and fails with ErrNoRoom. An empty spool always has room.
func (s *Spool) Write(data []byte) (int, error) {
	if !s.hold(data) {
		if err := s.Spill(data); err != nil {
			return 0, fmt.Errorf("%w: %w", ErrNoRoom, err)
		}
	}
	signal(s.filled)
	return len(data), nil
}

func (s *Spool) hold(data []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.extents) > 0 || s.size >= spoolMemory {
		return false
	}
	s.memory.Write(data)
	s.size += int64(len(data))
	return true
}

// UseMemory is for the writer, on a server without a disk. From now on the spool takes whatever it is given.
func (s *Spool) UseMemory(charge func(bytes int64)) { s.charge = charge }

// IsFull reports whether more would go to a file, or to the memory that stands in for one.
func (s *Spool) IsFull() bool { return s.Len() >= spoolMemory }

// Spill is Write for a writer that wants none of the data in memory, and whose reader does not wait for Filled.
func (s *Spool) Spill(data []byte) error {
	if s.charge != nil {
		s.charge(int64(len(data)))
		s.add(extent{length: len(data), data: bytes.Clone(data)})
		return nil
	}
	if s.file == nil || s.file.size > max(leastFileSize, s.Len()/4) {
		scratch, err := s.newScratch()
		if err != nil {
			return err
		}
		s.release(s.file)
		s.file = &spoolFile{Scratch: scratch, users: 1}
	}
	e := extent{file: s.file, offset: s.file.size, length: len(data), checksum: crc32.Checksum(data, castagnoli)}
	if _, err := e.file.WriteAt(data, e.offset); err != nil {
		return err
	}
	e.file.size += int64(len(data))
	s.add(e)
	return nil
}

func (s *Spool) add(e extent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.file != nil {
		e.file.users++
	}
	s.extents = append(s.extents, e)
	s.size = s.size + int64(e.length)
}

func (s *Spool) free(e extent) {
	if e.file == nil {
		s.charge(-int64(e.length))
	}
	s.release(e.file)
}

func (s *Spool) release(file *spoolFile) {
	if file == nil {
		return
	}
	s.mu.Lock()
	file.users--
	unused := file.users == 0
	s.mu.Unlock()
	if unused {
		_ = file.Close() // nothing in it is needed
	}
}

// AwaitRoom gives the reader some time to catch up, so that the next writes may stay off the disk.
func (s *Spool) AwaitRoom(patience time.Duration) {
	if s.Len() < spoolMemory/2 {
		return
	}
	timer := time.NewTimer(patience)
	defer timer.Stop()
	for s.Len() >= spoolMemory/2 {
		select {
		case <-s.read:
		case <-timer.C:
			return
		}
	}
}

// Filled is signalled after each write.
func (s *Spool) Filled() <-chan struct{} { return s.filled }

// Next moves the oldest bytes to the end of dst: none if the spool is empty.
func (s *Spool) Next(dst []byte) ([]byte, error) {
	defer signal(s.read)
	s.mu.Lock()
	if s.memory.Len() > 0 || len(s.extents) == 0 {
		defer s.mu.Unlock()
		piece := s.memory.Next(PieceSize)
		s.size -= int64(len(piece))
		return append(dst, piece...), nil
	}
	e := s.extents[0]
	s.extents[0] = extent{}
	s.extents = s.extents[1:]
	s.size = s.size - int64(e.length)
	s.mu.Unlock()
	defer s.free(e)
	return e.appendTo(dst)
}

func (e extent) appendTo(dst []byte) ([]byte, error) {
	if e.file == nil {
		return append(dst, e.data...), nil
	}
	grown := slices.Grow(dst, e.length)[:len(dst)+e.length]
	data := grown[len(dst):]
	if n, err := e.file.ReadAt(data, e.offset); n < len(data) {
		return dst, fmt.Errorf("read a scratch file at byte %d: %w", e.offset, err)
	}
	if crc32.Checksum(data, castagnoli) != e.checksum {
		return dst, fmt.Errorf("a scratch file is damaged at byte %d", e.offset)
	}
	return grown, nil
}

// Close frees the files. Neither the writer nor the reader may be using the spool.
func (s *Spool) Close() {
	for _, e := range s.extents {
		s.free(e)
	}
	s.release(s.file)
	s.extents = nil
	s.file = nil
}
