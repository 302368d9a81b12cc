package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/pebblefs"
)

const catalogDir = "catalog"

// catalogFS lets Pebble ingest tables that are on the disk while its own files
// stay in memory. Pebble ends the process when it cannot write its MANIFEST,
// and syncs a dozen times; this way it only ever reads the disk.
type catalogFS struct {
	*vfs.MemFS
	disk   vfs.FS
	tables map[string]string // from a name that Pebble uses to the path on the disk
}

func (c *catalogFS) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	if path, ok := c.tables[name]; ok {
		return c.disk.Open(path)
	}
	return c.MemFS.Open(name, options...)
}

func (c *catalogFS) Link(from, to string) error {
	c.tables[to] = c.tables[from]
	return nil
}

func (c *catalogFS) Remove(name string) error {
	if _, ok := c.tables[name]; ok {
		delete(c.tables, name)
		return nil
	}
	return c.MemFS.Remove(name)
}

// quietLogger drops Pebble's chatter.
type quietLogger struct{}

func (quietLogger) Infof(string, ...any)              {}
func (quietLogger) Errorf(string, ...any)             {}
func (quietLogger) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

// ingest makes a Pebble database of the layers in dir. It renames them as
// Pebble wishes, and returns the database's other files by name.
func ingest(fsys disk.FS, dir string, layers []Layer) (map[string][]byte, error) {
	catalog := &catalogFS{MemFS: vfs.NewMem(), disk: pebblefs.New(fsys), tables: map[string]string{}}
	var names []string
	db, err := pebble.Open(catalogDir, &pebble.Options{
		FS:                          catalog,
		Logger:                      quietLogger{},
		FormatMajorVersion:          databaseFormat,
		DisableAutomaticCompactions: true,
		DisableTableStats:           true,
		DisableWAL:                  true,
		CacheSize:                   1,
		MemTableSize:                16 << 10,
		EventListener: &pebble.EventListener{
			TableCreated:   func(table pebble.TableCreateInfo) { names = append(names, filepath.Base(table.Path)) },
			DataCorruption: func(pebble.DataCorruptionInfo) {}, // Ingest returns the error
		},
	})
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(layers) && err == nil; i++ {
		path := filepath.Join(dir, layers[i].Name)
		catalog.tables[path] = path
		err = db.Ingest(context.Background(), []string{path})
	}
	if err = errors.Join(err, db.Close()); err != nil {
		return nil, fmt.Errorf("ingesting the tables in %s: %w", dir, err)
	}
	for i, name := range names {
		if err := fsys.Rename(filepath.Join(dir, layers[i].Name), filepath.Join(dir, name)); err != nil {
			return nil, err
		}
		layers[i].Name = name
	}
	return catalog.ownFiles()
}

func (c *catalogFS) ownFiles() (map[string][]byte, error) {
	names, err := c.List(catalogDir)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, name := range slices.DeleteFunc(names, isDisposable) {
		f, err := c.Open(c.PathJoin(catalogDir, name))
		if err != nil {
			return nil, err
		}
		files[name], err = io.ReadAll(f)
		if err = errors.Join(err, f.Close()); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// isDisposable is true of the lock, and of the write-ahead log, which is empty.
func isDisposable(name string) bool { return name == "LOCK" || strings.HasSuffix(name, ".log") }
