package persist

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/version"
	"github.com/cairn/cairn/persist/snapshot"
)

// dumper keeps the RDB file that Redis's backup jobs copy. Cairn itself never reads it.
//
// The file is replaced in four steps, so that after a crash at any point it is whole and known as Cairn's own:
//
//  1. The new one is written under a temporary name.
//  2. The record gets its fingerprint, beside that of the old one.
//  3. It is renamed over the old one.
//  4. The record forgets the old one. From then on, a copy of that is recognized as somebody's wish to go back.
//
// Its methods are for whoever holds Snapshots.taking.
type dumper struct {
	directory  *Directory
	record     DumpRecord
	name       string // empty if no file is kept
	unrecorded bool   // the record is not written to the disk
}

func newDumper(d *Directory, record DumpRecord, c *config.Config) *dumper {
	dumps := &dumper{directory: d, record: record}
	if record.TakenOver || c.NamesDBFile() {
		dumps.name = c.DBFilename
	}
	return dumps
}

func (k *dumper) keepsFile() bool { return k.name != "" }

// tidy returns the file that is being kept, or nil. It removes an unfinished one,
// and Cairn's own under any name that is no longer kept fresh.
func (k *dumper) tidy() (current *Dump, err error) {
	d := k.directory
	var still []Dump
	if k.keepsFile() {
		current, _ = d.OwnDump(&k.record, k.name)
		if current != nil { // A save reports any other file.
			still = append(still, *current)
		}
	}
	for _, own := range k.record.Own {
		if own.Name != k.name {
			err = errors.Join(err, k.remove(own.Name))
		}
	}
	err = errors.Join(err, disk.RemoveAll(d.FS, d.join(dumpTempName)))
	if err != nil || slices.Equal(still, k.record.Own) {
		return current, err
	}
	return current, k.note(still...)
}

// remove leaves alone a file that is not Cairn's.
func (k *dumper) remove(name string) error {
	d := k.directory
	_, err := d.OwnDump(&k.record, name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrForeignDump) {
		return nil
	}
	if err == nil {
		err = d.FS.Remove(d.join(name))
	}
	return cmp.Or(err, d.FS.SyncDir(d.Path))
}

func (k *dumper) note(own ...Dump) error {
	next := k.record
	next.Own = own
	if !k.unrecorded {
		if err := k.directory.WriteDumpRecord(&next); err != nil {
			return err
		}
	}
	k.record = next
	return nil
}

// replaceable returns the file that is there now, if any. It fails if that is not Cairn's.
func (k *dumper) replaceable() ([]Dump, error) {
	own, err := k.directory.OwnDump(&k.record, k.name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("%w, and is never overwritten: move it away", err)
	}
	return []Dump{*own}, nil
}

// write replaces the file with one of a published snapshot.
func (k *dumper) write(from *snapshot.Descriptor, proceed func() error) (_ *Dump, err error) {
	d := k.directory
	if _, err := k.replaceable(); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, disk.RemoveAll(d.FS, d.join(dumpTempName))) }()
	next, err := k.writeTemp(from, proceed)
	if err != nil {
		return nil, fmt.Errorf("writing %s: %w", d.join(k.name), err)
	}
	// A long time has passed since the first look.
	old, err := k.replaceable()
	if err == nil {
		err = k.note(append(old, next)...)
	}
	if err == nil {
		err = d.FS.Rename(d.join(dumpTempName), d.join(k.name))
	}
	if err == nil {
		err = d.FS.SyncDir(d.Path)
	}
	if err == nil && len(old) > 0 {
		err = k.note(next)
	}
	if err != nil {
		return nil, err
	}
	return &next, nil
}

func (k *dumper) writeTemp(from *snapshot.Descriptor, proceed func() error) (dump Dump, err error) {
	d := k.directory
	source, err := snapshot.OpenDescribed(d.FS, from)
	if err != nil {
		return dump, err
	}
	defer source.Close()
	file, err := disk.Recreate(d.FS, d.join(dumpTempName))
	if err != nil {
		return dump, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	options := snapshot.RDBOptions{CairnVersion: version.Cairn(), Proceed: proceed}
	for _, own := range k.record.Own {
		options.Guess = own.Version
	}
	dump = Dump{Name: k.name, Seq: from.Seq, Time: from.Time}
	if dump.Version, err = source.WriteRDB(file, options); err != nil {
		return dump, err
	}
	if err := cmp.Or(k.passOnMode(file), file.Sync()); err != nil {
		return dump, err
	}
	written, err := d.describeDump(dumpTempName)
	dump.fingerprint, dump.Stamp = written.fingerprint, written.Stamp
	return dump, err
}

// passOnMode lets a backup job that runs as another user read the new file, if it could read the one before.
func (k *dumper) passOnMode(file disk.File) error {
	mode := k.record.Mode
	if info, err := k.directory.FS.Stat(k.directory.join(k.name)); err == nil {
		mode = info.Mode().Perm()
	}
	if now, err := file.Stat(); err != nil || mode == 0 || now.Mode().Perm() == mode {
		return err
	}
	return k.directory.FS.Chmod(k.directory.join(dumpTempName), mode)
}
