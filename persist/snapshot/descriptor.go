// Package snapshot writes and reads snapshots: the keyspace at one log position.
//
// A snapshot is an immutable directory. It is a closed Pebble database whose
// tables are layers: a full one, and then one for each later snapshot, with
// the keys that changed. Generations share their older layers by hard links.
// A descriptor lists the files with their checksums, and is all that a reader
// trusts: Pebble reads a damaged MANIFEST as an older state, without an error.
package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist/sealed"
)

// DescriptorName is the name of the descriptor in a snapshot's directory.
const DescriptorName = "SNAPSHOT"

var descriptorFormat = sealed.Format[Descriptor]{Kind: "snapshot", Version: 1}

// Descriptor says what a snapshot is, and what its files must hold.
type Descriptor struct {
	Path       string    `json:"-"`          // where the snapshot was found
	Directory  string    `json:"directory"`  // the id of the data directory
	HashSeed   uint64    `json:"hash_seed"`  // decides the order of the keys
	Generation uint64    `json:"generation"` // counts the directory's snapshots, from 1
	Seq        uint64    `json:"seq"`        // the last record that the snapshot includes
	Time       time.Time `json:"time"`       // of the cut
	Keys       []int64   `json:"keys"`       // per database, up to the last that has any
	Libraries  [][]byte  `json:"libraries"`  // the sources of the function libraries
	Layers     []Layer   `json:"layers"`     // oldest first
	Catalog    []File    `json:"catalog"`    // Pebble's own files, which no reader here needs

	// Replaces marks the data of a full sync, which owes nothing to the records up to Seq. It counts only if the next is its break.
	Replaces bool `json:"replaces,omitempty"`
	// Position is how far a replica had followed its primary, unless it has been written to since.
	Position *aof.Position `json:"position,omitempty"`
}

// Since is the first record as of which the snapshot is the data.
func (d *Descriptor) Since() uint64 {
	if d.Replaces {
		return d.Seq + 1
	}
	return d.Seq
}

// Layer is one table. An entry in it hides those with the same key in older layers.
type Layer struct {
	File
	Generation uint64 `json:"generation"` // the snapshot that wrote it
	Values     int64  `json:"values"`
	Deletions  int64  `json:"deletions"`
}

// Is reports whether path is the directory of a snapshot.
func Is(fsys disk.FS, path string) bool {
	_, err := fsys.Stat(filepath.Join(path, DescriptorName))
	return err == nil
}

// ReadDescriptor returns the descriptor of the snapshot at path.
func ReadDescriptor(fsys disk.FS, path string) (*Descriptor, error) {
	name := filepath.Join(path, DescriptorName)
	d, err := descriptorFormat.Read(fsys, name)
	if err != nil {
		return nil, err
	}
	if err := d.validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	d.Path = path
	return d, nil
}

// Encode returns the bytes of the descriptor's file.
func (d *Descriptor) Encode() ([]byte, error) { return descriptorFormat.Encode(d) }

// validate bounds what readers allocate and open on the descriptor's word,
// because a snapshot can come from someone else's backup.
func (d *Descriptor) validate() error {
	for _, f := range d.Files() {
		if err := f.validate(); err != nil {
			return err
		}
	}
	room := d.Size() // every key takes more than a byte
	for _, count := range d.Keys {
		if count < 0 || count > room {
			return errors.New("it counts more keys than its tables can hold")
		}
		room -= count
	}
	return nil
}

// Files lists every file but the descriptor, the layers first.
func (d *Descriptor) Files() []File {
	files := make([]File, len(d.Layers))
	for i, layer := range d.Layers {
		files[i] = layer.File
	}
	return slices.Concat(files, d.Catalog)
}

// Size is the size of all layers, in bytes.
func (d *Descriptor) Size() (size int64) {
	for _, layer := range d.Layers {
		size += layer.Size
	}
	return size
}

// KeyCount is the number of keys in all databases.
func (d *Descriptor) KeyCount() (count int64) {
	for _, keys := range d.Keys {
		count += keys
	}
	return count
}

// Full reports whether the snapshot owes nothing to an earlier one.
func (d *Descriptor) Full() bool {
	return len(d.Layers) == 0 || d.Layers[0].Generation == d.Generation
}

// Share puts a durable twin of the snapshot at path, with the same files where they can be linked.
func (d *Descriptor) Share(fsys disk.FS, path string) error {
	if err := disk.MkdirAll(fsys, path); err != nil {
		return err
	}
	for _, f := range append(d.Files(), File{Name: DescriptorName}) {
		if err := disk.Share(fsys, filepath.Join(d.Path, f.Name), filepath.Join(path, f.Name)); err != nil {
			return err
		}
	}
	return cmp.Or(Guard(fsys, path), fsys.SyncDir(path))
}
