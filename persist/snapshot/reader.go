package snapshot

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"

	"github.com/cockroachdb/pebble/v2/sstable"
	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/pebblefs"
	"github.com/cairn/cairn/engine/keyspace"
)

// Reader reads one snapshot, from any number of goroutines. It takes no lock,
// changes nothing, and holds its files open, so a server may prune them meanwhile.
type Reader struct {
	*Descriptor
	tables []openTable // oldest first
}

type openTable struct {
	file   *OpenFile
	reader *sstable.Reader
}

// Range is the keys of one database with a position from From up to, but without, To.
type Range struct {
	DB       int
	From, To uint32
}

// Open opens the snapshot at path.
func Open(fsys disk.FS, path string) (*Reader, error) {
	d, err := ReadDescriptor(fsys, path)
	if err != nil {
		return nil, err
	}
	return OpenDescribed(fsys, d)
}

// OpenDescribed opens the layers that d lists.
func OpenDescribed(fsys disk.FS, d *Descriptor) (*Reader, error) {
	r := &Reader{Descriptor: d}
	for _, layer := range d.Layers {
		file, err := layer.Open(fsys, d.Path)
		if err == nil {
			err = r.addTable(file)
		}
		if err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	return r, nil
}

// addTable takes over the file, even if it fails.
func (r *Reader) addTable(file *OpenFile) error {
	var reader *sstable.Reader
	readable, err := sstable.NewSimpleReadable(pebblefs.File(file.handle))
	if err == nil {
		reader, err = sstable.NewReader(context.Background(), readable, sstable.ReaderOptions{})
	}
	if err != nil {
		return errors.Join(fmt.Errorf("%s cannot be read from its footer, before byte %d: %w", file.path, file.Size, err), file.Close())
	}
	r.tables = append(r.tables, openTable{file, reader})
	return nil
}

// Close closes the files.
func (r *Reader) Close() (err error) {
	for _, t := range r.tables {
		err = errors.Join(err, t.reader.Close())
	}
	return err
}

// Tables returns the files of the layers, which stay the reader's.
func (r *Reader) Tables() []*OpenFile {
	files := make([]*OpenFile, len(r.tables))
	for i, t := range r.tables {
		files[i] = t.file
	}
	return files
}

// Verify compares every byte of the layers with the descriptor, on all cores.
// Reading checks each block too, but would not notice a sound table in the place of another.
func (r *Reader) Verify() error {
	var group errgroup.Group
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		group.Go(func() error {
			buf := make([]byte, min(r.Size(), ChunkSize))
			for _, t := range r.tables {
				chunks := len(t.file.Checksums)
				for i := chunks * worker / workers; i < chunks*(worker+1)/workers; i++ {
					if _, err := t.file.readChunk(i, buf); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// Scan visits the keys of a range in the order of their positions, until visit fails.
func (r *Reader) Scan(keys Range, visit func(*Entry) error) error {
	return r.scan(appendPlace(nil, keys.DB, keys.From), appendPlace(nil, keys.DB, keys.To), visit)
}

// ScanAll visits every key, database by database, until visit fails.
func (r *Reader) ScanAll(visit func(*Entry) error) error {
	return r.scan(appendPlace(nil, 0, 0), nil, visit)
}

// Get visits one key, and reports whether it exists.
func (r *Reader) Get(db int, key []byte, visit func(*Entry) error) (found bool, err error) {
	headKey := appendHeadKey(nil, db, keyspace.Position(r.HashSeed, key), key)
	err = r.scan(headKey, appendPieceKey(nil, headKey, math.MaxUint32), func(e *Entry) error {
		found = true
		return visit(e)
	})
	return found, err
}

func (r *Reader) scan(lower, upper []byte, visit func(*Entry) error) error {
	m := mergeTables(r.tables, lower, upper)
	defer m.close()
	return visitEntries(m, r.Path, visit)
}
