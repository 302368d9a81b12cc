package recovery

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/persist/sealed"
	"github.com/cairn/cairn/persist/snapshot"
)

// View is a snapshot whose every byte has been checked, and the log after it.
type View struct {
	Directory *persist.Directory
	Snapshot  *snapshot.Reader // nil to start from nothing
	Log       *aof.Reader
	After     uint64               // the last record that Log leaves out
	Skipped   []persist.Generation // newer snapshots that are unusable, each with the reason
	// Oldest is the first readable segment, if OpenLog was asked for earlier writes than it has. Unread is the damage before it.
	Oldest aof.Segment
	Unread []*aof.Damage

	generations []persist.Generation
	pins        *pinnedLog
}

// OpenView opens the newest sound snapshot that ends at or before record last,
// and the log after it. It changes nothing, and holds on to the files, so it
// works beside a running server that prunes them.
func OpenView(d *persist.Directory, last uint64) (*View, error) {
	const attempts = 10
	for attempt := 1; ; attempt++ {
		before, err := d.Generations()
		if err != nil {
			return nil, err
		}
		view, err := openView(d, last)
		if sound := err == nil && len(view.Skipped) == 0; sound || attempt == attempts || !Pruned(d, before) {
			return view, err
		}
		if err == nil {
			view.Close()
		}
	}
}

// Pruned reports whether the directory's snapshots are no longer those listed,
// in which case a missing file may be a running server's doing.
func Pruned(d *persist.Directory, listed []persist.Generation) bool {
	now, err := d.Generations()
	return err == nil && !slices.EqualFunc(listed, now, func(a, b persist.Generation) bool { return a.Path == b.Path })
}

func openView(d *persist.Directory, last uint64) (_ *View, err error) {
	v := &View{Directory: d}
	if v.generations, err = d.Generations(); err != nil {
		return nil, err
	}
	for _, g := range slices.Backward(v.generations) {
		if g.Seq > last || g.Err == nil && g.Descriptor.Since() > last || d.Abandoned(d.FS, g) {
			continue
		}
		if errors.Is(g.Err, sealed.ErrVersion) {
			return nil, g.Err
		}
		if g.Err == nil {
			v.Snapshot, g.Err = snapshot.OpenDescribed(d.FS, g.Descriptor)
		}
		if g.Err == nil {
			// The log is opened first, as checking takes time in which it could be pruned.
			if err := v.continueAfter(g); err != nil {
				return nil, err
			}
			g.Err = v.Snapshot.Verify()
			if g.Err == nil {
				return v, nil
			}
			v.Close()
		}
		v.Skipped = append(v.Skipped, g)
	}
	if err := v.continueAfter(persist.Generation{}); err != nil {
		return nil, err
	}
	return v, nil
}

// OpenLog is a View of the log alone, from the segment that holds the first write logged at or after since.
func OpenLog(d *persist.Directory, since time.Time) (*View, error) {
	v := &View{Directory: d}
	segments, err := v.openLog(func(segments []aof.Segment) (after uint64) {
		for i, segment := range segments {
			if i == 0 || segment.Time.Before(since) {
				after = segment.First - 1
			}
		}
		return after
	})
	if err == nil && len(segments) > 0 && !segments[0].Time.Before(since) {
		v.Oldest = segments[0]
		v.Unread, err = aof.Unlisted(v.pins, d.LogPath(), d.ID, v.Oldest.Number)
	}
	if err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

// openLog opens the log after the record that choose picks, and returns its segments.
func (v *View) openLog(choose func([]aof.Segment) uint64) (segments []aof.Segment, err error) {
	dir := v.Directory.LogPath()
	if v.pins, err = pinLog(v.Directory.FS, dir); err != nil {
		return nil, err
	}
	if segments, err = aof.List(v.pins, dir); err != nil {
		return nil, err
	}
	v.After = choose(segments)
	v.pins.keepFrom(segments, v.After+1)
	v.Log, err = aof.OpenReader(v.pins, dir, v.Directory.ID, v.After)
	return segments, err
}

// continueAfter opens the log after a snapshot, or else closes the view. The zero base is the empty start.
func (v *View) continueAfter(base persist.Generation) error {
	segments, err := v.openLog(func([]aof.Segment) uint64 { return base.Seq })
	if err == nil && len(segments) > 0 && segments[0].First > base.Seq+1 {
		err = v.explainGap(segments[0])
	}
	if err != nil {
		v.Close()
		return v.withSkipped(err)
	}
	v.Log.BuildOn(base.Number)
	return nil
}

// explainGap cannot know whether a snapshot or the start of the log was lost, so it names both.
func (v *View) explainGap(first aof.Segment) error {
	_, cause := v.Log.Next()
	base := "there is no usable snapshot in " + v.Directory.SnapshotsPath()
	if v.Snapshot != nil {
		base = fmt.Sprintf("the newest usable snapshot, %s, ends at record %d", v.Snapshot.Path, v.After)
	}
	return fmt.Errorf("%s, and the log is readable only from record %d (%w)", base, first.First, cause)
}

// withSkipped puts first the damage that made older files necessary.
func (v *View) withSkipped(err error) error {
	if len(v.Skipped) == 0 {
		return err
	}
	return fmt.Errorf("%w; older files cannot stand in for it: %w", v.Skipped[0].Err, err)
}

// CheckEnd fails if the log, which has been read to its end, is shorter than a snapshot proves it to have been.
func (v *View) CheckEnd() error {
	end := v.Log.End()
	for _, g := range v.generations {
		if g.Seq > end.Seq {
			return v.withSkipped(fmt.Errorf("the log in %s ends at record %d, but %s shows that it was synced up to %d",
				v.Directory.LogPath(), end.Seq, g.Path, g.Seq))
		}
	}
	return nil
}

// Close releases the files.
func (v *View) Close() {
	if v.Snapshot != nil {
		_ = v.Snapshot.Close() // it was only read
	}
	if v.Log != nil {
		v.Log.Close()
	}
	if v.pins != nil {
		v.pins.release(func(string) bool { return true })
	}
	v.Snapshot = nil
	v.Log = nil
	v.pins = nil
}

// In returns the options with which a tool reads a directory, whichever file system it is in.
func In(d *persist.Directory) Options {
	o := At(d.Path)
	o.FS = d.FS
	return o
}
