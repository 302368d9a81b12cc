package persist

import (
	"errors"
	"time"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/persist/snapshot"
)

// partsName is the folder for the snapshot through which a memory-only server writes its RDB file.
const partsName = "RDB.parts" + disk.TempSuffix

var errNoDumpName = errors.New("this server keeps its data in memory only, and `dbfilename` is empty")

// newLoneDumper is for a memory-only server, whose RDB file is the one that it has loaded. Its record stays in memory.
func newLoneDumper(d *Directory, name string) *dumper {
	k := &dumper{directory: d, name: name, unrecorded: true}
	if loaded, err := d.describeDump(name); err == nil && k.keepsFile() {
		k.record.Own = []Dump{loaded}
	}
	return k
}

// writeAlone writes the RDB file of a server that has no snapshots.
func (k *dumper) writeAlone(e *engine.Engine, clock func() time.Time, proceed func() error) (_ *Dump, err error) {
	d := k.directory
	if !k.keepsFile() {
		return nil, errNoDumpName
	}
	lock, err := Lock(d.FS, d.Path)
	if err != nil {
		return nil, err
	}
	parts := &Directory{FS: d.FS, Path: d.join(partsName), Identity: d.Identity}
	defer func() { err = errors.Join(err, disk.RemoveAll(d.FS, parts.Path), lock.Close()) }()
	if err := errors.Join(disk.RemoveAll(d.FS, parts.Path), disk.MkdirAll(d.FS, parts.SnapshotsPath())); err != nil {
		return nil, err
	}
	var changes int64
	from, err := parts.write(&job{
		engine: e, generation: 1, clock: clock, proceed: proceed,
		cut: func(cut *engine.Cut) uint64 {
			changes = cut.Changes
			return cut.Seq
		},
		ready: func(*snapshot.Descriptor) error { return nil },
	})
	if err != nil {
		return nil, err
	}
	dump, err := k.write(from, proceed)
	if err == nil {
		e.NoteSaved(changes)
	}
	return dump, err
}

// RemoveLeftovers clears away what a memory-only server was writing when it was killed: a save, or its turn to being durable.
func (d *Directory) RemoveLeftovers() error {
	exists := func(name string) bool {
		_, err := d.FS.Stat(d.join(name))
		return err == nil
	}
	if !exists(draftName) && !exists(partsName) {
		return nil
	}
	lock, err := Lock(d.FS, d.Path)
	if err != nil {
		return err
	}
	defer lock.Close()
	if exists(draftName) && !exists(IdentityName) {
		err = d.Erase()
	}
	return errors.Join(err, disk.RemoveAll(d.FS, d.join(dumpTempName)), disk.RemoveAll(d.FS, d.join(partsName)))
}
