// Package sim is a file system in memory that keeps apart what was written and
// what is durable, and can show what a crash would leave at any moment.
//
// A power cut keeps, drops or tears each unsynced sector by itself, in any
// order, and keeps or drops each unsynced change to a directory. It does not
// harm bytes that a write left as they were, and a rename is atomic.
package sim

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cairn/cairn/aof/disk"
)

// ErrCrashed is the error of every operation on an FS after CutPower or Kill.
var ErrCrashed = errors.New("the simulated machine has crashed")

// FS implements disk.FS. It starts with an empty root, which relative paths start from too.
// The same seed and the same operations give the same faults.
type FS struct {
	interceptor atomic.Pointer[func(Op) error]

	mu       sync.Mutex
	random   *rand.Rand
	root     *node
	capacity int64 // zero for no limit
	crashed  bool
	noDirect bool
	locked   map[*node]bool
}

var _ disk.FS = (*FS)(nil)

// New returns an empty file system.
func New(seed uint64) *FS {
	return &FS{random: newRandom(seed), root: newDirectory(), locked: map[*node]bool{}}
}

func newRandom(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// Kind is a kind of operation.
type Kind string

// The operations that an interceptor sees. A direct write is a Write and then a Sync.
const (
	Open     Kind = "open"
	Read     Kind = "read"
	List     Kind = "list"
	Create   Kind = "create"
	Write    Kind = "write"
	Truncate Kind = "truncate"
	Allocate Kind = "allocate"
	Sync     Kind = "sync"
	Mkdir    Kind = "mkdir"
	Remove   Kind = "remove"
	Rename   Kind = "rename"
	Link     Kind = "link"
	SyncDir  Kind = "syncdir"
)

// Op is an operation that is about to happen.
type Op struct {
	Kind Kind
	Path string // for a rename or a link, the new name
}

// Mutates reports whether the operation changes what a crash can leave.
func (op Op) Mutates() bool { return op.Kind != Open && op.Kind != Read && op.Kind != List }

// Intercept has before called ahead of each operation, on the caller's goroutine
// and without any lock. It may stall, take a crash image, crash the file system,
// or return an error such as syscall.EIO to make the operation fail. A write
// that fails is short, and a sync that fails loses pages for good. Nil ends it.
func (s *FS) Intercept(before func(Op) error) {
	if before == nil {
		s.interceptor.Store(nil)
	} else {
		s.interceptor.Store(&before)
	}
}

// SetCapacity limits the size of all files together, each rounded up to whole blocks. Zero lifts the limit.
func (s *FS) SetCapacity(bytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.capacity = bytes
}

// SetDirect says whether Direct works, as it does at first.
func (s *FS) SetDirect(works bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.noDirect = !works
}

// unlimited is the size that Space reports without a capacity.
const unlimited = 1 << 40

// Space implements disk.FS.
func (s *FS) Space(string) (disk.Space, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	total := s.capacity
	if total == 0 {
		total = unlimited
	}
	return disk.Space{Free: max(total-s.used(), 0), Total: total}, nil
}

// Reclaim implements disk.FS. Space is free as soon as its file is gone.
func (s *FS) Reclaim(string) error { return nil }

// Used is the space that all files take.
func (s *FS) Used() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used()
}

func (s *FS) used() int64 { return s.root.space(map[*node]bool{}) }

// largestSize returns how long a file may grow.
func (s *FS) largestSize(n *node) int64 {
	if s.capacity == 0 {
		return unlimited
	}
	return blocks(len(n.data)) + max(s.capacity-s.used(), 0)/disk.BlockSize*disk.BlockSize
}

// do runs an operation under the lock, unless the interceptor fails it.
func (s *FS) do(op Op, run func() error) error { return s.doOrFail(op, run, func() {}) }

// doOrFail is do with what a failure leaves behind.
func (s *FS) doOrFail(op Op, run func() error, fail func()) error {
	var err error
	if before := s.interceptor.Load(); before != nil {
		err = (*before)(op)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.crashed:
		err = ErrCrashed
	case err != nil:
		fail()
	default:
		err = run()
	}
	return pathError(string(op.Kind), op.Path, err)
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// FailOnce returns an interceptor that fails the nth operation that matches, counted from 1.
func FailOnce(nth int64, errno syscall.Errno, matches func(Op) bool) func(Op) error {
	var seen atomic.Int64
	return func(op Op) error {
		if matches(op) && seen.Add(1) == nth {
			return errno
		}
		return nil
	}
}
