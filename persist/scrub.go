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
			s.noteRot(err)
		}
	}
	s.checkLayers(d, snapshot.FromDevice, pause)
	if err := s.mendIdentity(); err != nil {
		s.Logger.Error("the directory's identity cannot be written again", "error", err)
	}
}

// checkLayers reports whether it could read all of them, and found them sound.
func (s *Snapshots) checkLayers(d *snapshot.Descriptor, source snapshot.Source, pause func() error) (sound bool) {
	sound = true
	for _, layer := range d.Layers {
		hasLayer := func(other *snapshot.Descriptor) bool { return indexOfLayer(other, layer.Generation) >= 0 }
		// By now d may be pruned. What matters is the newest snapshot's link to the layer.
		if now := s.currentStatus().newest; hasLayer(now) {
			err := now.Layers[indexOfLayer(now, layer.Generation)].Check(s.Directory.FS, now.Path, source, pause)
			s.judge(err, hasLayer)
			sound = sound && err == nil
		}
	}
	return sound
}

// mendIdentity writes the identity again if it is lost or damaged, since no start would get past that.
func (s *Snapshots) mendIdentity() error {
	s.mending.Lock()
	defer s.mending.Unlock()
	d := s.Directory
	_, _, err := d.readIdentity()
	if err == nil || isBusy(err) {
		return nil
	}
	s.Logger.Error("the directory's identity is damaged; writing it again from memory", "error", err)
	s.change(func(st *status) { st.rotFound++ })
	return d.writeIdentity(IdentityName)
}

// isBusy reports whether err speaks of the process, and says nothing about the file.
func isBusy(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOMEM)
}

func indexOfLayer(d *snapshot.Descriptor, generation uint64) int {
	return slices.IndexFunc(d.Layers, func(layer snapshot.Layer) bool { return layer.Generation == generation })
}

// judge acts on the outcome of checking a file that the affected snapshots need.
func (s *Snapshots) judge(err error, affected func(*snapshot.Descriptor) bool) {
	if err != nil && affected(s.currentStatus().newest) && s.noteRot(err) {
		s.history.condemn(affected)
	}
}

// noteRot has the newest snapshot replaced, if err is the disk's doing.
func (s *Snapshots) noteRot(err error) bool {
	if errors.Is(err, ErrStopped) {
		return false
	}
	// A verdict of rot costs the history that shares the file.
	if isBusy(err) {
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
