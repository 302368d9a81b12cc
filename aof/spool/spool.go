package spool

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cairn/cairn/aof/bell"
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

// Spool is a pipe between two goroutines whose writer need not wait: what
// does not fit in a little memory goes through scratch files.
type Spool struct {
	newScratch func() (Scratch, error)
	// file belongs to the writer.
	file *sharedFile
	// charge, unless nil, says that memory stands in for the files, and is told how much.
	charge       func(bytes int64)
	filled, read bell.Bell

	mu sync.Mutex
	// memory is older than all of the pieces.
	memory bytes.Buffer
	pieces []piece
	size   int64
}

type sharedFile struct {
	*File
	// users counts its unread pieces, and the writer. The Spool's lock guards it.
	users int
}

// piece is one write that did not go to the Spool's memory.
type piece struct {
	Extent
	file *sharedFile
	// data has the bytes if there is no file.
	data []byte
}

// New returns an empty spool.
func New(newScratch func() (Scratch, error)) *Spool {
	return &Spool{newScratch: newScratch, filled: bell.New(), read: bell.New()}
}

// Len is the number of unread bytes.
func (s *Spool) Len() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size
}

// Write adds all of data, or nothing and fails with ErrNoRoom. An empty spool always has room.
func (s *Spool) Write(data []byte) (int, error) {
	if !s.keepInMemory(data) {
		if err := s.Spill(data); err != nil {
			return 0, fmt.Errorf("%w: %w", ErrNoRoom, err)
		}
	}
	s.filled.Ring()
	return len(data), nil
}

func (s *Spool) keepInMemory(data []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.pieces) > 0 || s.size >= spoolMemory {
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
		s.add(piece{Extent: Extent{Length: int64(len(data))}, data: bytes.Clone(data)})
		return nil
	}
	if s.file == nil || s.file.Len() > max(leastFileSize, s.Len()/4) {
		s.release(s.file)
		// Without a buffer, the reader may load a piece while the next is written.
		s.file = &sharedFile{File: NewFile(s.newScratch, 0), users: 1}
	}
	if _, err := s.file.Write(data); err != nil {
		return err
	}
	s.add(piece{Extent: s.file.EndExtent(), file: s.file})
	return nil
}

func (s *Spool) add(p piece) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.file != nil {
		p.file.users++
	}
	s.pieces = append(s.pieces, p)
	s.size += p.Length
}

func (s *Spool) free(p piece) {
	if p.file == nil {
		s.charge(-p.Length)
	}
	s.release(p.file)
}

func (s *Spool) release(file *sharedFile) {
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
	defer s.read.Ring()
	s.mu.Lock()
	if s.memory.Len() > 0 || len(s.pieces) == 0 {
		defer s.mu.Unlock()
		data := s.memory.Next(PieceSize)
		s.size -= int64(len(data))
		return append(dst, data...), nil
	}
	p := s.pieces[0]
	s.pieces[0] = piece{}
	s.pieces = s.pieces[1:]
	s.size -= p.Length
	s.mu.Unlock()
	defer s.free(p)
	if p.file == nil {
		return append(dst, p.data...), nil
	}
	return p.file.Load(dst, p.Extent)
}

// Close frees the files. Neither the writer nor the reader may be using the spool.
func (s *Spool) Close() {
	for _, p := range s.pieces {
		s.free(p)
	}
	s.release(s.file)
	s.pieces = nil
	s.file = nil
}
