package persist

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist/sealed"
	"github.com/cairn/cairn/persist/snapshot"
)

const undoLabelName = "UNDO"

var undoFormat = sealed.Format[UndoLabel]{Kind: "undo", Version: 1}

// Undo is a piece of history that is kept apart because a flush or a full sync
// happened in it: one snapshot and the log after it, as hard links.
//
// The history proper must reach unbroken to the present, so a size limit can only take its oldest end, and with
// it the state before a FLUSHALL. An Undo stays whatever is written later. It is laid out like a data
// directory, and read like one. But it has no IDENTITY, so that no server writes to the files that it shares.
type Undo struct {
	*Directory
	UndoLabel
	Err error // why the label cannot be read
}

// UndoLabel says how far an Undo reaches.
type UndoLabel struct {
	// First and Last are the times of the flushes or full syncs in it.
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
	// From and To are the first and the last state that it holds.
	From State `json:"from"`
	To   State `json:"to"`
}

// State names the data after a record.
type State struct {
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`
}

// Undos lists the pieces of history that are kept apart, oldest first.
func (d *Directory) Undos() ([]*Undo, error) {
	names, err := d.FS.List(d.join(UndoName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var undos []*Undo
	for _, name := range names {
		if _, _, ok := parseGenerationName(name); !ok {
			continue
		}
		u := d.undoAt(name)
		label, err := undoFormat.Read(d.FS, u.join(undoLabelName))
		u.Err = err
		if err == nil {
			u.UndoLabel = *label
		}
		undos = append(undos, u)
	}
	return undos, nil
}

func (d *Directory) undoAt(name string) *Undo {
	return &Undo{Directory: &Directory{FS: d.FS, Path: d.join(UndoName, name), Identity: d.Identity}}
}

// newUndo keeps base, which may be the Origin, and some segments.
func (d *Directory) newUndo(base *snapshot.Descriptor, segments []aof.Segment, label UndoLabel) (*Undo, error) {
	name := GenerationName(base.Generation, base.Seq)
	draft := d.undoAt(name + disk.TempSuffix)
	u := d.undoAt(name)
	err := cmp.Or(disk.RemoveAll(d.FS, draft.Path), disk.MkdirAll(d.FS, draft.LogPath()))
	if err == nil && base.Path != "" {
		err = base.Share(d.FS, draft.join(SnapshotsName, name))
	}
	if err == nil {
		err = draft.extend(segments, label)
	}
	if err == nil {
		err = d.FS.Rename(draft.Path, u.Path)
	}
	if err != nil {
		return nil, errors.Join(err, disk.RemoveAll(d.FS, draft.Path))
	}
	u.UndoLabel = label
	return u, d.FS.SyncDir(d.join(UndoName))
}

// extend adds segments, of which the first may be there already.
func (u *Undo) extend(segments []aof.Segment, label UndoLabel) error {
	for _, segment := range segments {
		if err := disk.Share(u.FS, segment.Path, u.join(LogName, filepath.Base(segment.Path))); err != nil {
			return err
		}
	}
	err := u.FS.SyncDir(u.LogPath())
	if err == nil {
		err = undoFormat.Write(u.FS, u.join(undoLabelName), &label)
	}
	if err == nil {
		u.UndoLabel, u.Err = label, nil
	}
	return err
}

// Size is the bytes of its layers and its log, which other history may share.
func (u *Undo) Size() (size int64) {
	// What cannot be read is for verify to report.
	generations, _ := u.Generations()
	for _, g := range generations {
		size += orEmpty(g.Descriptor).Size()
	}
	segments, _ := aof.List(u.FS, u.LogPath())
	for _, segment := range segments {
		size += segment.Size
	}
	return size
}

// Exists reports whether it is still there. A running server removes it in time, and takes its name away first.
func (u *Undo) Exists() bool {
	_, err := u.FS.Stat(u.Path)
	return !errors.Is(err, fs.ErrNotExist)
}
