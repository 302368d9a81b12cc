package persist

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist/snapshot"
)

// Generation is one published snapshot.
type Generation struct {
	Number     uint64
	Seq        uint64
	Path       string
	Descriptor *snapshot.Descriptor // nil if it cannot be read
	Err        error                // why not
}

// Generations lists the published snapshots, oldest first.
func (d *Directory) Generations() ([]Generation, error) {
	names, err := d.FS.List(d.join(SnapshotsName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var generations []Generation
	for _, name := range names {
		if number, seq, ok := parseGenerationName(name); ok {
			g := Generation{Number: number, Seq: seq, Path: d.join(SnapshotsName, name)}
			g.Descriptor, g.Err = d.describe(g)
			generations = append(generations, g)
		}
	}
	slices.SortFunc(generations, func(a, b Generation) int { return cmp.Compare(a.Number, b.Number) })
	return generations, nil
}

func (d *Directory) describe(g Generation) (*snapshot.Descriptor, error) {
	descriptor, err := snapshot.ReadDescriptor(d.FS, g.Path)
	switch {
	case err != nil:
		return nil, err
	case descriptor.Directory != d.ID.String() || descriptor.HashSeed != d.HashSeed:
		return nil, fmt.Errorf("%s belongs to another data directory than %s does", g.Path, d.join(IdentityName))
	case descriptor.Generation != g.Number || descriptor.Seq != g.Seq:
		return nil, fmt.Errorf("%s holds the descriptor of %s", g.Path, GenerationName(descriptor.Generation, descriptor.Seq))
	}
	return descriptor, nil
}

// GenerationName is the name of a snapshot's directory. It repeats the log
// position, which a repair needs even if the descriptor is lost.
func GenerationName(number, seq uint64) string { return fmt.Sprintf("%08d-%d", number, seq) }

func parseGenerationName(name string) (number, seq uint64, ok bool) {
	_, err := fmt.Sscanf(name, "%d-%d", &number, &seq)
	return number, seq, err == nil && name == GenerationName(number, seq)
}

// removeFolder takes the name away first, so that a crash leaves litter and not half a snapshot.
func (d *Directory) removeFolder(path string) error {
	litter := path + disk.TempSuffix
	err := d.FS.Rename(path, litter)
	if disk.IsFull(err) {
		litter = path
		err = nil // room matters more: half an old snapshot is skipped like a damaged one
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := d.FS.SyncDir(filepath.Dir(path)); err != nil {
		return err
	}
	return cmp.Or(disk.RemoveAll(d.FS, litter), d.FS.SyncDir(filepath.Dir(path)))
}

// Tidy removes what unfinished snapshots and full syncs have left. It also makes the names
// that it finds durable, which a killed process may not have done, before
// anything is built on them or removed for their sake.
func (d *Directory) Tidy() error {
	dir := d.join(SnapshotsName)
	if err := disk.MkdirAll(d.FS, dir); err != nil {
		return err
	}
	if err := d.FS.SyncDir(dir); err != nil {
		return err
	}
	if err := d.removeAbandoned(); err != nil {
		return err
	}
	d.guardGenerations()
	return errors.Join(d.removeLitter(dir), d.removeLitter(d.join(UndoName)))
}

func (d *Directory) removeLitter(dir string) error {
	names, err := d.FS.List(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, name := range names {
		if strings.HasSuffix(name, disk.TempSuffix) {
			err = errors.Join(err, disk.RemoveAll(d.FS, filepath.Join(dir, name)))
		}
	}
	return err
}

// guardGenerations makes read-only the snapshots that an earlier release has written.
// A failure is no reason not to start, least of all on a full disk.
func (d *Directory) guardGenerations() {
	generations, _ := d.Generations()
	for _, g := range generations {
		_ = snapshot.Guard(d.FS, g.Path)
	}
}
