package cluster

import (
	"errors"
	"os"
	"path/filepath"
)

// disk is a machine's data directory. One that is mounted is a file system of its own, and so can be filled.
type disk struct {
	dir           string
	mounted, full bool
}

// tryMount says why no disk can be filled here, if that is so.
func tryMount(dir string) error {
	trial := disk{dir: dir}
	err := trial.create(true)
	return errors.Join(err, trial.release(), os.Remove(dir))
}

func (d *disk) create(fillable bool) error {
	if err := os.MkdirAll(d.dir, 0o700); err != nil || !fillable {
		return err
	}
	err := mount(d.dir)
	d.mounted = err == nil
	return err
}

// fill leaves no free space. It may be repeated, to take what the server has freed since.
func (d *disk) fill() error {
	d.full = true
	return shrink(d.dir)
}

func (d *disk) free() error {
	if !d.full {
		return nil
	}
	d.full = false
	return expand(d.dir)
}

func (d *disk) wipe() error {
	entries, err := os.ReadDir(d.dir)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(d.dir, entry.Name())))
	}
	return err
}

// keep makes the files outlast release.
func (d *disk) keep() error {
	if !d.mounted {
		return nil
	}
	copied := d.dir + ".copy"
	if err := errors.Join(os.CopyFS(copied, os.DirFS(d.dir)), d.release()); err != nil {
		return err
	}
	return errors.Join(os.Remove(d.dir), os.Rename(copied, d.dir))
}

func (d *disk) release() error {
	if !d.mounted {
		return nil
	}
	d.mounted = false
	return unmount(d.dir)
}
