package persist

import (
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/cairn/cairn/persist/snapshot"
)

// scrubPause follows each megabyte, so that scrubbing takes little of the disk.
const scrubPause = 50 * time.Millisecond

// scrubber finds rot in the newest snapshot while memory can still replace it.
type scrubber struct {
	*Snapshots
	last time.Time
}

func (s *scrubber) runIfDue() {
	interval := s.Engine.Config().ScrubInterval
	if st := s.currentStatus(); interval > 0 && s.Clock().Sub(s.last) >= interval && st.newest != nil && !st.rotten {
		s.scrub(st.newest)
		s.last = s.Clock()
	}
}

func (s *scrubber) scrub(d *snapshot.Descriptor) {
	fsys, pause := s.Directory.FS, func() error { return s.sleep(scrubPause) }
	_, err := snapshot.ReadDescriptor(fsys, d.Path)
	s.judge(err, func(other *snapshot.Descriptor) bool { return other.Path == d.Path })
	for _, f := range d.Catalog {
		// No reader needs these, so the snapshot stays good for the history.
		if err := f.Check(fsys, d.Path, snapshot.FromDevice, pause); err != nil && s.currentStatus().newest == d {
			s.replace(err)
		}
	}
	for _, layer := range d.Layers {
		holds := func(other *snapshot.Descriptor) bool { return indexOfLayer(other, layer.Generation) >= 0 }
		// By now d may be pruned. What matters is the newest snapshot's link to the layer.
		if now := s.currentStatus().newest; holds(now) {
			s.judge(now.Layers[indexOfLayer(now, layer.Generation)].Check(fsys, now.Path, snapshot.FromDevice, pause), holds)
		}
	}
}

func indexOfLayer(d *snapshot.Descriptor, generation uint64) int {
	return slices.IndexFunc(d.Layers, func(layer snapshot.Layer) bool { return layer.Generation == generation })
}

// judge acts on the outcome of checking a file that the affected snapshots need.
func (s *scrubber) judge(err error, affected func(*snapshot.Descriptor) bool) {
	if err != nil && affected(s.currentStatus().newest) && s.replace(err) {
		s.history.condemn(affected)
	}
}

// replace has the newest snapshot replaced, if err is the disk's doing.
func (s *scrubber) replace(err error) bool {
	if errors.Is(err, ErrStopped) {
		return false
	}
	// A busy process says nothing about the file, and a verdict of rot costs the history that shares it.
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOMEM) {
		s.Logger.Warn("the snapshot cannot be checked for rot now", "error", err)
		return false
	}
	s.Logger.Error("the snapshot has rotted; writing a fresh one from memory", "error", err)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status.rotten = true
	s.status.rotFound++
	return true
}
